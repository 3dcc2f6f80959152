/* SPDX-License-Identifier: LGPL-2.1-only */

/* Keys in the secure element and in storage. On a real element, this destroys the key in it. */

#include "common.h"
#include "psa_crypto_slot_management.h"

static psa_key_attributes_t _in_element(const curve_t *curve)
{
    psa_key_attributes_t attributes = attributes_of(curve);

    psa_set_key_usage_flags(&attributes, PSA_KEY_USAGE_DERIVE | PSA_KEY_USAGE_EXPORT);
    psa_set_key_lifetime(&attributes, PSA_KEY_LIFETIME_FROM_PERSISTENCE_AND_LOCATION(
                                          PSA_KEY_PERSISTENCE_VOLATILE, PSA_ECDH_SE_LOCATION));
    return attributes;
}

static void test_an_opaque_key_agrees_and_is_never_seen(void)
{
    psa_key_attributes_t attributes = _in_element(&p256);
    uint8_t *off_curve = bytes(p256.peer);
    uint8_t out[32];
    psa_key_id_t key;
    psa_key_id_t second;
    size_t length;

    SUCCEEDS(psa_generate_key(&attributes, &key));
    EXPECT(PSA_ERROR_NOT_SUPPORTED, psa_export_key(key, out, sizeof(out), &length));
    off_curve[64] ^= 1;
    EXPECT(PSA_ERROR_INVALID_ARGUMENT, agree(key, off_curve, p256.point_size, out));
    EXPECT(PSA_ERROR_INSUFFICIENT_STORAGE, psa_generate_key(&attributes, &second));
    check_and_destroy(&p256, key);
}

static void test_destroying_erases_the_element(void)
{
    psa_key_attributes_t attributes = _in_element(&p256);
    uint8_t secrets[2][32];
    psa_key_id_t key;

    SUCCEEDS(psa_generate_key(&attributes, &key));
    SUCCEEDS(agree(key, bytes(p256.peer), p256.point_size, secrets[0]));
    SUCCEEDS(psa_ecdh_se_agree(secrets[1], bytes(p256.peer)));
    SAME(secrets[0], secrets[1], 32);
    SUCCEEDS(psa_destroy_key(key));
    SUCCEEDS(psa_ecdh_se_agree(secrets[1], bytes(p256.peer)));
    TEST_ASSERT(memcmp(secrets[0], secrets[1], 32) != 0);
}

static void test_what_the_element_refuses(void)
{
    psa_key_attributes_t attributes = _in_element(&x25519);
    psa_key_id_t key;

    EXPECT(PSA_ERROR_NOT_SUPPORTED, psa_generate_key(&attributes, &key));
    attributes = _in_element(&p256);
    EXPECT(PSA_ERROR_NOT_SUPPORTED, import(&p256, &attributes, &key));
    psa_set_key_lifetime(&attributes, PSA_KEY_LIFETIME_FROM_PERSISTENCE_AND_LOCATION(
                                          PSA_KEY_PERSISTENCE_VOLATILE, PSA_KEY_LOCATION_SE_MIN));
    EXPECT(PSA_ERROR_INVALID_ARGUMENT, psa_generate_key(&attributes, &key));
}

#if IS_USED(MODULE_PSA_PERSISTENT_STORAGE)
static void _survives(const curve_t *curve, psa_key_location_t location, psa_key_id_t id)
{
    psa_key_attributes_t attributes = attributes_of(curve);
    psa_key_id_t key;

    psa_set_key_lifetime(&attributes, PSA_KEY_LIFETIME_FROM_PERSISTENCE_AND_LOCATION(
                                          PSA_KEY_PERSISTENCE_DEFAULT, location));
    psa_set_key_id(&attributes, id);
    SUCCEEDS(psa_generate_key(&attributes, &key));
    EXPECT(id, key);
    psa_wipe_all_key_slots(); /* as a reboot does */
    EXPECT(PSA_ERROR_ALREADY_EXISTS, psa_generate_key(&attributes, &key));
    check_and_destroy(curve, id);
}

static void test_persistent_keys(void)
{
    _survives(&x25519, PSA_KEY_LOCATION_LOCAL_STORAGE, 1);
    _survives(&p256, PSA_KEY_LOCATION_LOCAL_STORAGE, 1);
    _survives(&p256, PSA_ECDH_SE_LOCATION, PSA_ECDH_SE_KEY_ID);
}
#endif

Test *tests_locations(void)
{
    EMB_UNIT_TESTFIXTURES(fixtures){
        new_TestFixture(test_an_opaque_key_agrees_and_is_never_seen),
        new_TestFixture(test_destroying_erases_the_element),
        new_TestFixture(test_what_the_element_refuses),
#if IS_USED(MODULE_PSA_PERSISTENT_STORAGE)
        new_TestFixture(test_persistent_keys),
#endif
    };
    EMB_UNIT_TESTCALLER(locations, set_up, NULL, fixtures);
    return (Test *)&locations;
}
