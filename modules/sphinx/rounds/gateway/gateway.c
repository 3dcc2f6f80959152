/* SPDX-License-Identifier: LGPL-2.1-only */

/* The engine of a gateway: its rounds, and its side of the link to the first mix. */

#include <string.h>

#include "gateway.h"

static bool _serves(const pki_directory_t *dir, const pki_node_t *self)
{
    return pki_is_rounds(dir) && self->roles == PKI_ROLE_GATEWAY;
}

static int _check(const pki_directory_t *dir, const pki_node_t *self)
{
    (void)self;
    return sphinx_round_fits(&dir->params) ? 0 : SPHINX_ERR_GEOMETRY;
}

static void *_create(sphinx_core_t *core)
{
    bool ok = true;
    sphinx_gateway_t *gateway = sphinx_allocate(core, sizeof(*gateway), &ok);

    if (ok) {
        gateway->core = core;
    }
    return gateway;
}

static void _follow(void *state, uint64_t now)
{
    (void)now;
    sphinx_gateway_enrol(state);
}

static void _stop(void *state)
{
    sphinx_gateway_t *gateway = state;

    if (gateway->count) {
        sphinx_wipe(gateway->members, gateway->count * sizeof(*gateway->members));
    }
    gateway->count = 0;
    memset(&gateway->round, 0, sizeof(gateway->round));
    memset(&gateway->batch, 0, sizeof(gateway->batch));
}

static uint64_t _at(const sphinx_gateway_round_t *round, unsigned thousandths)
{
    return sphinx_round_at(round->start, round->round_s, thousandths);
}

static void _write_header(uint8_t *out, sphinx_wired_kind_t kind, uint32_t round, uint32_t count)
{
    out[0] = SPHINX_WIRED_VERSION;
    out[1] = (uint8_t)kind;
    sphinx_put(out + 2, round, 4);
    sphinx_put(out + 6, count, 4);
}

/* Makes the round's uploads the batch, or drops them. */
static void _close(sphinx_gateway_t *gateway, bool in_time)
{
    size_t upload_size = SPHINX_MEMBER_MAC_SIZE + (size_t)gateway->round.packet_size;
    size_t length = SPHINX_WIRED_HEADER_SIZE;
    uint32_t count = 0;

    for (size_t i = 0; i < gateway->count; i++) {
        sphinx_seat_t *member = &gateway->members[i];

        member->position = member->present && in_time ? count++ : NO_POSITION;
        if (member->position != NO_POSITION) {
            sphinx_put(gateway->room + length, member->id, 2);
            memcpy(gateway->room + length + 2, member->upload, upload_size);
            length += 2 + upload_size;
        }
        member->present = false;
        member->has_reply = false;
    }
    gateway->core->stats.rounds_missed += gateway->batch.awaited;
    memset(&gateway->batch, 0, sizeof(gateway->batch));
    if (in_time && gateway->room) {
        _write_header(gateway->room, SPHINX_WIRED_REQUEST, gateway->round.start, count);
        gateway->batch.round = gateway->round;
        gateway->batch.data = gateway->room;
        gateway->batch.length = length;
        gateway->batch.count = count;
        gateway->batch.unsent = true;
        gateway->batch.awaited = true;
        gateway->core->stats.rounds++;
        gateway->core->stats.forwarded += count;
    }
}

/* A clock that is set back by no more than the skew does not reopen the round before. */
static bool _has_left(const sphinx_gateway_round_t *round, uint64_t time)
{
    return time >= _at(round, AT_END) ||
           time + sphinx_wired_skew_ms(round->round_s) < _at(round, 0);
}

