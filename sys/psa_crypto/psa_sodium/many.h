/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* Many X25519 at once, which PSA has no call for. Each lane of a vector register holds another
 * multiplication. The widest instructions that the processor has are chosen at run time, and
 * without any, libsodium does one after the other.
 *
 * A result is all zeros if its point has a small order. No branch or address depends on a scalar, a
 * point or a result. `out` may be `points`. */

#include <stddef.h>
#include <stdint.h>

#include "psa/crypto.h"

#define PSA_SODIUM_MANY_MAX 64 /* multiplications in one call, which share one inversion */

typedef uint8_t psa_sodium_x25519_t[32];

void psa_sodium_x25519_many(psa_sodium_x25519_t *out, const psa_sodium_x25519_t *scalars,
                            const psa_sodium_x25519_t *points, size_t count);

/* The same with one X25519 key of PSA's as the scalar of all */
psa_status_t psa_sodium_agree_many(psa_key_id_t key, psa_sodium_x25519_t *out,
                                   const psa_sodium_x25519_t *points, size_t count);

/* Which of the ways below those two take here: "AVX-512 IFMA", "AVX2" or "libsodium" */
const char *psa_sodium_many_name(void);

#ifdef __x86_64__
/* The caller has checked that the processor has these instructions, and wipes the stack. */
void psa_sodium_x25519_avx2(psa_sodium_x25519_t *out, const psa_sodium_x25519_t *scalars,
                            const psa_sodium_x25519_t *points, size_t count);
void psa_sodium_x25519_ifma(psa_sodium_x25519_t *out, const psa_sodium_x25519_t *scalars,
                            const psa_sodium_x25519_t *points, size_t count);
#endif
