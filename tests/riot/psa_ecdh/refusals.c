/* SPDX-License-Identifier: LGPL-2.1-only */

/* The errors of the PSA specification. A refusal that left a key locked would keep it from being
 * destroyed, and one that kept a slot would starve the later tests. */

#include "common.h"
#include "container.h"

static void test_small_order_points(void)
{
    static const char *const points[] = {
        "00",
        "01",
        "e0eb7a7c3b41b8ae1656e3faf19fc46ada098deb9c32b1fd866205165f49b800",
        "ecffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f",
        "edffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff",
    };
    uint8_t secret[32];
    psa_key_id_t key;

    SUCCEEDS(import(&x25519, NULL, &key));
    for (unsigned i = 0; i < ARRAY_SIZE(points); i++) {
        EXPECT(PSA_ERROR_INVALID_ARGUMENT, agree(key, bytes(points[i]), 32, secret));
    }
    SUCCEEDS(psa_destroy_key(key));
}

static void test_bad_points_are_never_multiplied(void)
{
    /* (5, y) is on the curve, so only its range gives (p + 5, y) away */
    static const char too_large[] =
        "04ffffffff00000001000000000000000000000001000000000000000000000004"
        "459243b9aa581806fe913bce99817ade11ca503c64d9a3c533415c083248fbcc";
    uint8_t secret[32];
    psa_key_id_t key;

    SUCCEEDS(import(&p256, NULL, &key));
    for (unsigned i = 0; i < p256.point_size; i++) {
        uint8_t *damaged = bytes(p256.peer);
        damaged[i] ^= 1;
        EXPECT(PSA_ERROR_INVALID_ARGUMENT, agree(key, damaged, p256.point_size, secret));
    }
    EXPECT(PSA_ERROR_INVALID_ARGUMENT, agree(key, bytes("04"), p256.point_size, secret));
    EXPECT(PSA_ERROR_INVALID_ARGUMENT, agree(key, bytes(too_large), p256.point_size, secret));
    EXPECT(0, agreements);

    uint8_t *reduced = bytes(too_large);
    memset(reduced + 1, 0, 31);
    reduced[32] = 5;
    SUCCEEDS(agree(key, reduced, p256.point_size, secret));
    EXPECT(1, agreements);
    SUCCEEDS(psa_destroy_key(key));
}

static void test_p256_scalars_out_of_range(void)
{
    psa_key_attributes_t attributes = attributes_of(&p256);
    uint8_t *order = bytes("ffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551");
    psa_key_id_t key;

    EXPECT(PSA_ERROR_INVALID_ARGUMENT, psa_import_key(&attributes, bytes("00"), 32, &key));
    EXPECT(PSA_ERROR_INVALID_ARGUMENT, psa_import_key(&attributes, order, 32, &key));
    EXPECT(PSA_KEY_ID_NULL, key);
    order[31]--;
    SUCCEEDS(psa_import_key(&attributes, order, 32, &key));
    SUCCEEDS(psa_destroy_key(key));
}

static void _sizes(const curve_t *curve, size_t other_bits)
{
    psa_key_attributes_t attributes = attributes_of(curve);
    const uint8_t *peer = bytes(curve->peer);
    uint8_t out[PSA_ECDH_P256_POINT_SIZE];
    psa_key_id_t key;
    size_t length;

    SUCCEEDS(import(curve, NULL, &key));
    EXPECT(PSA_ERROR_INVALID_ARGUMENT, agree(key, peer, curve->point_size - 1, out));
    EXPECT(PSA_ERROR_BUFFER_TOO_SMALL,
           psa_raw_key_agreement(PSA_ALG_ECDH, key, peer, curve->point_size, out, 31, &length));
    EXPECT(PSA_ERROR_BUFFER_TOO_SMALL,
           psa_export_public_key(key, out, curve->point_size - 1, &length));
    SUCCEEDS(psa_destroy_key(key));

    psa_set_key_bits(&attributes, other_bits);
    EXPECT(PSA_ERROR_NOT_SUPPORTED, psa_generate_key(&attributes, &key));
    EXPECT(PSA_ERROR_NOT_SUPPORTED, psa_import_key(&attributes, peer, other_bits / 8, &key));
    psa_set_key_bits(&attributes, 250);
    EXPECT(PSA_ERROR_INVALID_ARGUMENT, psa_generate_key(&attributes, &key));
    EXPECT(PSA_ERROR_INVALID_ARGUMENT, import(curve, &attributes, &key));
    psa_set_key_bits(&attributes, 0);
    EXPECT(PSA_ERROR_INVALID_ARGUMENT, psa_import_key(&attributes, peer, 33, &key));
}

