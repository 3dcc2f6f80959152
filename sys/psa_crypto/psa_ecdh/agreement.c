/* SPDX-License-Identifier: LGPL-2.1-only */

/* psa_raw_key_agreement(), of which RIOT has only a stub, and the import of X25519 keys. */

#include <stdalign.h>
#include <string.h>

#include "crypto/helper.h"
#include "psa_crypto_algorithm_dispatch.h"
#include "psa_crypto_slot_management.h"
#include "psa_ecdh.h"

#define SIZE            PSA_ECDH_X25519_SIZE
#define X25519_KEY_PAIR PSA_KEY_TYPE_ECC_KEY_PAIR(PSA_ECC_FAMILY_MONTGOMERY)

__typeof__(psa_algorithm_dispatch_import_key) __real_psa_algorithm_dispatch_import_key;
__typeof__(psa_algorithm_dispatch_import_key) __wrap_psa_algorithm_dispatch_import_key;
__typeof__(psa_raw_key_agreement) __wrap_psa_raw_key_agreement;

/* No public key is derived here: that would double the cost of a scalar that is used once. */
psa_status_t __wrap_psa_algorithm_dispatch_import_key(const psa_key_attributes_t *attributes,
                                                      const uint8_t *data, size_t data_length,
                                                      psa_key_slot_t *slot, size_t *bits)
{
    uint8_t *key;
    size_t *key_length;

    if (attributes->type != X25519_KEY_PAIR) {
        return __real_psa_algorithm_dispatch_import_key(attributes, data, data_length, slot, bits);
    }
    if (data_length != SIZE) {
        return data_length == 56 ? PSA_ERROR_NOT_SUPPORTED /* X448 */ : PSA_ERROR_INVALID_ARGUMENT;
    }
    if (psa_get_key_data_from_key_slot(slot, &key, &key_length) < SIZE) {
        return PSA_ERROR_INSUFFICIENT_MEMORY;
    }
    memcpy(key, data, SIZE);
    key[0] &= 0xf8;
    key[SIZE - 1] = (key[SIZE - 1] & 0x7f) | 0x40;
    *key_length = SIZE;
    *bits = 255;
    return PSA_SUCCESS;
}

static psa_status_t _x25519(const uint8_t *key, const uint8_t *peer, uint8_t *output)
{
    alignas(uint32_t) uint8_t work[3][SIZE];
    uint8_t any = 0;

    memcpy(work[1], key, SIZE);
    memcpy(work[2], peer, SIZE);
    work[2][SIZE - 1] &= 0x7f;
    psa_status_t status = psa_ecdh_x25519(work[0], work[1], work[2]);
    if (status == PSA_SUCCESS) {
        for (unsigned i = 0; i < SIZE; i++) {
            any |= work[0][i];
        }
        memcpy(output, work[0], SIZE);
        status = any ? PSA_SUCCESS : PSA_ERROR_INVALID_ARGUMENT;
    }
    crypto_secure_wipe(work, sizeof(work));
    return status;
}

static psa_status_t _agree(const psa_key_slot_t *slot, const uint8_t *peer, size_t peer_length,
                           uint8_t *output, size_t output_size)
{
    const psa_key_attributes_t *attr = &slot->attr;
    uint8_t *key;
    size_t *key_length;

    if (!(attr->policy.usage & PSA_KEY_USAGE_DERIVE) || attr->policy.alg != PSA_ALG_ECDH) {
        return PSA_ERROR_NOT_PERMITTED;
    }
    if (!PSA_KEY_TYPE_IS_ECC_KEY_PAIR(attr->type)) {
        return PSA_ERROR_INVALID_ARGUMENT;
    }
    if (psa_key_lifetime_is_external(attr->lifetime) || attr->type != X25519_KEY_PAIR) {
        return PSA_ERROR_NOT_SUPPORTED;
    }
    if (peer_length != SIZE) {
        return PSA_ERROR_INVALID_ARGUMENT;
    }
    if (output_size < SIZE) {
        return PSA_ERROR_BUFFER_TOO_SMALL;
    }
    psa_get_key_data_from_key_slot(slot, &key, &key_length);
    return _x25519(key, peer, output);
}

psa_status_t __wrap_psa_raw_key_agreement(psa_algorithm_t alg, psa_key_id_t private_key,
                                          const uint8_t *peer_key, size_t peer_key_length,
                                          uint8_t *output, size_t output_size,
                                          size_t *output_length)
{
    psa_key_slot_t *slot;

    if (!peer_key || !output || !output_length) {
        return PSA_ERROR_INVALID_ARGUMENT;
    }
    *output_length = 0;
    if (alg != PSA_ALG_ECDH) {
        return PSA_ALG_IS_RAW_KEY_AGREEMENT(alg) ? PSA_ERROR_NOT_SUPPORTED
                                                 : PSA_ERROR_INVALID_ARGUMENT;
    }
    psa_status_t status = psa_get_and_lock_key_slot(private_key, &slot);
    if (status != PSA_SUCCESS) {
        return status == PSA_ERROR_DOES_NOT_EXIST ? PSA_ERROR_INVALID_HANDLE : status;
    }
    status = _agree(slot, peer_key, peer_key_length, output, output_size);
    psa_unlock_key_slot(slot);
    if (status == PSA_SUCCESS) {
        *output_length = SIZE;
    }
    return status;
}
