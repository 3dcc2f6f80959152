/* SPDX-License-Identifier: LGPL-2.1-only */

/* Version 1, which nothing writes any more. It has one authority and no routes, and what it lacks
 * stays zero.
 *
 *   18([ h'a10126', {}, payload, r | s ])
 *   payload = [ 1, network_id, serial, [ 13 parameters ], [ + entry ] ]
 *   entry   = [ id, name, roles, address, port, public key ]
 */

#include "version_1.h"
#include "cose.h"
#include "hash.h"

#define BODY_FIELDS  5
#define PARAMS       13
#define ENTRY_FIELDS 6

static const char _start[] = "\xd2\x84\x43\xa1\x01\x26\xa0";
/* What the signature covers before the payload: its context, the protected header, and h'' */
static const char _context[] = "\x84\x6aSignature1\x43\xa1\x01\x26\x40";

bool pki_is_version_1(pki_bytes_t bytes)
{
    return bytes.length > 0 && bytes.data[0] == (uint8_t)_start[0];
}

void pki_version_1_entry(pki_reader_t *reader, pki_node_t *node)
{
    pki_read_array(reader, ENTRY_FIELDS);
    pki_read_entry_start(reader, false, node);
}

static const char *_payload(pki_cbor_t *file, pki_reader_t reader)
{
    pki_directory_t *dir = &file->header;

    pki_read_array(&reader, BODY_FIELDS);
    dir->version = pki_read_head(&reader, PKI_UNSIGNED, 1, 1);
    pki_read_copy(&reader, PKI_BYTES, dir->network_id, PKI_NETWORK_ID_SIZE, PKI_NETWORK_ID_SIZE);
    dir->serial = pki_read_number(&reader, UINT32_MAX);
    pki_read_params(&reader, PARAMS, PARAMS, &dir->params);
    dir->count = pki_read_head(&reader, PKI_ARRAY, 1, PKI_ID_MAX);
    file->entries[0] = (pki_bytes_t){ reader.at, reader.left };
    file->form = PKI_FORM_FILE;

    const char *fault = reader.failed ? PKI_MALFORMED : pki_check_header(dir);
    pki_node_t node = { 0 };
    for (size_t i = 0; !fault && i < dir->count; i++) {
        unsigned previous = node.id;
        pki_version_1_entry(&reader, &node);
        fault = reader.failed ? PKI_MALFORMED : pki_check_entry(dir, &node, previous);
    }
    return !fault && reader.left ? PKI_MALFORMED : fault;
}

const char *pki_version_1_open(pki_cbor_t *file, const pki_trust_t *trust, pki_bytes_t bytes)
{
    pki_reader_t reader = pki_reader(bytes);
    uint8_t hash[PKI_HASH_SIZE];

    reader.failed = !pki_read_constant(&reader, _start, sizeof(_start) - 1);
    const uint8_t *head = reader.at;
    pki_bytes_t payload = pki_read_string(&reader, PKI_BYTES, 0, UINT32_MAX);
    pki_bytes_t item = pki_read_since(&reader, head);
    pki_bytes_t signature =
        pki_read_string(&reader, PKI_BYTES, PKI_SIGNATURE_SIZE, PKI_SIGNATURE_SIZE);

    if (reader.failed || reader.left) {
        return PKI_DAMAGED;
    }
    if (!trust || trust->length != PKI_AUTHORITY_SIZE) {
        return "version 1 cannot follow version 2";
    }
    if (!pki_hash(hash, _context, sizeof(_context) - 1, item.data, item.length) ||
        !pki_verify(trust->anchor, hash, signature.data)) {
        return "its signature is wrong";
    }
    return _payload(file, pki_reader(payload));
}
