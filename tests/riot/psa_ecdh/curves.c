/* SPDX-License-Identifier: LGPL-2.1-only */

/* What works. */

#include "common.h"

static void _known_answer(const curve_t *curve)
{
    psa_key_attributes_t attributes = attributes_of(curve);
    uint8_t buffer[1 + PSA_ECDH_P256_POINT_SIZE];
    uint8_t *odd = buffer + 1;
    psa_key_id_t key;
    size_t length;

    psa_set_key_bits(&attributes, 0);
    SUCCEEDS(import(curve, &attributes, &key));
    SUCCEEDS(psa_get_key_attributes(key, &attributes));
    EXPECT(curve->bits, psa_get_key_bits(&attributes));

    memcpy(odd, bytes(curve->peer), curve->point_size);
    SUCCEEDS(agree(key, odd, curve->point_size, odd));
    SAME(bytes(curve->secret), odd, 32);
    EXPECT(0, derivations);

    SUCCEEDS(psa_export_public_key(key, odd, curve->point_size, &length));
    EXPECT(curve->point_size, length);
    SAME(bytes(curve->point), odd, length);
    SUCCEEDS(psa_destroy_key(key));
}

static void test_known_answers(void)
{
    _known_answer(&x25519);
    _known_answer(&p256);
    EXPECT(1, agreements);
    EXPECT(1, derivations);
}

static void test_x25519_ignores_the_top_bit(void)
{
    uint8_t *peer = bytes(x25519.peer);
    uint8_t secret[PSA_RAW_KEY_AGREEMENT_OUTPUT_SIZE(
        PSA_KEY_TYPE_ECC_KEY_PAIR(PSA_ECC_FAMILY_MONTGOMERY), 255)];

    _Static_assert(sizeof(secret) == 32 && PSA_RAW_KEY_AGREEMENT_OUTPUT_MAX_SIZE == 32, "sizes");
    psa_key_id_t key;

    peer[31] |= 0x80;
    SUCCEEDS(import(&x25519, NULL, &key));
    SUCCEEDS(agree(key, peer, 32, secret));
    SAME(bytes(x25519.secret), secret, 32);
    SUCCEEDS(psa_destroy_key(key));
}

static void _generate(const curve_t *curve)
{
    psa_key_attributes_t attributes = attributes_of(curve);
    uint8_t scalars[2][32];
    psa_key_id_t key;
    size_t length;

    psa_set_key_usage_flags(&attributes, PSA_KEY_USAGE_DERIVE | PSA_KEY_USAGE_EXPORT);
    for (unsigned i = 0; i < 2; i++) {
        SUCCEEDS(psa_generate_key(&attributes, &key));
        SUCCEEDS(psa_export_key(key, scalars[i], 32, &length));
        check_and_destroy(curve, key);
    }
    TEST_ASSERT(memcmp(scalars[0], scalars[1], 32) != 0);
}

static void test_generated_keys_differ_and_agree(void)
{
    _generate(&x25519);
    _generate(&p256);
}

static void test_x25519_keys_are_exported_clamped(void)
{
    psa_key_attributes_t attributes = attributes_of(&x25519);
    uint8_t scalar[32];
    psa_key_id_t key;
    size_t length;

    psa_set_key_usage_flags(&attributes, PSA_KEY_USAGE_EXPORT);
    SUCCEEDS(import(&x25519, &attributes, &key));
    SUCCEEDS(psa_export_key(key, scalar, sizeof(scalar), &length));
    SAME(bytes("70076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c6a"), scalar, 32);
    SUCCEEDS(psa_destroy_key(key));
}

static void _public_key(const curve_t *curve)
{
    psa_key_attributes_t attributes = attributes_of(curve);
    uint8_t point[PSA_ECDH_P256_POINT_SIZE];
    psa_key_id_t key;
    size_t length;

    psa_set_key_type(&attributes, PSA_KEY_TYPE_ECC_PUBLIC_KEY(curve->family));
    EXPECT(PSA_ERROR_INVALID_ARGUMENT, psa_generate_key(&attributes, &key));
    SUCCEEDS(psa_import_key(&attributes, bytes(curve->point), curve->point_size, &key));
    SUCCEEDS(psa_export_key(key, point, curve->point_size, &length));
    SAME(bytes(curve->point), point, curve->point_size);
    EXPECT(PSA_ERROR_INVALID_ARGUMENT, agree(key, bytes(curve->peer), length, point));
    SUCCEEDS(psa_destroy_key(key));
}

static void test_public_keys(void)
{
    _public_key(&x25519);
    _public_key(&p256);
}

static void test_signatures_still_work(void)
{
    const psa_algorithm_t ecdsa = PSA_ALG_ECDSA(PSA_ALG_SHA_256);
    psa_key_attributes_t attributes = attributes_of(&p256);
    uint8_t point[PSA_ECDH_P256_POINT_SIZE];
    uint8_t signature[64];
    uint8_t hash[32] = { 1 };
    psa_key_id_t key;
    size_t length;

    psa_set_key_usage_flags(&attributes, PSA_KEY_USAGE_SIGN_HASH | PSA_KEY_USAGE_DERIVE);
    psa_set_key_algorithm(&attributes, ecdsa);
    SUCCEEDS(psa_generate_key(&attributes, &key));
    SUCCEEDS(psa_sign_hash(key, ecdsa, hash, 32, signature, sizeof(signature), &length));
    EXPECT(PSA_ERROR_NOT_PERMITTED, agree(key, bytes(p256.peer), p256.point_size, point));
    SUCCEEDS(psa_export_public_key(key, point, sizeof(point), &length));
    SUCCEEDS(psa_destroy_key(key));

    psa_set_key_type(&attributes, PSA_KEY_TYPE_ECC_PUBLIC_KEY(p256.family));
    psa_set_key_usage_flags(&attributes, PSA_KEY_USAGE_VERIFY_HASH);
    SUCCEEDS(psa_import_key(&attributes, point, length, &key));
    SUCCEEDS(psa_verify_hash(key, ecdsa, hash, 32, signature, sizeof(signature)));
    hash[0]++;
    TEST_ASSERT(psa_verify_hash(key, ecdsa, hash, 32, signature, sizeof(signature)) != 0);
    SUCCEEDS(psa_destroy_key(key));
}

Test *tests_curves(void)
{
    EMB_UNIT_TESTFIXTURES(fixtures){
        new_TestFixture(test_known_answers),
        new_TestFixture(test_x25519_ignores_the_top_bit),
        new_TestFixture(test_generated_keys_differ_and_agree),
        new_TestFixture(test_x25519_keys_are_exported_clamped),
        new_TestFixture(test_public_keys),
        new_TestFixture(test_signatures_still_work),
    };
    EMB_UNIT_TESTCALLER(curves, set_up, NULL, fixtures);
    return (Test *)&curves;
}
