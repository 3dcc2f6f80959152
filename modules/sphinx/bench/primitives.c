/* SPDX-License-Identifier: LGPL-2.1-only */

/* Single PSA operations. The ciphers call PSA here, as packets need neither AES nor such sizes. */

#include "internal.h"

#define NONCE_SIZE 12

int sphinx_bench_agreement(sphinx_bench_t *bench)
{
    return sphinx_scalarmult(bench->suite, bench->secret, bench->public_key, bench->out);
}

int sphinx_bench_tabled(sphinx_bench_t *bench)
{
    return sphinx_scalarmult_fixed(bench->suite, 0, bench->secret, bench->public_key, bench->out);
}

int sphinx_bench_hmac(sphinx_bench_t *bench)
{
    return sphinx_hmac(bench->secret, SPHINX_KEY_SIZE, bench->in, bench->parameter, bench->out);
}

static int _cipher(sphinx_bench_t *bench, psa_key_type_t type, size_t key_size, psa_algorithm_t alg,
                   __typeof__(psa_cipher_decrypt) *operation, size_t length)
{
    psa_key_attributes_t attr = psa_key_attributes_init();
    psa_key_id_t key;
    size_t written;

    psa_set_key_type(&attr, type);
    psa_set_key_bits(&attr, 8 * key_size);
    psa_set_key_usage_flags(&attr, PSA_KEY_USAGE_ENCRYPT | PSA_KEY_USAGE_DECRYPT);
    psa_set_key_algorithm(&attr, alg);

    psa_status_t status = psa_import_key(&attr, bench->secret, key_size, &key);
    if (status == PSA_SUCCESS) {
        status = operation(key, alg, bench->in, length, bench->out, sizeof(bench->out), &written);
        psa_destroy_key(key);
    }
    return status == PSA_SUCCESS ? 0 : SPHINX_ERR_CRYPTO;
}

int sphinx_bench_chacha20(sphinx_bench_t *bench)
{
    return _cipher(bench, PSA_KEY_TYPE_CHACHA20, 32, PSA_ALG_STREAM_CIPHER, psa_cipher_decrypt,
                   NONCE_SIZE + bench->parameter);
}

#if SPHINX_BENCH_AES
int sphinx_bench_aes128(sphinx_bench_t *bench)
{
    return _cipher(bench, PSA_KEY_TYPE_AES, 16, PSA_ALG_CBC_NO_PADDING, psa_cipher_encrypt,
                   bench->parameter);
}
#endif
