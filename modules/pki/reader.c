/* SPDX-License-Identifier: LGPL-2.1-only */

/* CBOR's items, parameters and entries */

#include <string.h>

#include "reader.h"

#define HOST_MAX 253

/* the next @p length bytes, or NULL */
static const uint8_t *_take(pki_reader_t *reader, size_t length)
{
    reader->failed |= length > reader->left;
    if (reader->failed) {
        return NULL;
    }
    reader->at += length;
    reader->left -= length;
    return reader->at - length;
}

bool pki_read_constant(pki_reader_t *reader, const char *bytes, size_t length)
{
    bool found = !reader->failed && length <= reader->left && !memcmp(reader->at, bytes, length);

    return found && _take(reader, length);
}

/* An item's head: | type (3 bits) | a number below 24; or 24, 25, 26 if 1, 2, 4 bytes follow | */
uint32_t pki_read_head(pki_reader_t *reader, pki_type_t type, uint32_t least, uint32_t most)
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

pki_bytes_t pki_read_string(pki_reader_t *reader, pki_type_t type, uint32_t least, uint32_t most)
{
    size_t length = pki_read_head(reader, type, least, most);
    const uint8_t *data = _take(reader, length);

    return (pki_bytes_t){ data, data ? length : 0 };
}

size_t pki_read_copy(pki_reader_t *reader, pki_type_t type, void *out, uint32_t least,
                     uint32_t most)
{
    pki_bytes_t string = pki_read_string(reader, type, least, most);

    if (string.data) {
        memcpy(out, string.data, string.length);
    }
    return string.length;
}

/* @p text has room for @p most characters and a zero, and is zero so far */
static void _text(pki_reader_t *reader, char *text, uint32_t least, uint32_t most)
{
    size_t length = pki_read_copy(reader, PKI_TEXT, text, least, most);

    reader->failed |= strlen(text) != length;
}

/* An address, a host name if the node is @p wired, or nothing and then the port 0. */
static void _endpoint(pki_reader_t *reader, bool wired, pki_endpoint_t *endpoint)
{
    const size_t size = sizeof(endpoint->address);

    if (pki_read_constant(reader, "\x40\x00", 2)) {
        return;
    }
    if (wired && reader->left && *reader->at >> 5 == PKI_TEXT) {
        pki_read_string(reader, PKI_TEXT, 1, HOST_MAX);
    }
    else {
        pki_read_copy(reader, PKI_BYTES, endpoint->address, size, size);
    }
    endpoint->port = (uint16_t)pki_read_head(reader, PKI_UNSIGNED, 1, UINT16_MAX);
}

static bool _is_wired(const pki_node_t *node, bool rounds)
{
    return rounds && (node->roles & (PKI_ROLE_MIX | PKI_ROLE_SERVER));
}

void pki_read_entry_start(pki_reader_t *reader, bool rounds, pki_node_t *node)
{
    memset(node, 0, sizeof(*node));
    node->id = (uint16_t)pki_read_number(reader, UINT16_MAX);
    _text(reader, node->name, 0, PKI_NAME_MAX);
    node->roles = (uint8_t)pki_read_number(reader, UINT8_MAX);
    _endpoint(reader, _is_wired(node, rounds), &node->endpoint);
    pki_read_copy(reader, PKI_BYTES, node->public_key, PKI_KEY_SIZE, PKI_KEY_SIZE);
}

/* Host names and link keys are for Linux nodes, and do not reach the struct. */
void pki_read_entry(pki_reader_t *reader, bool rounds, pki_node_t *node)
{
    uint32_t fields = pki_read_head(reader, PKI_ARRAY, PKI_ENTRY_FIELDS, PKI_ENTRY_FIELDS + 1);

    pki_read_entry_start(reader, rounds, node);
    pki_bytes_t link_key = pki_read_string(
        reader, PKI_BYTES, _is_wired(node, rounds) ? PKI_KEY_SIZE : 0, rounds ? PKI_KEY_SIZE : 0);
    reader->failed |= link_key.length % PKI_KEY_SIZE != 0;
    node->gateway = (uint16_t)pki_read_number(reader, PKI_ID_MAX);
    node->group = (uint16_t)pki_read_number(reader, PKI_ID_MAX);
    if (fields > PKI_ENTRY_FIELDS) {
        _text(reader, node->zone, 1, PKI_ZONE_MAX);
    }
}

void pki_read_params(pki_reader_t *reader, uint32_t least, uint32_t most, pki_params_t *params)
{
    uint32_t values[PKI_PARAMS_MAX] = { 0 };
    uint32_t count = pki_read_head(reader, PKI_ARRAY, least, most);

    for (unsigned i = 0; i < count; i++) {
        values[i] = pki_read_number(reader, UINT32_MAX);
    }
    /* A list has one form only, so it is no longer than it has to be. */
    reader->failed |= count > least && values[count - 1] == 0;
    memcpy(params, values, sizeof(values));
}
