/* SPDX-License-Identifier: LGPL-2.1-only */

/* The Linux backend: `main CHECK` ends with 0 if the check holds. */

#include <assert.h>
#include <pthread.h>
#include <string.h>

#include "packet/crypto.h"
#include "slots.h"

#define THREADS 4

static const unsigned _suites[] = { PKI_SUITE_X25519, PKI_SUITE_P256 };

static void *_work(void *shared)
{
    uint8_t out[SPHINX_KEY_SIZE];

    assert(sphinx_crypto_init() == 0);
    for (unsigned i = 0; i < 200; i++) {
        assert(sphinx_self_test(_suites[i % 50 == 0]) == 0);
        assert(sphinx_agree(PKI_SUITE_X25519, *(psa_key_id_t *)shared, sphinx_base_point, out) ==
               0);
    }
    return NULL;
}

static void _threads(void)
{
    pthread_t threads[THREADS];
    psa_key_id_t key;

    assert(sphinx_key_create(PKI_SUITE_X25519, NULL, (sphinx_key_place_t){ 0 }, &key) == 0);
    for (unsigned i = 0; i < THREADS; i++) {
        assert(pthread_create(&threads[i], NULL, _work, &key) == 0);
    }
    for (unsigned i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
}

static void _full(void)
{
    psa_key_id_t key = 0;
    psa_key_id_t refused;

    for (unsigned i = 0; i < PSA_SODIUM_SLOTS; i++) {
        assert(sphinx_key_import(_suites[i < 100], sphinx_base_point, &key) == 0);
    }
    assert(sphinx_key_import(PKI_SUITE_X25519, sphinx_base_point, &refused) == SPHINX_ERR_CRYPTO);
    assert(sphinx_key_destroy(key - 1000));
    assert(sphinx_self_test(PKI_SUITE_X25519) == 0 && sphinx_self_test(PKI_SUITE_P256) == 0);
}

static void _refusals(void)
{
    static const uint8_t zero[SPHINX_KEY_SIZE];
    uint8_t out[SPHINX_KEY_SIZE];
    psa_key_id_t key;
    size_t length;

    assert(sphinx_key_import(PKI_SUITE_P256, zero, &key) == SPHINX_ERR_CRYPTO);
    assert(sphinx_key_import(PKI_SUITE_X25519, sphinx_base_point, &key) == 0);
    assert(sphinx_agree(PKI_SUITE_X25519, key, zero, out) == -EINVAL);
    assert(psa_mac_compute(key, PSA_ALG_ECDH, zero, 1, out, 32, &length) ==
           PSA_ERROR_NOT_PERMITTED);
    assert(psa_cipher_decrypt(key, PSA_ALG_STREAM_CIPHER, zero, 32, out, 32, &length) ==
           PSA_ERROR_NOT_PERMITTED);
    assert(psa_raw_key_agreement(PSA_ALG_ECDH, key, sphinx_base_point, 31, out, 32, &length) ==
           PSA_ERROR_INVALID_ARGUMENT);
    assert(psa_raw_key_agreement(PSA_ALG_ECDH, key, sphinx_base_point, 32, out, 31, &length) ==
           PSA_ERROR_BUFFER_TOO_SMALL);

    const psa_sodium_slot_t *slot = psa_sodium_slot_find(key);
    assert(sphinx_key_destroy(key) && sphinx_is_zero(slot->bytes, sizeof(slot->bytes)));
    assert(sphinx_agree(PKI_SUITE_X25519, key, sphinx_base_point, out) == SPHINX_ERR_CRYPTO);
    assert(!sphinx_key_destroy(key));
}

int main(int argc, char **argv)
{
    assert(argc == 2 && sphinx_crypto_init() == 0);
    (!strcmp(argv[1], "threads") ? _threads : !strcmp(argv[1], "full") ? _full : _refusals)();
    return 0;
}
