/* SPDX-License-Identifier: LGPL-2.1-only */

/* PSA on Linux: libsodium for all that a packet needs, and Mbed TLS for the rest.
 *
 * The linker's --wrap puts these functions in front of Mbed TLS's. Mbed TLS 2.28 has 32 key slots
 * and no locks, so it is entered by one thread at a time, and keeps no key pair between calls. */

#include <pthread.h>
#include <sodium.h>
#include <string.h>

#include "slots.h"

#define NONCE_SIZE  crypto_stream_chacha20_ietf_NONCEBYTES
#define HMAC_SHA256 PSA_ALG_HMAC(PSA_ALG_SHA_256)
#define P256_PAIR   PSA_KEY_TYPE_ECC_KEY_PAIR(PSA_ECC_FAMILY_SECP_R1)
#define X25519_PAIR PSA_KEY_TYPE_ECC_KEY_PAIR(PSA_ECC_FAMILY_MONTGOMERY)

#define WRAP(name) __typeof__(name) __real_##name, __wrap_##name
WRAP(psa_crypto_init);
WRAP(psa_generate_random);
WRAP(psa_import_key);
WRAP(psa_generate_key);
WRAP(psa_destroy_key);
WRAP(psa_raw_key_agreement);
WRAP(psa_mac_compute);
WRAP(psa_cipher_decrypt);

static pthread_mutex_t _mbedtls = PTHREAD_MUTEX_INITIALIZER;

#define LOCKED(call)                     \
    ({                                   \
        pthread_mutex_lock(&_mbedtls);   \
        psa_status_t result = (call);    \
        pthread_mutex_unlock(&_mbedtls); \
        result;                          \
    })

psa_status_t __wrap_psa_crypto_init(void)
{
    return sodium_init() < 0 ? PSA_ERROR_GENERIC_ERROR : LOCKED(__real_psa_crypto_init());
}

/* straight from the kernel, so also right after a fork */
psa_status_t __wrap_psa_generate_random(uint8_t *output, size_t size)
{
    if (size > 0) {
        randombytes_buf(output, size);
    }
    return PSA_SUCCESS;
}

static bool _is_kept_here(const psa_key_attributes_t *attributes, size_t length)
{
    if (psa_get_key_lifetime(attributes) != PSA_KEY_LIFETIME_VOLATILE) {
        return false;
    }
    switch (psa_get_key_type(attributes)) {
    case PSA_KEY_TYPE_HMAC:
        return psa_get_key_algorithm(attributes) == HMAC_SHA256 && length > 0 &&
               length <= PSA_SODIUM_KEY_SIZE;
    case PSA_KEY_TYPE_CHACHA20:
        return psa_get_key_algorithm(attributes) == PSA_ALG_STREAM_CIPHER &&
               length == PSA_SODIUM_KEY_SIZE;
    case X25519_PAIR:
    case P256_PAIR:
        return psa_get_key_algorithm(attributes) == PSA_ALG_ECDH && length == PSA_SODIUM_KEY_SIZE;
    default:
        return false;
    }
}

/* Lends a P-256 key to Mbed TLS, which checks it, for one agreement or, without a peer, none. */
static psa_status_t _p256(const uint8_t *scalar, const uint8_t *peer, size_t peer_length,
                          uint8_t *output, size_t size, size_t *length)
{
    psa_key_attributes_t attributes = psa_key_attributes_init();
    psa_key_id_t key;

    psa_set_key_type(&attributes, P256_PAIR);
    psa_set_key_usage_flags(&attributes, PSA_KEY_USAGE_DERIVE);
    psa_set_key_algorithm(&attributes, PSA_ALG_ECDH);
    psa_status_t status = __real_psa_import_key(&attributes, scalar, PSA_SODIUM_KEY_SIZE, &key);
    if (status != PSA_SUCCESS) {
        return status;
    }
    if (peer) {
        status = __real_psa_raw_key_agreement(PSA_ALG_ECDH, key, peer, peer_length, output, size,
                                              length);
    }
    __real_psa_destroy_key(key);
    return status;
}

psa_status_t __wrap_psa_import_key(const psa_key_attributes_t *attributes, const uint8_t *data,
                                   size_t length, psa_key_id_t *key)
{
    if (!_is_kept_here(attributes, length)) {
        return LOCKED(__real_psa_import_key(attributes, data, length, key));
    }
    *key = PSA_KEY_ID_NULL;
    if (psa_get_key_type(attributes) == P256_PAIR) {
        psa_status_t status = LOCKED(_p256(data, NULL, 0, NULL, 0, NULL));
        if (status != PSA_SUCCESS) {
            return status;
        }
    }
    psa_sodium_slot_t *slot = psa_sodium_slot_take(key);
    if (!slot) {
        return PSA_ERROR_INSUFFICIENT_MEMORY;
    }
    slot->type = psa_get_key_type(attributes);
    slot->usage = psa_get_key_usage_flags(attributes);
    slot->alg = psa_get_key_algorithm(attributes);
    slot->length = (uint8_t)length;
    memcpy(slot->bytes, data, length);
    return PSA_SUCCESS;
}

