/* SPDX-License-Identifier: LGPL-2.1-only */

#include <string.h>

#include "container.h"
#include "pki/cbor.h"
#include "psa/crypto.h"

#define SIGNATURE_SIZE 64
#define HASH_SIZE      32

/* Tag 18, an array of four, the protected header {1: -7} and an empty unprotected one. The
 * payload and the signature follow as byte strings. */
static const uint8_t _cose_start[] = { 0xd2, 0x84, 0x43, 0xa1, 0x01, 0x26, 0xa0 };

/* What the signature covers before the payload: ["Signature1", that header, h'', ... */
static const char _signed_start[] = "\x84\x6aSignature1\x43\xa1\x01\x26\x40";

static bool _verify(const uint8_t *authority, const uint8_t *payload, size_t length,
                    const uint8_t *signature)
{
    const psa_algorithm_t ecdsa = PSA_ALG_ECDSA(PSA_ALG_SHA_256);
    psa_hash_operation_t op = PSA_HASH_OPERATION_INIT;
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

/* nanocbor leaves a string's head out of its bounds check, so the end is checked again */
static bool _get_string(nanocbor_value_t *it, bool text, const uint8_t **start, size_t *length)
{
    int res = text ? nanocbor_get_tstr(it, start, length) : nanocbor_get_bstr(it, start, length);

    return res >= 0 && it->cur <= it->end;
}

static bool _get_bytes(nanocbor_value_t *it, uint8_t *out, size_t size)
{
    const uint8_t *start;
    size_t length;

    if (!_get_string(it, false, &start, &length) || length != size) {
        return false;
    }
    memcpy(out, start, size);
    return true;
}

static bool _enter(const nanocbor_value_t *it, nanocbor_value_t *array)
{
    return nanocbor_enter_array(it, array) >= 0 && !nanocbor_container_indefinite(array);
}

static bool _leave(nanocbor_value_t *it, nanocbor_value_t *array)
{
    bool whole = nanocbor_container_remaining(array) == 0;

    nanocbor_leave_container(it, array);
    return whole;
}

static bool _get_params(nanocbor_value_t *it, pki_params_t *p)
{
    uint32_t *const fields[] = {
        &p->suite,  &p->min_mixes, &p->max_mixes,  &p->data_size, &p->epoch_s,
        &p->skew_s, &p->delay_ms,  &p->cover_ms,   &p->answer_ms, &p->timeout_ms,
        &p->tries,  &p->link_ms,   &p->link_tries,
    };
    nanocbor_value_t array;

    if (!_enter(it, &array)) {
        return false;
    }
    for (unsigned i = 0; i < ARRAY_SIZE(fields); i++) {
        if (nanocbor_get_uint32(&array, fields[i]) < 0) {
            return false;
        }
    }
    return _leave(it, &array);
}

static bool _get_node(nanocbor_value_t *it, pki_node_t *node)
{
    nanocbor_value_t array;
    const uint8_t *name;
    size_t length;

    memset(node, 0, sizeof(*node));
    if (!_enter(it, &array) || nanocbor_get_uint16(&array, &node->id) < 0 ||
        !_get_string(&array, true, &name, &length) || length > PKI_NAME_MAX ||
        memchr(name, '\0', length)) {
        return false;
    }
    memcpy(node->name, name, length);
    return nanocbor_get_uint8(&array, &node->roles) >= 0 &&
           _get_bytes(&array, node->endpoint.address, sizeof(node->endpoint.address)) &&
           nanocbor_get_uint16(&array, &node->endpoint.port) >= 0 &&
           _get_bytes(&array, node->public_key, PKI_KEY_SIZE) && _leave(it, &array);
}

static const char *_read_payload(pki_cbor_t *file, const uint8_t *payload, size_t length)
{
    static const char malformed[] = "its contents are malformed";
    pki_directory_t *dir = &file->header;
    nanocbor_value_t top;
    nanocbor_value_t it;

    memset(file, 0, sizeof(*file));
    nanocbor_decoder_init(&top, payload, length);
    if (!_enter(&top, &it) || nanocbor_get_uint32(&it, &dir->version) < 0) {
        return malformed;
    }
    if (dir->version != PKI_VERSION) {
        return pki_check_header(dir);
    }
    if (!_get_bytes(&it, dir->network_id, PKI_NETWORK_ID_SIZE) ||
        nanocbor_get_uint32(&it, &dir->serial) < 0 || !_get_params(&it, &dir->params) ||
        !_enter(&it, &file->nodes)) {
        return malformed;
    }

    nanocbor_value_t nodes = file->nodes;
    const char *fault = pki_check_header(dir);
    for (unsigned previous = 0; !fault && !nanocbor_at_end(&nodes); dir->count++) {
        pki_node_t node;
        if (dir->count == CONFIG_PKI_NODES_MAX) {
            return "it has more nodes than CONFIG_PKI_NODES_MAX";
        }
        fault = _get_node(&nodes, &node) ? pki_check_node(&node, previous) : malformed;
        previous = node.id;
    }
    if (!fault &&
        !(dir->count > 0 && _leave(&it, &nodes) && _leave(&top, &it) && top.cur == top.end)) {
        return malformed;
    }
    return fault;
}

const char *pki_cbor_read(pki_cbor_t *file, const uint8_t authority[PKI_AUTHORITY_SIZE],
                          const uint8_t *data, size_t length)
{
    static const char damaged[] = "it is cut off or not a signed directory";
    uint8_t signature[SIGNATURE_SIZE];
    const uint8_t *payload;
    size_t payload_length;
    nanocbor_value_t it;

    if (length < sizeof(_cose_start) || memcmp(data, _cose_start, sizeof(_cose_start)) != 0) {
        return damaged;
    }
    const uint8_t *item = data + sizeof(_cose_start);
    nanocbor_decoder_init(&it, item, length - sizeof(_cose_start));
    if (!_get_string(&it, false, &payload, &payload_length) ||
        !_get_bytes(&it, signature, sizeof(signature)) || it.cur != it.end) {
        return damaged;
    }
    if (!_verify(authority, item, (size_t)(payload - item) + payload_length, signature)) {
        return "its signature is wrong";
    }
    return _read_payload(file, payload, payload_length);
}

void pki_cbor_copy(const pki_cbor_t *file, pki_directory_t *dir,
                   pki_node_t nodes[CONFIG_PKI_NODES_MAX])
{
    nanocbor_value_t it = file->nodes;

    *dir = file->header;
    dir->nodes = nodes;
    for (size_t i = 0; i < dir->count; i++) {
        _get_node(&it, &nodes[i]);
    }
}
