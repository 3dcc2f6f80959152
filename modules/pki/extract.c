/* SPDX-License-Identifier: LGPL-2.1-only */

/* The one thing that a node writes: the head of its extract */

#include <string.h>

#include "pki/cbor.h"
#include "reader.h"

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
    at = _head(at, PKI_ARRAY, PKI_ENTRY_FIELDS);
    at = _head(at, PKI_UNSIGNED, node->id);
    at = _string(at, PKI_TEXT, node->name, strlen(node->name));
    at = _head(at, PKI_UNSIGNED, node->roles);
    at = _string(at, PKI_BYTES, node->endpoint.address, sizeof(node->endpoint.address));
    at = _head(at, PKI_UNSIGNED, node->endpoint.port);
    at = _string(at, PKI_BYTES, node->public_key, PKI_KEY_SIZE);
    at = _head(at, PKI_BYTES, 0);
    at = _head(at, PKI_UNSIGNED, node->gateway);
    return _head(at, PKI_UNSIGNED, node->group);
}

size_t pki_cbor_extract_head(uint8_t head[PKI_EXTRACT_HEAD_MAX], const pki_node_t *self,
                             const pki_node_t *gateway)
{
    const bool self_first = self->id < gateway->id;
    uint8_t *at = _head(head, PKI_ARRAY, 3);

    at = _head(at, PKI_UNSIGNED, PKI_VERSION_2);
    at = _head(at, PKI_ARRAY, 2);
    at = _entry(at, self_first ? self : gateway);
    return (size_t)(_entry(at, self_first ? gateway : self) - head);
}
