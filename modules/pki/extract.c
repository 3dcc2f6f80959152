/* SPDX-License-Identifier: LGPL-2.1-only */

/* The one thing that a node writes: the head of its extract */

#include <string.h>

#include "cbor.h"
#include "reader.h"

#define START_SIZE 3 /* bytes before the first entry */

static uint8_t *_head(uint8_t *at, pki_type_t type, uint16_t number)
{
    *at++ = (uint8_t)(type << 5 | (number < 24 ? number : number <= UINT8_MAX ? 24 : 25));
    if (number > UINT8_MAX) {
        *at++ = (uint8_t)(number >> 8);
    }
    if (number >= 24) {
        *at++ = (uint8_t)number;
    }
    return at;
}

static uint8_t *_string(uint8_t *at, pki_type_t type, const void *data, size_t length)
{
    at = _head(at, type, (uint16_t)length);
    memcpy(at, data, length);
    return at + length;
}

static uint8_t *_entry(uint8_t *at, const pki_node_t *node)
{
    const pki_endpoint_t *endpoint = &node->endpoint;
    const size_t zone_length = strlen(node->zone);

    at = _head(at, PKI_ARRAY, zone_length ? PKI_ENTRY_FIELDS + 1 : PKI_ENTRY_FIELDS);
    at = _head(at, PKI_UNSIGNED, node->id);
    at = _string(at, PKI_TEXT, node->name, strlen(node->name));
    at = _head(at, PKI_UNSIGNED, node->roles);
    at = _string(at, PKI_BYTES, endpoint->address, endpoint->port ? sizeof(endpoint->address) : 0);
    at = _head(at, PKI_UNSIGNED, endpoint->port);
    at = _string(at, PKI_BYTES, node->public_key, PKI_KEY_SIZE);
    at = _head(at, PKI_BYTES, 0);
    at = _head(at, PKI_UNSIGNED, node->gateway);
    at = _head(at, PKI_UNSIGNED, node->group);
    return zone_length ? _string(at, PKI_TEXT, node->zone, zone_length) : at;
}

size_t pki_cbor_extract_head(uint8_t head[PKI_EXTRACT_HEAD_MAX], const pki_directory_t *dir,
                             const pki_node_t *self)
{
    uint8_t *at = head + START_SIZE;
    uint16_t gateways = 0;

    for (size_t i = 0; i < dir->count; i++) {
        const pki_node_t *node = &dir->nodes[i];

        if (node->id == self->id) {
            at = _entry(at, self);
        }
        else if (node->roles == PKI_ROLE_GATEWAY && gateways < PKI_EXTRACT_GATEWAYS_MAX) {
            at = _entry(at, node);
            gateways++;
        }
    }
    uint8_t *start = _head(head, PKI_ARRAY, 3);
    start = _head(start, PKI_UNSIGNED, PKI_VERSION);
    _head(start, PKI_ARRAY, 1 + gateways);
    return (size_t)(at - head);
}
