/* SPDX-License-Identifier: LGPL-2.1-only */

#include <string.h>

#include "cose.h"
#include "hash.h"

/* What a signature covers before the payload: its context, the protected headers, and h'' */
static const char _sign_context[] = "\x85\x69Signature\x40\x43\xa1\x01\x26\x40";
static const char _wrong[] = "its signature is wrong";

static const uint8_t *_key_id(const uint8_t key[PKI_AUTHORITY_SIZE])
{
    return key + 1;
}

void pki_read_authorities(pki_reader_t *reader, pki_authorities_t *set)
{
    pki_read_array(reader, 2);
    set->threshold = (uint8_t)pki_read_number(reader, PKI_AUTHORITIES_MAX);
    set->keys = pki_read_string(reader, PKI_BYTES, set->threshold * PKI_AUTHORITY_SIZE,
                                set->threshold ? PKI_AUTHORITIES_MAX * PKI_AUTHORITY_SIZE : 0);
    reader->failed |= set->keys.length % PKI_AUTHORITY_SIZE != 0;

    /* with rising key ids, no key counts twice */
    for (size_t at = PKI_AUTHORITY_SIZE; !reader->failed && at < set->keys.length;
         at += PKI_AUTHORITY_SIZE) {
        const uint8_t *id = _key_id(set->keys.data + at);
        reader->failed = memcmp(id - PKI_AUTHORITY_SIZE, id, PKI_KEY_ID_SIZE) >= 0;
    }
}

bool pki_digest(const pki_authorities_t *set, uint8_t digest[PKI_HASH_SIZE])
{
    return pki_hash(digest, &set->threshold, 1, set->keys.data, set->keys.length);
}

bool pki_verify(const uint8_t authority[PKI_AUTHORITY_SIZE], const uint8_t hash[PKI_HASH_SIZE],
                const uint8_t signature[PKI_SIGNATURE_SIZE])
{
    const psa_algorithm_t ecdsa = PSA_ALG_ECDSA(PSA_ALG_SHA_256);
    psa_key_attributes_t attr = psa_key_attributes_init();
    psa_key_id_t key;

    psa_set_key_type(&attr, PSA_KEY_TYPE_ECC_PUBLIC_KEY(PSA_ECC_FAMILY_SECP_R1));
    psa_set_key_bits(&attr, 256);
    psa_set_key_usage_flags(&attr, PSA_KEY_USAGE_VERIFY_HASH);
    psa_set_key_algorithm(&attr, ecdsa);
    if (psa_import_key(&attr, authority, PKI_AUTHORITY_SIZE, &key)) {
        return false;
    }
    psa_status_t status =
        psa_verify_hash(key, ecdsa, hash, PKI_HASH_SIZE, signature, PKI_SIGNATURE_SIZE);
    psa_destroy_key(key);
    return status == PSA_SUCCESS;
}

static const uint8_t *_signature_of(const pki_signed_t *part, const uint8_t *key)
{
    const uint8_t *key_id;

    for (pki_reader_t reader = pki_reader(part->signatures); reader.left;) {
        const uint8_t *signature = pki_read_signature(&reader, &key_id);
        if (!signature || memcmp(key_id, _key_id(key), PKI_KEY_ID_SIZE) == 0) {
            return signature;
        }
    }
    return NULL;
}

const char *pki_check_sign(const pki_signed_t *part, const pki_authorities_t *set)
{
    uint8_t hash[PKI_HASH_SIZE];
    unsigned offered = 0;
    unsigned good = 0;

    if (!pki_hash(hash, _sign_context, sizeof(_sign_context) - 1, part->item.data,
                  part->item.length)) {
        return _wrong;
    }
    for (size_t at = 0; at < set->keys.length; at += PKI_AUTHORITY_SIZE) {
        const uint8_t *signature = _signature_of(part, set->keys.data + at);
        offered += signature != NULL;
        if (signature && pki_verify(set->keys.data + at, hash, signature) &&
            ++good == set->threshold) {
            return NULL;
        }
    }
    return offered < set->threshold ? "it has too few signatures" : _wrong;
}
