/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

#include "pki.h"
#include "psa/crypto.h"

/* SHA-256 of @p a and then @p b, either of which may be where @p hash is */
static inline bool pki_hash(uint8_t hash[PKI_HASH_SIZE], const void *a, size_t a_length,
                            const void *b, size_t b_length)
{
    psa_hash_operation_t op = psa_hash_operation_init();
    size_t length;

    if (psa_hash_setup(&op, PSA_ALG_SHA_256) || psa_hash_update(&op, a, a_length) ||
        (b_length && psa_hash_update(&op, b, b_length)) ||
        psa_hash_finish(&op, hash, PKI_HASH_SIZE, &length)) {
        psa_hash_abort(&op);
        return false;
    }
    return true;
}
