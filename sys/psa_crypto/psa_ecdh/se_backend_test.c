/* SPDX-License-Identifier: LGPL-2.1-only */

/* A secure element in software, which tests the dispatch and protects nothing. Its key is a local
 * PSA key under an id of its own, stored if there is storage. */

#include "internal.h"

#define STORED_ID (PSA_ECDH_SE_KEY_ID + 1)

const char psa_ecdh_se_backend[] = "test driver";

static psa_key_id_t _key = IS_USED(MODULE_PSA_ECDH_PERSISTENT) ? STORED_ID : PSA_KEY_ID_NULL;

psa_status_t psa_ecdh_se_generate(uint8_t public_key[PSA_ECDH_P256_POINT_SIZE])
{
    psa_key_attributes_t attributes = psa_key_attributes_init();
    size_t length;

    psa_set_key_type(&attributes, PSA_KEY_TYPE_ECC_KEY_PAIR(PSA_ECC_FAMILY_SECP_R1));
    psa_set_key_bits(&attributes, 256);
    psa_set_key_usage_flags(&attributes, PSA_KEY_USAGE_DERIVE);
    psa_set_key_algorithm(&attributes, PSA_ALG_ECDH);
    if (IS_USED(MODULE_PSA_ECDH_PERSISTENT)) {
        psa_set_key_lifetime(&attributes, PSA_KEY_LIFETIME_PERSISTENT);
        psa_set_key_id(&attributes, STORED_ID);
    }
    psa_destroy_key(_key);
    psa_status_t status = psa_generate_key(&attributes, &_key);
    return status ? status
                  : psa_export_public_key(_key, public_key, PSA_ECDH_P256_POINT_SIZE, &length);
}

psa_status_t psa_ecdh_se_agree(uint8_t out[PSA_ECDH_SIZE],
                               const uint8_t point[PSA_ECDH_P256_POINT_SIZE])
{
    size_t length;

    return psa_raw_key_agreement(PSA_ALG_ECDH, _key, point, PSA_ECDH_P256_POINT_SIZE, out,
                                 PSA_ECDH_SIZE, &length);
}
