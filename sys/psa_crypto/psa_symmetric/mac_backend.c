/* SPDX-License-Identifier: LGPL-2.1-only */

/* HMAC-SHA-256 as RIOT's PSA layer calls it, which is for whole MACs only. Like RIOT's own backend,
 * this has no multi-part operations. */

#include "crypto/helper.h"
#include "psa_mac.h"
#include "symmetric.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

psa_status_t psa_mac_compute_hmac_sha256(const psa_key_attributes_t *attributes, const uint8_t *key,
                                         size_t key_length, const uint8_t *input,
                                         size_t input_length, uint8_t *mac, size_t mac_size,
                                         size_t *mac_length)
{
    if (mac_size < SYMMETRIC_MAC_SIZE) {
        return PSA_ERROR_BUFFER_TOO_SMALL;
    }
    symmetric_hmac_sha256(mac, key, key_length, input, input_length);
    *mac_length = SYMMETRIC_MAC_SIZE;
    return PSA_SUCCESS;
}

psa_status_t psa_mac_verify_hmac_sha256(const psa_key_attributes_t *attributes, const uint8_t *key,
                                        size_t key_length, const uint8_t *input,
                                        size_t input_length, const uint8_t *mac, size_t mac_length)
{
    uint32_t words[SYMMETRIC_MAC_SIZE / sizeof(uint32_t)];
    uint8_t *expected = (uint8_t *)words;

    if (mac_length != SYMMETRIC_MAC_SIZE) {
        return PSA_ERROR_INVALID_SIGNATURE;
    }
    symmetric_hmac_sha256(expected, key, key_length, input, input_length);
    int equal = crypto_equals(expected, mac, SYMMETRIC_MAC_SIZE);
    SYMMETRIC_WIPE(words);
    return equal ? PSA_SUCCESS : PSA_ERROR_INVALID_SIGNATURE;
}

#define UNSUPPORTED(step, ...)                             \
    psa_status_t psa_mac_##step##_hmac_sha256(__VA_ARGS__) \
    {                                                      \
        return PSA_ERROR_NOT_SUPPORTED;                    \
    }

UNSUPPORTED(sign_setup, psa_mac_operation_t *op, const psa_key_attributes_t *attributes,
            const uint8_t *key, size_t size)
UNSUPPORTED(verify_setup, psa_mac_operation_t *op, const psa_key_attributes_t *attributes,
            const uint8_t *key, size_t size)
UNSUPPORTED(update, psa_mac_operation_t *op, const uint8_t *input, size_t length)
UNSUPPORTED(sign_finish, psa_mac_operation_t *op, uint8_t *mac, size_t size, size_t *length)
UNSUPPORTED(verify_finish, psa_mac_operation_t *op, const uint8_t *mac, size_t length)
UNSUPPORTED(abort, psa_mac_operation_t *op)