psa_status_t __wrap_psa_generate_key(const psa_key_attributes_t *attributes, psa_key_id_t *key)
{
    size_t length = PSA_BITS_TO_BYTES(psa_get_key_bits(attributes));
    uint8_t bytes[PSA_SODIUM_KEY_SIZE];
    psa_status_t status;

    if (!_is_kept_here(attributes, length)) {
        return LOCKED(__real_psa_generate_key(attributes, key));
    }
    do { /* one draw in 2^32 is no P-256 key */
        randombytes_buf(bytes, length);
        status = __wrap_psa_import_key(attributes, bytes, length, key);
    } while (status == PSA_ERROR_INVALID_ARGUMENT);
    sodium_memzero(bytes, sizeof(bytes));
    return status;
}

psa_status_t __wrap_psa_destroy_key(psa_key_id_t key)
{
    psa_sodium_slot_t *slot = psa_sodium_slot_find(key);

    if (!slot) {
        return LOCKED(__real_psa_destroy_key(key));
    }
    psa_sodium_slot_release(slot);
    return PSA_SUCCESS;
}

/* Each type is kept with one algorithm only, so this vouches for the type too. */
static bool _permits(const psa_sodium_slot_t *slot, psa_key_usage_t usage, psa_algorithm_t alg,
                     psa_algorithm_t expected)
{
    return (slot->usage & usage) && alg == slot->alg && alg == expected;
}

psa_status_t __wrap_psa_raw_key_agreement(psa_algorithm_t alg, psa_key_id_t key,
                                          const uint8_t *peer, size_t peer_length, uint8_t *output,
                                          size_t size, size_t *length)
{
    const psa_sodium_slot_t *slot = psa_sodium_slot_find(key);
    uint8_t point[crypto_scalarmult_BYTES];

    if (!slot) {
        return LOCKED(
            __real_psa_raw_key_agreement(alg, key, peer, peer_length, output, size, length));
    }
    *length = 0;
    if (!_permits(slot, PSA_KEY_USAGE_DERIVE, alg, PSA_ALG_ECDH)) {
        return PSA_ERROR_NOT_PERMITTED;
    }
    if (!peer || (slot->type == X25519_PAIR && peer_length != sizeof(point))) {
        return PSA_ERROR_INVALID_ARGUMENT;
    }
    if (slot->type == P256_PAIR) {
        return LOCKED(_p256(slot->bytes, peer, peer_length, output, size, length));
    }
    if (size < sizeof(point)) {
        return PSA_ERROR_BUFFER_TOO_SMALL;
    }
    memcpy(point, peer, sizeof(point)); /* libsodium works in the output, which may be the peer */
    if (crypto_scalarmult(output, slot->bytes, point) != 0) {
        return PSA_ERROR_INVALID_ARGUMENT;
    }
    *length = sizeof(point);
    return PSA_SUCCESS;
}

psa_status_t __wrap_psa_mac_compute(psa_key_id_t key, psa_algorithm_t alg, const uint8_t *input,
                                    size_t input_length, uint8_t *mac, size_t size, size_t *length)
{
    const psa_sodium_slot_t *slot = psa_sodium_slot_find(key);
    crypto_auth_hmacsha256_state state; /* its last step wipes it */

    if (!slot) {
        return LOCKED(__real_psa_mac_compute(key, alg, input, input_length, mac, size, length));
    }
    *length = 0;
    if (!_permits(slot, PSA_KEY_USAGE_SIGN_MESSAGE, alg, HMAC_SHA256)) {
        return PSA_ERROR_NOT_PERMITTED;
    }
    if (size < crypto_auth_hmacsha256_BYTES) {
        return PSA_ERROR_BUFFER_TOO_SMALL;
    }
    crypto_auth_hmacsha256_init(&state, slot->bytes, slot->length);
    crypto_auth_hmacsha256_update(&state, input, input_length);
    crypto_auth_hmacsha256_final(&state, mac);
    *length = crypto_auth_hmacsha256_BYTES;
    return PSA_SUCCESS;
}

psa_status_t __wrap_psa_cipher_decrypt(psa_key_id_t key, psa_algorithm_t alg, const uint8_t *input,
                                       size_t input_length, uint8_t *output, size_t size,
                                       size_t *length)
{
    const psa_sodium_slot_t *slot = psa_sodium_slot_find(key);
    uint8_t nonce[NONCE_SIZE];

    if (!slot) {
        return LOCKED(
            __real_psa_cipher_decrypt(key, alg, input, input_length, output, size, length));
    }
    *length = 0;
    if (!_permits(slot, PSA_KEY_USAGE_DECRYPT, alg, PSA_ALG_STREAM_CIPHER)) {
        return PSA_ERROR_NOT_PERMITTED;
    }
    if (input_length < NONCE_SIZE) {
        return PSA_ERROR_INVALID_ARGUMENT;
    }
    if (size < input_length - NONCE_SIZE) {
        return PSA_ERROR_BUFFER_TOO_SMALL;
    }
    *length = input_length - NONCE_SIZE;
    if (*length > 0) { /* PSA lets the buffers overlap in any way; libsodium only exactly */
        memcpy(nonce, input, NONCE_SIZE);
        memmove(output, input + NONCE_SIZE, *length);
        crypto_stream_chacha20_ietf_xor(output, output, *length, nonce, slot->bytes);
    }
    return PSA_SUCCESS;
}
