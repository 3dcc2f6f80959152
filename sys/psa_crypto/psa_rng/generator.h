/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* The generator itself: a 256-bit key, SHA-256 through PSA, and the built-in ChaCha20. Through PSA,
 * that would need a key slot.
 *
 *   add     key = SHA-256(key | data)
 *   read    the stream of the key under nonce 0; afterwards key = 32 bytes of that under nonce 1
 *
 * The key is replaced after each read, so a stolen state gives away no earlier output. */

#include <stdbool.h>

#include "psa/crypto.h"

#define PSA_RNG_SEED_BITS   256
#define PSA_RNG_SAMPLE_SIZE 64 /* bytes of noise that are checked together */

/* all zeros is an unseeded generator */
typedef struct {
    uint8_t key[PSA_RNG_SEED_BITS / 8];
    unsigned bits; /* credited, up to PSA_RNG_SEED_BITS */
} psa_rng_t;

/* credits no more bits than the data has */
psa_status_t psa_rng_add(psa_rng_t *rng, const void *data, size_t length, unsigned bits);

/* PSA_ERROR_INSUFFICIENT_ENTROPY until it is seeded */
psa_status_t psa_rng_read(psa_rng_t *rng, uint8_t *out, size_t length);

/* False for a source that is stuck, heavily biased or in a short cycle. It proves no entropy. */
bool psa_rng_sample_is_healthy(const uint8_t sample[PSA_RNG_SAMPLE_SIZE]);
