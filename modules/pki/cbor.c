/* SPDX-License-Identifier: LGPL-2.1-only */

/* The directory uses four of CBOR's types, with definite lengths and numbers of up to 32 bits. The
 * reader knows no more than that. Its first fault sticks, and all that it reads then is empty. */

#include <string.h>

#include "pki/cbor.h"
#include "psa/crypto.h"

#define SIGNATURE_SIZE 64
#define HASH_SIZE      32
#define BODY_FIELDS    5
#define NODE_FIELDS    6

typedef enum {
    UNSIGNED = 0,
    BYTES = 2,
    TEXT = 3,
    ARRAY = 4
} type_t;

typedef struct {
    const uint8_t *at;
    size_t left;
    bool failed;
} reader_t;

/* Tag 18, an array of four, the protected header {1: -7} and an empty unprotected one. The
 * payload and the signature follow as byte strings. */
static const uint8_t _cose_start[] = { 0xd2, 0x84, 0x43, 0xa1, 0x01, 0x26, 0xa0 };

/* What the signature covers before the payload: ["Signature1", that header, h'', ... */
static const char _signed_start[] = "\x84\x6aSignature1\x43\xa1\x01\x26\x40";

static bool _verify(const uint8_t *authority, const uint8_t *payload, size_t length,
                    const uint8_t *signature)
{
    const psa_algorithm_t ecdsa = PSA_ALG_ECDSA(PSA_ALG_SHA_256);
    psa_hash_operation_t op = psa_hash_operation_init();
    psa_key_attributes_t attr = psa_key_attributes_init();
    uint8_t hash[HASH_SIZE];
    size_t hash_length;
    psa_key_id_t key;

    psa_set_key_type(&attr, PSA_KEY_TYPE_ECC_PUBLIC_KEY(PSA_ECC_FAMILY_SECP_R1));
    psa_set_key_bits(&attr, 256);
    psa_set_key_usage_flags(&attr, PSA_KEY_USAGE_VERIFY_HASH);
    psa_set_key_algorithm(&attr, ecdsa);

    if (psa_hash_setup(&op, PSA_ALG_SHA_256) ||
        psa_hash_update(&op, (const uint8_t *)_signed_start, sizeof(_signed_start) - 1) ||
        psa_hash_update(&op, payload, length) ||
        psa_hash_finish(&op, hash, sizeof(hash), &hash_length) ||
        psa_import_key(&attr, authority, PKI_AUTHORITY_SIZE, &key)) {
        psa_hash_abort(&op);
        return false;
    }
    psa_status_t status =
        psa_verify_hash(key, ecdsa, hash, sizeof(hash), signature, SIGNATURE_SIZE);
    psa_destroy_key(key);
    return status == PSA_SUCCESS;
}

/* the next @p length bytes, or NULL */
static const uint8_t *_take(reader_t *reader, size_t length)
{
    reader->failed |= length > reader->left;
    if (reader->failed) {
        return NULL;
    }
    reader->at += length;
    reader->left -= length;
    return reader->at - length;
}

/* An item's head: | type (3 bits) | a number below 24; or 24, 25, 26 if 1, 2, 4 bytes follow | */
static uint32_t _head(reader_t *reader, type_t type, uint32_t least, uint32_t most)
{
    const uint8_t *first = _take(reader, 1);

    if (!first || *first >> 5 != type || (*first & 31) > 26) {
        reader->failed = true;
        return 0;
    }
    uint32_t number = *first & 31;
    if (number >= 24) {
        size_t size = (size_t)1 << (number - 24);
        const uint8_t *bytes = _take(reader, size);
        number = 0;
        for (size_t i = 0; bytes && i < size; i++) {
            number = number << 8 | bytes[i];
        }
        reader->failed |= number < (size == 1 ? 24 : 1UL << 4 * size); /* not the shortest form */
    }
    reader->failed |= number < least || number > most;
    return reader->failed ? 0 : number;
}

static uint32_t _number(reader_t *reader, uint32_t most)
{
    return _head(reader, UNSIGNED, 0, most);
}

static size_t _string(reader_t *reader, type_t type, void *out, uint32_t least, uint32_t most)
{
    size_t length = _head(reader, type, least, most);
    const uint8_t *bytes = _take(reader, length);

    if (!bytes) {
        return 0;
    }
    memcpy(out, bytes, length);
    return length;
}

