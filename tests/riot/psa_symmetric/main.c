/* SPDX-License-Identifier: LGPL-2.1-only */

/* The way from the PSA API to the primitives. tests/symmetric checks the primitives themselves. */

#include <stdlib.h>
#include <string.h>

#include "../../../sys/psa_crypto/psa_symmetric/symmetric.h"
#include "embUnit.h"
#include "psa/crypto.h"

#define HMAC   PSA_ALG_HMAC(PSA_ALG_SHA_256)
#define STREAM PSA_ALG_STREAM_CIPHER
#define TEXT   70
#define SEALED (SYMMETRIC_NONCE_SIZE + TEXT)
#define REACH  20 /* of an output, to either side of the input */

#define EXPECT(expected, actual) TEST_ASSERT_EQUAL_INT(expected, actual)
#define SUCCEEDS(call)           EXPECT(PSA_SUCCESS, call)
#define SAME(a, b, length)       EXPECT(0, memcmp(a, b, length))

static const uint8_t _secret[SYMMETRIC_KEY_SIZE] = "thirty-one bytes and then a nil";
static const uint8_t _text[TEXT] =
    "a text that is a little longer than the one block of either kind";
static psa_key_id_t _cipher, _mac;

static psa_key_id_t _import(psa_key_type_t type, psa_algorithm_t alg, psa_key_usage_t usage)
{
    psa_key_attributes_t attributes = psa_key_attributes_init();
    psa_key_id_t key = PSA_KEY_ID_NULL;

    psa_set_key_type(&attributes, type);
    psa_set_key_bits(&attributes, 8 * sizeof(_secret));
    psa_set_key_algorithm(&attributes, alg);
    psa_set_key_usage_flags(&attributes, usage);
    psa_import_key(&attributes, _secret, sizeof(_secret), &key);
    return key;
}

static void test_a_round_trip_with_any_overlap(void)
{
    uint8_t room[REACH + SEALED + REACH];
    uint8_t sealed[SEALED], opened[TEXT];
    uint8_t nonce[SYMMETRIC_NONCE_SIZE] = { 0 };
    uint8_t *in = room + REACH;
    size_t length;

    for (uint8_t *out = room; out <= in + REACH; out++) {
        memcpy(in, _text, TEXT);
        SUCCEEDS(psa_cipher_encrypt(_cipher, STREAM, in, TEXT, out, SEALED, &length));
        EXPECT(SEALED, length);
        memcpy(sealed, out, SEALED);
        TEST_ASSERT(memcmp(nonce, sealed, sizeof(nonce)) != 0);
        memcpy(nonce, sealed, sizeof(nonce));
        symmetric_chacha20(opened, _secret, nonce, sealed + sizeof(nonce), TEXT);
        SAME(_text, opened, TEXT);

        memcpy(in, sealed, SEALED);
        SUCCEEDS(psa_cipher_decrypt(_cipher, STREAM, in, SEALED, out, TEXT, &length));
        EXPECT(TEXT, length);
        SAME(_text, out, TEXT);
    }
}

static void test_short_buffers_are_refused(void)
{
    uint8_t in[SEALED] = { 0 }, out[SEALED];
    size_t length;

    EXPECT(PSA_ERROR_BUFFER_TOO_SMALL,
           psa_cipher_encrypt(_cipher, STREAM, in, TEXT, out, SEALED - 1, &length));
    EXPECT(PSA_ERROR_BUFFER_TOO_SMALL,
           psa_cipher_decrypt(_cipher, STREAM, in, SEALED, out, TEXT - 1, &length));
    TEST_ASSERT(psa_cipher_decrypt(_cipher, STREAM, in, SYMMETRIC_NONCE_SIZE - 1, out, TEXT,
                                   &length) != PSA_SUCCESS);
    EXPECT(PSA_ERROR_BUFFER_TOO_SMALL,
           psa_mac_compute(_mac, HMAC, in, TEXT, out, SYMMETRIC_MAC_SIZE - 1, &length));
}

static void test_a_mac_is_computed_and_verified(void)
{
    uint8_t expected[SYMMETRIC_MAC_SIZE], mac[SYMMETRIC_MAC_SIZE];
    size_t length;

    symmetric_hmac_sha256(expected, _secret, sizeof(_secret), _text, TEXT);
    SUCCEEDS(psa_mac_compute(_mac, HMAC, _text, TEXT, mac, sizeof(mac), &length));
    EXPECT(sizeof(mac), length);
    SAME(expected, mac, sizeof(mac));

    SUCCEEDS(psa_mac_verify(_mac, HMAC, _text, TEXT, mac, sizeof(mac)));
    TEST_ASSERT(psa_mac_verify(_mac, HMAC, _text, TEXT, mac, sizeof(mac) - 1) != PSA_SUCCESS);
    for (unsigned i = 0; i < sizeof(mac); i++) {
        mac[i] ^= 1;
        EXPECT(PSA_ERROR_INVALID_SIGNATURE,
               psa_mac_verify(_mac, HMAC, _text, TEXT, mac, sizeof(mac)));
        mac[i] ^= 1;
    }
}

int main(void)
{
    EMB_UNIT_TESTFIXTURES(fixtures){
        new_TestFixture(test_a_round_trip_with_any_overlap),
        new_TestFixture(test_short_buffers_are_refused),
        new_TestFixture(test_a_mac_is_computed_and_verified),
    };
    EMB_UNIT_TESTCALLER(tests, NULL, NULL, fixtures);

    psa_crypto_init();
    _cipher = _import(PSA_KEY_TYPE_CHACHA20, STREAM, PSA_KEY_USAGE_ENCRYPT | PSA_KEY_USAGE_DECRYPT);
    _mac =
        _import(PSA_KEY_TYPE_HMAC, HMAC, PSA_KEY_USAGE_SIGN_MESSAGE | PSA_KEY_USAGE_VERIFY_MESSAGE);
    TESTS_START();
    TESTS_RUN((Test *)&tests);
    int failed = TESTS_END();
#ifdef CPU_NATIVE
    exit(failed);
#endif
    return failed;
}
