/* SPDX-License-Identifier: LGPL-2.1-only */

/* A gateway's side of the link to the first mix: its batch goes out, and the replies and tickets
 * come back. */

#include <string.h>

#include "gateway.h"

bool sphinx_gateway_request(sphinx_gateway_t *gateway, uint64_t now, sphinx_wired_output_t *out)
{
    sphinx_gateway_advance(gateway, now);
    if (!gateway->batch.unsent) {
        return false;
    }
    gateway->batch.unsent = false;
    *out = (sphinx_wired_output_t){
        .kind = SPHINX_WIRED_REQUEST,
        .peer = gateway->batch.round.first_mix,
        .data = gateway->batch.request,
        .length = gateway->batch.length,
        .deadline = sphinx_gateway_when(gateway, AT_MIXED),
    };
    return true;
}

static size_t _response_size(const sphinx_gateway_t *gateway, size_t tickets)
{
    return SPHINX_WIRED_HEADER_SIZE + tickets * SPHINX_TICKET_ROW_SIZE +
           (size_t)gateway->batch.count * gateway->batch.round.reply_size;
}

/* The first mix may have other members than the gateway, for a moment. */
size_t sphinx_gateway_response_max(const sphinx_gateway_t *gateway)
{
    return _response_size(gateway, PKI_ID_MAX);
}

static void _take_response(sphinx_gateway_t *gateway, const sphinx_header_t *header,
                           const uint8_t *at)
{
    const size_t size = gateway->batch.round.reply_size;

    for (size_t i = 0; i < header->rows; i++, at += SPHINX_TICKET_ROW_SIZE) {
        sphinx_guest_t *member = sphinx_gateway_member(gateway, (unsigned)sphinx_get(at, 2));

        if (member) {
            member->next_ticket.mark = sphinx_mark_read(at + 2);
            memcpy(member->next_ticket.value, at + 2 + SPHINX_MARK_SIZE, SPHINX_TICKET_SIZE);
        }
    }
    for (size_t i = 0; i < gateway->count; i++) {
        sphinx_guest_t *member = &gateway->members[i];

        if (member->position != NO_POSITION) {
            memcpy(member->reply, at + member->position * size, size);
            member->has_reply = true;
        }
    }
}

const char *sphinx_gateway_response(sphinx_gateway_t *gateway, uint64_t now, unsigned peer,
                                    const uint8_t *data, size_t length)
{
    sphinx_header_t header;

    sphinx_gateway_advance(gateway, now);
    if (!gateway->batch.awaited || gateway->batch.unsent ||
        peer != gateway->batch.round.first_mix) {
        return length ? "no replies are awaited from this node" : NULL;
    }
    const char *fault = sphinx_header_read(SPHINX_WIRED_RESPONSE, data, length, &header);
    if (!fault &&
        (header.round != gateway->batch.round.start || header.count != gateway->batch.count ||
         length != _response_size(gateway, header.rows))) {
        fault = "the replies do not match the batch";
    }
    if (fault) {
        sphinx_gateway_conclude(gateway, (sphinx_fate_t){ .outcome = SPHINX_OUTCOME_NO_RESPONSE });
        return length ? fault : NULL;
    }
    _take_response(gateway, &header, data + SPHINX_WIRED_HEADER_SIZE);
    sphinx_gateway_conclude(gateway, header.fate);
    return NULL;
}
