/* SPDX-License-Identifier: LGPL-2.1-only */

/* The only file of the module that calls PSA. It keeps to the single-part functions that both RIOT
 * and Mbed TLS have, and holds one key slot at a time beside the node's own. */

#include <string.h>

#include "sphinx/crypto.h"

#define NONCE_SIZE  12
#define HMAC_SHA256 PSA_ALG_HMAC(PSA_ALG_SHA_256)

const uint8_t sphinx_base_point[SPHINX_KEY_SIZE] = { 9 };

static int _result(psa_status_t status)
{
    return status == PSA_SUCCESS ? 0 : SPHINX_ERR_CRYPTO;
}

static int _import(psa_key_type_t type, size_t bits, psa_key_usage_t usage, psa_algorithm_t alg,
                   const uint8_t *bytes, psa_key_id_t *key)
{
    psa_key_attributes_t attr = psa_key_attributes_init();

    psa_set_key_type(&attr, type);
    psa_set_key_bits(&attr, bits);
    psa_set_key_usage_flags(&attr, usage);
    psa_set_key_algorithm(&attr, alg);
    return _result(psa_import_key(&attr, bytes, (bits + 7) / 8, key));
}

int sphinx_crypto_init(void)
{
    return _result(psa_crypto_init());
}

int sphinx_random(void *out, size_t length)
{
    psa_status_t status = psa_generate_random(out, length);

    return status == PSA_ERROR_INSUFFICIENT_ENTROPY ? SPHINX_ERR_NO_ENTROPY : _result(status);
}

int sphinx_key_import(const uint8_t bytes[SPHINX_KEY_SIZE], psa_key_id_t *key)
{
    return _import(PSA_KEY_TYPE_ECC_KEY_PAIR(PSA_ECC_FAMILY_MONTGOMERY), 255, PSA_KEY_USAGE_DERIVE,
                   PSA_ALG_ECDH, bytes, key);
}

void sphinx_key_destroy(psa_key_id_t key)
{
    if (key != 0) {
        psa_destroy_key(key);
    }
}

int sphinx_agree(psa_key_id_t key, const uint8_t point[SPHINX_KEY_SIZE],
                 uint8_t out[SPHINX_KEY_SIZE])
{
    uint8_t peer[SPHINX_KEY_SIZE];
    size_t length;

    memcpy(peer, point, sizeof(peer));
    psa_status_t status =
        psa_raw_key_agreement(PSA_ALG_ECDH, key, peer, sizeof(peer), out, SPHINX_KEY_SIZE, &length);
    /* PSA does not promise to refuse a zero result */
    if (status == PSA_ERROR_INVALID_ARGUMENT ||
        (status == PSA_SUCCESS && sphinx_is_zero(out, SPHINX_KEY_SIZE))) {
        return -EINVAL;
    }
    return _result(status);
}

int sphinx_scalarmult(const uint8_t scalar[SPHINX_KEY_SIZE], const uint8_t point[SPHINX_KEY_SIZE],
                      uint8_t out[SPHINX_KEY_SIZE])
{
    psa_key_id_t key;
    int res = sphinx_key_import(scalar, &key);

    if (res == 0) {
        res = sphinx_agree(key, point, out);
        psa_destroy_key(key);
    }
    return res;
}

int sphinx_hmac(const uint8_t *key, size_t key_length, const uint8_t *data, size_t length,
                uint8_t out[SPHINX_KEY_SIZE])
{
    psa_key_id_t id;
    size_t written;
    int res = _import(PSA_KEY_TYPE_HMAC, 8 * key_length, PSA_KEY_USAGE_SIGN_MESSAGE, HMAC_SHA256,
                      key, &id);

    if (res == 0) {
        res =
            _result(psa_mac_compute(id, HMAC_SHA256, data, length, out, SPHINX_KEY_SIZE, &written));
        psa_destroy_key(id);
    }
    return res;
}

int sphinx_stream_xor(const uint8_t key[SPHINX_KEY_SIZE], uint8_t label, uint8_t *data,
                      size_t length)
{
    /* Single-part encryption draws its own nonce, so this decrypts nonce | data. RIOT reports a
     * length that includes the nonce, so the length is not used. */
    uint8_t input[NONCE_SIZE + SPHINX_STREAM_MAX];
    psa_key_id_t id;
    size_t written;

    if (length > SPHINX_STREAM_MAX || _import(PSA_KEY_TYPE_CHACHA20, 256, PSA_KEY_USAGE_DECRYPT,
                                              PSA_ALG_STREAM_CIPHER, key, &id) != 0) {
        return SPHINX_ERR_CRYPTO;
    }
    memset(input, 0, NONCE_SIZE - 1);
    input[NONCE_SIZE - 1] = label;
    memcpy(input + NONCE_SIZE, data, length);
    psa_status_t status = psa_cipher_decrypt(id, PSA_ALG_STREAM_CIPHER, input, NONCE_SIZE + length,
                                             data, length, &written);
    psa_destroy_key(id);
    sphinx_wipe(input, NONCE_SIZE + length);
    return _result(status);
}

int sphinx_stream(const uint8_t key[SPHINX_KEY_SIZE], uint8_t label, uint8_t *out, size_t length)
{
    memset(out, 0, length);
    return sphinx_stream_xor(key, label, out, length);
}
