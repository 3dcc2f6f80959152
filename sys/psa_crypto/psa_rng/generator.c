/* SPDX-License-Identifier: LGPL-2.1-only */

#include <string.h>

#include "generator.h"

#define HASH_SIZE 32

/* Ideal noise has 57 different values in a sample on average, and under 40 once in about 10^10. */
#define DISTINCT_MIN 40

enum {
    USE_ADD,
    USE_OUTPUT,
    USE_NEXT_KEY,
};

static psa_status_t _hash(const psa_rng_t *rng, uint8_t use, uint32_t block, const void *data,
                          size_t length, uint8_t out[HASH_SIZE])
{
    const uint8_t label[] = { use, (uint8_t)(block >> 24), (uint8_t)(block >> 16),
                              (uint8_t)(block >> 8), (uint8_t)block };
    psa_hash_operation_t op = PSA_HASH_OPERATION_INIT;
    size_t written;

    if (psa_hash_setup(&op, PSA_ALG_SHA_256) || psa_hash_update(&op, rng->key, sizeof(rng->key)) ||
        psa_hash_update(&op, label, sizeof(label)) ||
        (length > 0 && psa_hash_update(&op, data, length)) ||
        psa_hash_finish(&op, out, HASH_SIZE, &written)) {
        psa_hash_abort(&op);
        return PSA_ERROR_GENERIC_ERROR;
    }
    return PSA_SUCCESS;
}

psa_status_t psa_rng_add(psa_rng_t *rng, const void *data, size_t length, unsigned bits)
{
    psa_status_t status = _hash(rng, USE_ADD, 0, data, length, rng->key);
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
    psa_status_t status = PSA_SUCCESS;
    uint8_t block[HASH_SIZE] = { 0 };

    if (rng->bits < PSA_RNG_SEED_BITS) {
        return PSA_ERROR_INSUFFICIENT_ENTROPY;
    }
    for (uint32_t i = 0; status == PSA_SUCCESS && length > 0; i++) {
        size_t part = length < HASH_SIZE ? length : HASH_SIZE;
        status = _hash(rng, USE_OUTPUT, i, NULL, 0, block);
        memcpy(out, block, part);
        out += part;
        length -= part;
    }
    memset(block, 0, sizeof(block));
    __asm__ volatile("" : : "r"(block) : "memory");
    return status == PSA_SUCCESS ? _hash(rng, USE_NEXT_KEY, 0, NULL, 0, rng->key) : status;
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
