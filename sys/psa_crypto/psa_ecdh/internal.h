/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

#include "modules.h"
#include "psa_crypto_slot_management.h"
#include "psa_ecdh.h"
#include "psa_ecdh/driver.h"

typedef struct {
    uint16_t bits;
    uint8_t point_size;
    /* puts a private key into its stored form; false if it is out of range */
    bool (*accept_scalar)(uint8_t scalar[PSA_ECDH_SIZE]);
    /* the same for a peer's public key, which is false unless it may be multiplied */
    bool (*accept_point)(uint8_t *point);
    psa_status_t (*multiply)(uint8_t *out, const uint8_t *scalar, const uint8_t *point);
    psa_status_t (*derive_public)(uint8_t *point, const uint8_t *scalar);
} psa_ecdh_curve_t;

extern const psa_ecdh_curve_t psa_ecdh_curve_x25519;
extern const psa_ecdh_curve_t psa_ecdh_curve_p256;

/* The curve of a key that this module serves, whatever its size; NULL leaves the key to RIOT. */
const psa_ecdh_curve_t *psa_ecdh_curve_of(const psa_key_attributes_t *attributes);

static inline bool psa_ecdh_in_element(const psa_key_attributes_t *attributes)
{
    return IS_USED(MODULE_PSA_ECDH_SE) &&
           PSA_KEY_LIFETIME_GET_LOCATION(attributes->lifetime) == PSA_ECDH_SE_LOCATION;
}

/* se.c: psa_generate_key() for a key in the element */
psa_status_t psa_ecdh_se_create(const psa_key_attributes_t *attributes, psa_key_id_t *key,
                                __typeof__(psa_generate_key) *riot);
