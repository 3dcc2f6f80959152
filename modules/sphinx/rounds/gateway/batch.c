/* SPDX-License-Identifier: LGPL-2.1-only */

/* A gateway's side of the link to the first mix: the batch that it sends as a round ends, and the
 * replies and tickets that come back. */

#include <stdlib.h>
#include <string.h>

#include "gateway.h"

static uint8_t *_write_hail(const sphinx_guest_t *member, uint8_t *at)
{
    sphinx_put(at, member->presence.id, 2);
    at[2] = (member->presence.battery_low ? SPHINX_FLAG_BATTERY : 0) |
            (member->wants_fresh && !member->uploaded ? SPHINX_FLAG_FRESH : 0);
    return at + SPHINX_HAIL_SIZE;
}

static void _make_request(sphinx_gateway_t *gateway)
{
    const size_t size = gateway->round.submission_size;
    sphinx_header_t header = {
        .kind = SPHINX_WIRED_REQUEST,
        .round = gateway->round.start,
        .serial = gateway->core->directory->serial,
    };

    for (size_t i = 0; i < gateway->count; i++) {
        header.count += gateway->members[i].uploaded;
        header.rows += gateway->members[i].hailed && !gateway->members[i].uploaded;
    }
    size_t length = SPHINX_WIRED_HEADER_SIZE + (header.rows + header.count) * SPHINX_HAIL_SIZE +
                    header.count * size;
    uint8_t *request = malloc(length);
    if (!request) {
        sphinx_drop(gateway->core, SPHINX_DROP_pool_full, NULL);
        return;
    }
    uint8_t *row = request + SPHINX_WIRED_HEADER_SIZE;
    uint8_t *entry = row + header.rows * SPHINX_HAIL_SIZE;
    sphinx_header_write(&header, request);
    for (size_t i = 0; i < gateway->count; i++) {
        sphinx_guest_t *member = &gateway->members[i];

        if (member->uploaded) {
            member->position = gateway->batch.count++;
            entry = _write_hail(member, entry);
            memcpy(entry, member->submission, size);
            entry += size;
        }
        else if (member->hailed) {
            row = _write_hail(member, row);
        }
    }
    gateway->batch.round = gateway->round;
    gateway->batch.request = request;
    gateway->batch.length = length;
    gateway->batch.unsent = gateway->batch.awaited = true;
    gateway->core->stats.forwarded += gateway->batch.count;
}

void sphinx_gateway_conclude(sphinx_gateway_t *gateway, sphinx_fate_t fate)
{
    const sphinx_report_t report = {
        .round = gateway->batch.round.start,
        .fate = fate,
        .packets_in = gateway->batch.count,
        .packets_out = gateway->batch.count,
    };

    if (gateway->batch.awaited) {
        sphinx_reports_add(&gateway->reports, gateway->core, &report);
    }
    free(gateway->batch.request);
    gateway->batch.request = NULL;
    gateway->batch.unsent = gateway->batch.awaited = false;
}

void sphinx_gateway_close(sphinx_gateway_t *gateway, bool in_time)
{
    sphinx_gateway_conclude(gateway, (sphinx_fate_t){ .outcome = SPHINX_OUTCOME_NO_RESPONSE });
    memset(&gateway->batch, 0, sizeof(gateway->batch));
    for (size_t i = 0; i < gateway->count; i++) {
        gateway->members[i].position = NO_POSITION;
    }
    if (in_time) {
        _make_request(gateway);
    }
    for (size_t i = 0; i < gateway->count; i++) {
        sphinx_guest_t *member = &gateway->members[i];

        member->ticket = in_time ? member->next_ticket : (sphinx_ticket_t){ 0 };
        member->next_ticket = (sphinx_ticket_t){ 0 };
        member->hailed = member->wants_fresh = member->uploaded = member->has_reply = false;
    }
}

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
