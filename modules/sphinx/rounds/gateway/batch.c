/* SPDX-License-Identifier: LGPL-2.1-only */

/* The batch that a gateway makes of a round's uploads, as that round ends. */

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
