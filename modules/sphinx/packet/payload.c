/* SPDX-License-Identifier: LGPL-2.1-only */

/* payload  | zeros (16) | message id (7) | kind (1) | length (1) | data, padded with zeros | */

#include <string.h>

#include "packet/packet.h"

#define ID     16
#define KIND   23
#define LENGTH 24
#define DATA   SPHINX_PAYLOAD_EXTRA

void sphinx_payload_write(const sphinx_format_t *format, const sphinx_payload_t *payload,
                          uint8_t *packet)
{
    uint8_t *out = sphinx_payload_of(format, packet);

    memset(out, 0, format->payload_size);
    memcpy(out + ID, payload->id.bytes, SPHINX_ID_SIZE);
    out[KIND] = payload->kind;
    out[LENGTH] = payload->length;
    if (payload->length > 0) {
        memcpy(out + DATA, payload->data, payload->length);
    }
}

bool sphinx_payload_read(const sphinx_format_t *format, uint8_t *packet, sphinx_payload_t *payload)
{
    const uint8_t *in = sphinx_payload_of(format, packet);

    if (!sphinx_is_zero(in, ID) || in[LENGTH] > format->payload_size - DATA) {
        return false;
    }
    memcpy(payload->id.bytes, in + ID, SPHINX_ID_SIZE);
    payload->kind = in[KIND];
    payload->length = in[LENGTH];
    payload->data = in + DATA;
    return true;
}
