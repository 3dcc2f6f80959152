/* SPDX-License-Identifier: LGPL-2.1-only */

#include <string.h>

#include "../psa_symmetric/symmetric.h"
#include "generator.h"

#define HASH_SIZE 32

/* Ideal noise has 57 different values in a sample on average, and under 40 once in about 10^10. */
#define DISTINCT_MIN 40

static psa_status_t _stir(uint8_t key[HASH_SIZE], const void *data, size_t length)
{
    psa_hash_operation_t op = PSA_HASH_OPERATION_INIT;
    size_t written;

    if (psa_hash_setup(&op, PSA_ALG_SHA_256) || psa_hash_update(&op, key, HASH_SIZE) ||
        (length > 0 && psa_hash_update(&op, data, length)) ||
        psa_hash_finish(&op, key, HASH_SIZE, &written)) {
        psa_hash_abort(&op);
        return PSA_ERROR_GENERIC_ERROR;
    }
    return PSA_SUCCESS;
}

psa_status_t psa_rng_add(psa_rng_t *rng, const void *data, size_t length, unsigned bits)
{
    psa_status_t status = _stir(rng->key, data, length);
    unsigned missing = PSA_RNG_SEED_BITS - rng->bits;

    if (length < HASH_SIZE && bits > 8 * length) {
        bits = 8 * (unsigned)length;
    }
    if (status == PSA_SUCCESS) {
        rng->bits += bits < missing ? bits : missing;
    }
    return status;
}

psa_status_t psa_rng_read(psa_rng_t *rng, uint8_t *out, size_t length)
{
    static const uint8_t nonces[2][SYMMETRIC_NONCE_SIZE] = { { 0 }, { 1 } };
    static const uint8_t zeros[sizeof(rng->key)];

    if (rng->bits < PSA_RNG_SEED_BITS) {
        return PSA_ERROR_INSUFFICIENT_ENTROPY;
    }
    if (length > 0) {
        memset(out, 0, length);
        symmetric_chacha20(out, rng->key, nonces[0], out, length);
    }
    symmetric_chacha20(rng->key, rng->key, nonces[1], zeros, sizeof(zeros));
    return PSA_SUCCESS;
}

bool psa_rng_sample_is_healthy(const uint8_t sample[PSA_RNG_SAMPLE_SIZE])
{
    unsigned distinct = 0;

    /* the sample is a secret, so it indexes no table */
    for (unsigned i = 0; i < PSA_RNG_SAMPLE_SIZE; i++) {
        unsigned fresh = 1;
        for (unsigned j = 0; j < i; j++) {
            fresh &= ((unsigned)(sample[i] ^ sample[j]) + 0xff) >> 8;
        }
        distinct += fresh;
    }
    return distinct >= DISTINCT_MIN;
}