/* Brings the rounds up to the clock */
static void _advance(sphinx_gateway_t *gateway, uint64_t now)
{
    const sphinx_core_t *core = gateway->core;
    sphinx_gateway_round_t *round = &gateway->round;
    uint64_t time = sphinx_time(core, now);

    if (_has_left(round, time)) {
        bool changes = core->next && core->next->routes.start <= time / 1000;
        const pki_directory_t *dir = changes ? core->next : core->directory;
        uint32_t start = sphinx_round_of(time, dir->params.round_s);
        bool in_step = round->round_s && start == round->start + round->round_s;

        gateway->core->stats.dropped[SPHINX_DROP_time_step] += round->round_s && !in_step;
        _close(gateway, in_step);
        *round = (sphinx_gateway_round_t){
            .start = start,
            .round_s = dir->params.round_s,
            .first_mix = dir->routes.cascade[0],
            .packet_size =
                (uint16_t)SPHINX_ROUND_PACKET_SIZE(dir->params.max_mixes, dir->params.data_size),
            .reply_size = (uint16_t)(SPHINX_ROUND_REPLY_EXTRA + dir->params.data_size),
        };
    }
    if (gateway->batch.awaited && time >= _at(round, AT_MIXED)) {
        gateway->batch.unsent = false;
        gateway->batch.awaited = false;
        gateway->core->stats.rounds_missed++;
    }
}

static void _input(void *state, uint64_t now, const pki_endpoint_t *from, const uint8_t *datagram,
                   size_t length, sphinx_output_t *out)
{
    _advance(state, now);
    sphinx_gateway_serve(state, now, from, datagram, length, out);
}

static void _step(void *state, uint64_t now, sphinx_output_t *out)
{
    (void)out;
    _advance(state, now);
}

/* The host's time at a point of the current round; 0 if that was before its clock began */
static uint64_t _when(const sphinx_gateway_t *gateway, unsigned thousandths)
{
    uint64_t when = _at(&gateway->round, thousandths) - gateway->core->time_offset;

    return when > INT64_MAX ? 0 : when;
}

static uint64_t _deadline(const void *state)
{
    const sphinx_gateway_t *gateway = state;

    if (!gateway->core->self) {
        return SPHINX_NEVER;
    }
    return _when(gateway, gateway->batch.awaited ? AT_MIXED : AT_END);
}

bool sphinx_gateway_request(void *state, uint64_t now, sphinx_wired_output_t *out)
{
    sphinx_gateway_t *gateway = state;

    _advance(gateway, now);
    if (!gateway->batch.unsent) {
        return false;
    }
    gateway->batch.unsent = false;
    *out = (sphinx_wired_output_t){
        .kind = SPHINX_WIRED_REQUEST,
        .peer = gateway->batch.round.first_mix,
        .data = gateway->batch.data,
        .length = gateway->batch.length,
        .deadline = _when(gateway, AT_MIXED),
    };
    return true;
}

size_t sphinx_gateway_response_max(const void *state)
{
    const sphinx_gateway_t *gateway = state;

    return SPHINX_WIRED_HEADER_SIZE +
           (size_t)gateway->batch.count * gateway->batch.round.reply_size;
}

const char *sphinx_gateway_response(void *state, uint64_t now, unsigned peer, const uint8_t *data,
                                    size_t length)
{
    sphinx_gateway_t *gateway = state;
    uint8_t header[SPHINX_WIRED_HEADER_SIZE];

    _advance(gateway, now);
    if (!gateway->batch.awaited || gateway->batch.unsent ||
        peer != gateway->batch.round.first_mix) {
        return "no replies are awaited from this node";
    }
    gateway->batch.awaited = false;
    _write_header(header, SPHINX_WIRED_RESPONSE, gateway->batch.round.start, gateway->batch.count);
    if (length != sphinx_gateway_response_max(gateway) || memcmp(data, header, sizeof(header))) {
        gateway->core->stats.rounds_missed++;
        return length ? "the replies do not match the batch" : NULL;
    }
    size_t size = gateway->batch.round.reply_size;
    for (size_t i = 0; i < gateway->count; i++) {
        sphinx_seat_t *member = &gateway->members[i];

        if (member->position != NO_POSITION) {
            memcpy(member->reply, data + sizeof(header) + member->position * size, size);
            member->has_reply = true;
        }
    }
    return NULL;
}

static void _status(const void *state, uint64_t now, sphinx_status_t *status)
{
    const sphinx_gateway_t *gateway = state;

    (void)now;
    status->members = gateway->count;
    status->present = gateway->batch.count;
}

static void _start(void *state, uint64_t now)
{
    _follow(state, now);
    _advance(state, now);
}

const sphinx_engine_t sphinx_gateway_engine = {
    .serves = _serves,
    .check = _check,
    .create = _create,
    .start = _start,
    .follow = _follow,
    .stop = _stop,
    .input = _input,
    .step = _step,
    .deadline = _deadline,
    .status = _status,
};
