/* SPDX-License-Identifier: LGPL-2.1-only */

/* What lies around the payloads: COSE's structures, and the forms of docs/specs/directory.md.
 *
 *   file     84 02 | 82 routes members | key sets | array of routes
 *   extract  83 02 | 81 entry, or 82 entry entry | routes
 *   pair     82 routes members
 *   routes   d8 62 ...
 */

#include <string.h>

#include "cbor.h"
#include "reader.h"

#define ROUTES_FIELDS 13
#define ROUTES_PART   1

#define FOUND(reader, text)   pki_read_constant(reader, text, sizeof(text) - 1)
#define REQUIRE(reader, text) ((reader)->failed = !FOUND(reader, text))

/* tag 98, an array of four, h'' and {} */
#define SIGN_START "\xd8\x62\x84\x40\xa0"
/* an array of three, the protected header {1: -7}, and a map with the label of a key id */
#define SIGNATURE_START "\x83\x43\xa1\x01\x26\xa1\x04"

const uint8_t *pki_read_signature(pki_reader_t *reader, const uint8_t **key_id)
{
    REQUIRE(reader, SIGNATURE_START);
    *key_id = pki_read_string(reader, PKI_BYTES, PKI_KEY_ID_SIZE, PKI_KEY_ID_SIZE).data;
    return pki_read_string(reader, PKI_BYTES, PKI_SIGNATURE_SIZE, PKI_SIGNATURE_SIZE).data;
}

void pki_read_sign(pki_reader_t *reader, pki_signed_t *out)
{
    const uint8_t *start = reader->at;
    const uint8_t *previous = NULL;
    const uint8_t *key_id;

    REQUIRE(reader, SIGN_START);
    const uint8_t *head = reader->at;
    out->payload = pki_read_string(reader, PKI_BYTES, 0, UINT32_MAX);
    out->item = pki_read_since(reader, head);
    uint32_t count = pki_read_head(reader, PKI_ARRAY, 0, 2 * PKI_AUTHORITIES_MAX);
    const uint8_t *first = reader->at;
    for (; count > 0 && pki_read_signature(reader, &key_id); count--, previous = key_id) {
        reader->failed |= previous && memcmp(previous, key_id, PKI_KEY_ID_SIZE) >= 0;
    }
    out->signatures = pki_read_since(reader, first);
    out->whole = pki_read_since(reader, start);
}

uint32_t pki_read_routes_start(pki_reader_t *reader, uint32_t *version, uint8_t *network_id)
{
    uint32_t fields = pki_read_head(reader, PKI_ARRAY, 1, UINT32_MAX);
    uint32_t found = pki_read_number(reader, UINT32_MAX);

    if (version) {
        *version = found;
    }
    reader->failed |= found != PKI_VERSION || fields != ROUTES_FIELDS;
    pki_read_head(reader, PKI_UNSIGNED, ROUTES_PART, ROUTES_PART);
    pki_bytes_t id = pki_read_string(reader, PKI_BYTES, PKI_NETWORK_ID_SIZE, PKI_NETWORK_ID_SIZE);
    if (network_id && id.data) {
        memcpy(network_id, id.data, id.length);
    }
    return pki_read_number(reader, UINT32_MAX);
}

static void _pair(pki_reader_t *reader, pki_parts_t *parts)
{
    const uint8_t *start = reader->at;

    pki_read_array(reader, 2);
    pki_read_sign(reader, &parts->routes);
    pki_read_sign(reader, &parts->members);
    parts->pair = pki_read_since(reader, start);
}

static void _file(pki_reader_t *reader, pki_parts_t *parts)
{
    _pair(reader, parts);
    parts->key_sets = pki_read_string(reader, PKI_BYTES, 0, UINT32_MAX);
    parts->links = pki_read_head(reader, PKI_ARRAY, 0, UINT32_MAX);
    const uint8_t *start = reader->at;
    for (uint32_t i = 0; i < parts->links && !reader->failed; i++) {
        pki_signed_t link;
        pki_read_sign(reader, &link);
    }
    parts->chain = pki_read_since(reader, start);
}

static void _extract(pki_reader_t *reader, pki_parts_t *parts)
{
    pki_node_t node;

    uint32_t count = pki_read_head(reader, PKI_ARRAY, 1, 1 + PKI_EXTRACT_GATEWAYS_MAX);
    const uint8_t *start = reader->at;
    for (; count > 0; count--) {
        pki_read_entry(reader, false, &node);
    }
    parts->own = pki_read_since(reader, start);
    pki_read_sign(reader, &parts->routes);
}

bool pki_read_parts(pki_bytes_t bytes, pki_parts_t *parts)
{
    pki_reader_t reader = pki_reader(bytes);

    memset(parts, 0, sizeof(*parts));
    if (bytes.length == 0) {
        return false;
    }
    if (FOUND(&reader, "\x84\x02")) {
        parts->form = PKI_FORM_FILE;
        _file(&reader, parts);
    }
    else if (FOUND(&reader, "\x83\x02")) {
        parts->form = PKI_FORM_EXTRACT;
        _extract(&reader, parts);
    }
    else if (bytes.data[0] >> 5 == PKI_ARRAY) {
        parts->form = PKI_FORM_PAIR;
        _pair(&reader, parts);
    }
    else {
        parts->form = PKI_FORM_ROUTES;
        pki_read_sign(&reader, &parts->routes);
    }
    return !reader.failed && !reader.left;
}