static void _bytes(reader_t *reader, uint8_t *out, uint32_t size)
{
    _string(reader, BYTES, out, size, size);
}

static void _params(reader_t *reader, pki_params_t *p)
{
    uint32_t *const fields[] = {
        &p->suite,  &p->min_mixes, &p->max_mixes,  &p->data_size, &p->epoch_s,
        &p->skew_s, &p->delay_ms,  &p->cover_ms,   &p->answer_ms, &p->timeout_ms,
        &p->tries,  &p->link_ms,   &p->link_tries,
    };
    const uint32_t count = sizeof(fields) / sizeof(fields[0]);

    _head(reader, ARRAY, count, count);
    for (unsigned i = 0; i < count; i++) {
        *fields[i] = _number(reader, UINT32_MAX);
    }
}

static void _node(reader_t *reader, pki_node_t *node)
{
    memset(node, 0, sizeof(*node));
    _head(reader, ARRAY, NODE_FIELDS, NODE_FIELDS);
    node->id = (uint16_t)_number(reader, UINT16_MAX);
    size_t length = _string(reader, TEXT, node->name, 0, PKI_NAME_MAX);
    reader->failed |= strlen(node->name) != length;
    node->roles = (uint8_t)_number(reader, UINT8_MAX);
    _bytes(reader, node->endpoint.address, sizeof(node->endpoint.address));
    node->endpoint.port = (uint16_t)_number(reader, UINT16_MAX);
    _bytes(reader, node->public_key, PKI_KEY_SIZE);
}

static const char *_read_payload(pki_cbor_t *file, const uint8_t *payload, size_t length)
{
    static const char malformed[] = "its contents are malformed";
    reader_t reader = { .at = payload, .left = length };
    pki_directory_t *dir = &file->header;

    memset(file, 0, sizeof(*file));
    uint32_t fields = _head(&reader, ARRAY, 1, UINT32_MAX);
    dir->version = _number(&reader, UINT32_MAX);
    if (!reader.failed && dir->version != PKI_VERSION) {
        return pki_check_header(dir);
    }
    _bytes(&reader, dir->network_id, PKI_NETWORK_ID_SIZE);
    dir->serial = _number(&reader, UINT32_MAX);
    _params(&reader, &dir->params);
    dir->count = _head(&reader, ARRAY, 1, PKI_ID_MAX);
    if (reader.failed || fields != BODY_FIELDS) {
        return malformed;
    }
    if (dir->count > CONFIG_PKI_NODES_MAX) {
        return "it has more nodes than CONFIG_PKI_NODES_MAX";
    }
    file->entries[0] = (pki_bytes_t){ reader.at, reader.left };

    const char *fault = pki_check_header(dir);
    unsigned previous = 0;
    for (size_t i = 0; !fault && i < dir->count; i++) {
        pki_node_t node;
        _node(&reader, &node);
        fault = reader.failed ? malformed : pki_check_node(&node, previous);
        previous = node.id;
    }
    return !fault && reader.left ? malformed : fault;
}

const char *pki_cbor_read(pki_cbor_t *file, const uint8_t authority[PKI_AUTHORITY_SIZE],
                          const uint8_t *data, size_t length)
{
    reader_t reader = { .at = data, .left = length };
    uint8_t signature[SIGNATURE_SIZE];

    const uint8_t *start = _take(&reader, sizeof(_cose_start));
    const uint8_t *item = reader.at;
    size_t payload_length = _head(&reader, BYTES, 0, UINT32_MAX);
    const uint8_t *payload = _take(&reader, payload_length);
    _bytes(&reader, signature, sizeof(signature));

    if (reader.failed || reader.left || memcmp(start, _cose_start, sizeof(_cose_start)) != 0) {
        return "it is cut off or not a signed directory";
    }
    if (!_verify(authority, item, (size_t)(payload - item) + payload_length, signature)) {
        return "its signature is wrong";
    }
    return _read_payload(file, payload, payload_length);
}

void pki_cbor_copy(const pki_cbor_t *file, pki_directory_t *dir,
                   pki_node_t nodes[CONFIG_PKI_NODES_MAX])
{
    reader_t reader = { .at = file->entries[0].data, .left = file->entries[0].length };

    *dir = file->header;
    dir->nodes = nodes;
    for (size_t i = 0; i < dir->count; i++) {
        _node(&reader, &nodes[i]);
    }
}