static void test_sizes(void)
{
    _sizes(&x25519, 448);
    _sizes(&p256, 384);
}

static void _policies(const curve_t *curve)
{
    const psa_algorithm_t hkdf = PSA_ALG_KEY_AGREEMENT(PSA_ALG_ECDH, PSA_ALG_HKDF(PSA_ALG_SHA_256));
    psa_key_attributes_t attributes = attributes_of(curve);
    uint8_t peer[PSA_ECDH_P256_POINT_SIZE];
    size_t size = curve->point_size;
    uint8_t out[32];
    psa_key_id_t key;
    size_t length;

    memcpy(peer, bytes(curve->peer), size);
    SUCCEEDS(import(curve, NULL, &key));
    EXPECT(PSA_ERROR_NOT_PERMITTED, psa_export_key(key, out, sizeof(out), &length));
    EXPECT(PSA_ERROR_NOT_SUPPORTED,
           psa_raw_key_agreement(PSA_ALG_FFDH, key, peer, size, out, 32, &length));
    EXPECT(PSA_ERROR_INVALID_ARGUMENT,
           psa_raw_key_agreement(hkdf, key, peer, size, out, 32, &length));
    SUCCEEDS(psa_destroy_key(key));

    psa_set_key_algorithm(&attributes, hkdf);
    SUCCEEDS(import(curve, &attributes, &key));
    EXPECT(PSA_ERROR_NOT_PERMITTED, agree(key, peer, size, out));
    SUCCEEDS(psa_destroy_key(key));

    attributes = attributes_of(curve);
    psa_set_key_usage_flags(&attributes, PSA_KEY_USAGE_EXPORT);
    SUCCEEDS(import(curve, &attributes, &key));
    EXPECT(PSA_ERROR_NOT_PERMITTED, agree(key, peer, size, out));
    SUCCEEDS(psa_destroy_key(key));
}

static void test_policies(void)
{
    _policies(&x25519);
    _policies(&p256);
}

/* RIOT would count its ids up, and refuse every key after the last. */
static void test_ids_go_round_and_pass_a_key_in_use(void)
{
    psa_key_id_t held;
    psa_key_id_t previous = 0;
    unsigned laps = 0;

    SUCCEEDS(import(&x25519, NULL, &held));
    for (unsigned i = 0; i < 140000; i++) {
        psa_key_id_t key;

        SUCCEEDS(import(&x25519, NULL, &key));
        TEST_ASSERT(key != held && key != previous);
        SUCCEEDS(psa_destroy_key(key));
        laps += key < previous;
        previous = key;
    }
    TEST_ASSERT(laps >= 2);
    check_and_destroy(&x25519, held);
}

Test *tests_refusals(void)
{
    EMB_UNIT_TESTFIXTURES(fixtures){
        new_TestFixture(test_small_order_points),
        new_TestFixture(test_bad_points_are_never_multiplied),
        new_TestFixture(test_p256_scalars_out_of_range),
        new_TestFixture(test_sizes),
        new_TestFixture(test_policies),
        new_TestFixture(test_ids_go_round_and_pass_a_key_in_use),
    };
    EMB_UNIT_TESTCALLER(refusals, set_up, NULL, fixtures);
    return (Test *)&refusals;
}
