/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

#include <string.h>

#include "embUnit.h"
#include "modules.h"
#include "psa_ecdh.h"

#define EXPECT(status, call) TEST_ASSERT_EQUAL_INT(status, call)
#define SUCCEEDS(call)       EXPECT(PSA_SUCCESS, call)
#define SAME(a, b, size)     TEST_ASSERT_EQUAL_INT(0, memcmp(a, b, size))

/* a curve, and one key agreement on it in hex */
typedef struct {
    psa_ecc_family_t family;
    size_t bits;
    size_t point_size;
    const char *scalar;
    const char *point;
    const char *peer;
    const char *secret;
} curve_t;

extern const curve_t x25519;
extern const curve_t p256;

/* P-256 multiplications since the start of the test */
extern unsigned agreements;
extern unsigned derivations;

void set_up(void);
/* valid until the fourth call after this one */
uint8_t *bytes(const char *hex);
psa_key_attributes_t attributes_of(const curve_t *curve);
psa_status_t import(const curve_t *curve, const psa_key_attributes_t *attributes,
                    psa_key_id_t *key);
psa_status_t agree(psa_key_id_t key, const uint8_t *point, size_t size, uint8_t *secret);
/* asserts that the key agrees with the curve's own key, and destroys it */
void check_and_destroy(const curve_t *curve, psa_key_id_t key);

Test *tests_curves(void);
Test *tests_locations(void);
Test *tests_refusals(void);
