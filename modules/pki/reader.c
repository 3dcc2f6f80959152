/* SPDX-License-Identifier: LGPL-2.1-only */

/* CBOR's items, and entries */

#include <string.h>

#include "reader.h"

#define FIELDS_1 6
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

void pki_read_entry(pki_reader_t *reader, unsigned version, bool rounds, pki_node_t *node)
{
    const size_t address_size = sizeof(node->endpoint.address);

    memset(node, 0, sizeof(*node));
    pki_read_array(reader, version == PKI_VERSION ? FIELDS_1 : PKI_ENTRY_FIELDS);
    node->id = (uint16_t)pki_read_number(reader, UINT16_MAX);
    size_t length = pki_read_copy(reader, PKI_TEXT, node->name, 0, PKI_NAME_MAX);
    reader->failed |= strlen(node->name) != length;
    node->roles = (uint8_t)pki_read_number(reader, UINT8_MAX);

    /* host names and link keys are for Linux nodes, and do not reach the struct */
    bool wired = rounds && (node->roles & (PKI_ROLE_MIX | PKI_ROLE_SERVER));
    if (wired && reader->left && *reader->at >> 5 == PKI_TEXT) {
        pki_read_string(reader, PKI_TEXT, 1, HOST_MAX);
    }
    else {
        pki_read_copy(reader, PKI_BYTES, node->endpoint.address, address_size, address_size);
    }
    node->endpoint.port = (uint16_t)pki_read_number(reader, UINT16_MAX);
    pki_read_copy(reader, PKI_BYTES, node->public_key, PKI_KEY_SIZE, PKI_KEY_SIZE);
    if (version != PKI_VERSION) {
        length = pki_read_string(reader, PKI_BYTES, wired, rounds ? PKI_KEY_SIZE : 0).length;
        reader->failed |= length % PKI_KEY_SIZE != 0;
        node->gateway = (uint16_t)pki_read_number(reader, PKI_ID_MAX);
        node->group = (uint16_t)pki_read_number(reader, PKI_ID_MAX);
    }
}
