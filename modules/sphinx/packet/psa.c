/* SPDX-License-Identifier: LGPL-2.1-only */

/* The only file of the module that calls PSA. It keeps to the single-part functions that both RIOT
 * and Mbed TLS have, and holds one key slot at a time beside the node's own. */

#include <string.h>

#include "packet/crypto.h"

#ifdef MODULE_PSA_ECDH_X25519_BACKEND_BUILTIN
#  include "psa_ecdh.h"
#else
#  define psa_ecdh_x25519_prepare(place, point) ((void)(place))
#  define psa_ecdh_x25519_prepare_spare(point)  ((void)0)
#endif

#define NONCE_SIZE  12
#define HMAC_SHA256 PSA_ALG_HMAC(PSA_ALG_SHA_256)
#define P256_PAIR   PSA_KEY_TYPE_ECC_KEY_PAIR(PSA_ECC_FAMILY_SECP_R1)
#define X25519_PAIR PSA_KEY_TYPE_ECC_KEY_PAIR(PSA_ECC_FAMILY_MONTGOMERY)

const uint8_t sphinx_base_point[SPHINX_KEY_SIZE] = { 9 };

static int _result(psa_status_t status)
{
    return status == PSA_SUCCESS ? 0 : SPHINX_ERR_CRYPTO;
}

static psa_key_attributes_t _attributes(psa_key_type_t type, size_t bits, psa_key_usage_t usage,
                                        psa_algorithm_t alg)
{
    psa_key_attributes_t attr = psa_key_attributes_init();

    psa_set_key_type(&attr, type);
    psa_set_key_bits(&attr, bits);
    psa_set_key_usage_flags(&attr, usage);
    psa_set_key_algorithm(&attr, alg);
    return attr;
}

static int _import(psa_key_type_t type, size_t bits, psa_key_usage_t usage, psa_algorithm_t alg,
                   const uint8_t *bytes, psa_key_id_t *key)
{
    psa_key_attributes_t attr = _attributes(type, bits, usage, alg);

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

static psa_key_attributes_t _pair_attributes(unsigned suite)
{
    bool p256 = sphinx_is_p256(suite);

    return _attributes(p256 ? P256_PAIR : X25519_PAIR, p256 ? 256 : 255, PSA_KEY_USAGE_DERIVE,
                       PSA_ALG_ECDH);
}

int sphinx_key_import(unsigned suite, const uint8_t bytes[SPHINX_KEY_SIZE], psa_key_id_t *key)
{
    psa_key_attributes_t attr = _pair_attributes(suite);

    return _result(psa_import_key(&attr, bytes, SPHINX_KEY_SIZE, key));
}

int sphinx_key_create(unsigned suite, const uint8_t *bytes, sphinx_key_place_t place,
                      psa_key_id_t *key)
{
    psa_key_attributes_t attr = _pair_attributes(suite);
    psa_key_persistence_t persistence = PSA_KEY_PERSISTENCE_VOLATILE;

    if (place.id) {
        psa_set_key_id(&attr, place.id);
        persistence = PSA_KEY_PERSISTENCE_DEFAULT;
    }
    psa_set_key_lifetime(
        &attr, PSA_KEY_LIFETIME_FROM_PERSISTENCE_AND_LOCATION(persistence, place.location));
    psa_status_t status =
        bytes ? psa_import_key(&attr, bytes, SPHINX_KEY_SIZE, key) : psa_generate_key(&attr, key);
    if (status == PSA_ERROR_STORAGE_FAILURE || status == PSA_ERROR_ALREADY_EXISTS) {
        return SPHINX_ERR_STORAGE;
    }
    return status == PSA_ERROR_INSUFFICIENT_ENTROPY ? SPHINX_ERR_NO_ENTROPY : _result(status);
}

int sphinx_key_find(psa_key_id_t key, unsigned *suite, psa_key_location_t *location)
{
    psa_key_attributes_t attr = psa_key_attributes_init();
    psa_status_t status = psa_get_key_attributes(key, &attr);

    if (status == PSA_ERROR_DOES_NOT_EXIST || status == PSA_ERROR_INVALID_HANDLE) {
        return SPHINX_ERR_NO_KEY;
    }
    *location = PSA_KEY_LIFETIME_GET_LOCATION(psa_get_key_lifetime(&attr));
    *suite = psa_get_key_type(&attr) == P256_PAIR ? PKI_SUITE_P256 : PKI_SUITE_X25519;
    return status == PSA_SUCCESS ? 0 : SPHINX_ERR_STORAGE;
}

bool sphinx_key_destroy(psa_key_id_t key)
{
    return key == 0 || psa_destroy_key(key) == PSA_SUCCESS;
}

int sphinx_agree(unsigned suite, psa_key_id_t key, const uint8_t point[SPHINX_KEY_SIZE],
                 uint8_t out[SPHINX_KEY_SIZE])
{
    uint8_t peer[SPHINX_P256_POINT_SIZE];
    size_t length = sphinx_is_p256(suite) ? SPHINX_P256_POINT_SIZE : SPHINX_KEY_SIZE;

    if (!sphinx_is_p256(suite)) {
        memcpy(peer, point, SPHINX_KEY_SIZE);
    }
    else if (!sphinx_p256_lift(peer, point)) {
        return -EINVAL;
    }
    psa_status_t status =
        psa_raw_key_agreement(PSA_ALG_ECDH, key, peer, length, out, SPHINX_KEY_SIZE, &length);
    /* PSA does not promise to refuse a zero result */
    if (status == PSA_ERROR_INVALID_ARGUMENT ||
        (status == PSA_SUCCESS && sphinx_is_zero(out, SPHINX_KEY_SIZE))) {
        return -EINVAL;
    }
    return _result(status);
}

int sphinx_scalarmult(unsigned suite, const uint8_t scalar[SPHINX_KEY_SIZE],
                      const uint8_t point[SPHINX_KEY_SIZE], uint8_t out[SPHINX_KEY_SIZE])
{
    psa_key_id_t key;
    int res;

    if (sphinx_is_p256(suite)) {
        uint8_t reduced[SPHINX_KEY_SIZE];
        sphinx_p256_reduce(reduced, scalar);
        res = sphinx_key_import(suite, reduced, &key);
        sphinx_wipe(reduced, sizeof(reduced));
    }
    else {
        res = sphinx_key_import(suite, scalar, &key);
    }
    if (res == 0) {
        res = sphinx_agree(suite, key, point, out);
        psa_destroy_key(key);
    }
    return res;
}

int sphinx_scalarmult_fixed(unsigned suite, unsigned place, const uint8_t scalar[SPHINX_KEY_SIZE],
                            const uint8_t point[SPHINX_KEY_SIZE], uint8_t out[SPHINX_KEY_SIZE])
{
    if (!sphinx_is_p256(suite)) {
        psa_ecdh_x25519_prepare(place, point);
    }
    return sphinx_scalarmult(suite, scalar, point, out);
}

int sphinx_agree_first(unsigned suite, psa_key_id_t key, const uint8_t point[SPHINX_KEY_SIZE],
                       uint8_t out[SPHINX_KEY_SIZE])
{
    if (!sphinx_is_p256(suite)) {
        psa_ecdh_x25519_prepare_spare(point);
    }
    return sphinx_agree(suite, key, point, out);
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
