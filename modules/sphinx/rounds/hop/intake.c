/* SPDX-License-Identifier: LGPL-2.1-only */

/* Whose requests a hop takes, and when. */

#include <stdlib.h>

#include "internal.h"
#include "pki/periods.h"

#define NO_MEMORY "it is out of memory"

unsigned sphinx_cascade_place(const sphinx_core_t *core)
{
    const pki_directory_t *dir = core->directory;
    unsigned place = 0;

    while (place < dir->params.max_mixes && dir->routes.cascade[place] != core->self->id) {
        place++;
    }
    return place;
}

static size_t _entry_size(const pki_params_t *params, unsigned place)
{
    return SPHINX_ROUND_PACKET_SIZE((size_t)params->max_mixes - place, params->data_size) +
           (place ? 0 : 2 + SPHINX_MEMBER_MAC_SIZE);
}

size_t sphinx_cascade_request_max(const sphinx_cascade_t *hop, unsigned peer)
{
    const pki_directory_t *dir = hop->core->directory;
    const pki_node_t *node = pki_by_id(dir, peer);
    unsigned place = sphinx_cascade_place(hop->core);

    if (!node ||
        (place ? peer != dir->routes.cascade[place - 1] : !(node->roles & PKI_ROLE_GATEWAY))) {
        return 0;
    }
    return SPHINX_WIRED_HEADER_SIZE +
           (place ? SPHINX_BATCH_MAX : hop->room) * _entry_size(&dir->params, place);
}

static const char *_check_round(const sphinx_cascade_t *hop, uint64_t now, uint32_t start)
{
    const pki_directory_t *dir = hop->core->directory;
    uint32_t round_s = dir->params.round_s;
    uint64_t time = sphinx_time(hop->core, now);
    uint64_t end = 1000 * ((uint64_t)start + round_s);

    if (start < dir->routes.start || start % round_s) {
        return "its routes are not those of that round";
    }
    if (pki_is_expired(dir, start) || !pki_has_period(dir, start / dir->params.key_period_s)) {
        return "its directory has expired";
    }
    if (time + sphinx_wired_skew_ms(round_s) < end) {
        return "by its clock, the batch is too early";
    }
    if (time >= end + sphinx_wired_reply_ms(round_s, sphinx_cascade_place(hop->core) + 1)) {
        return "by its clock, the batch is too late";
    }
    /* With this, a node that has lost its history still takes no round twice. */
    if (time >= end + (now - hop->started)) {
        return "the batch was due before it started";
    }
    if (sphinx_used_has(&hop->used, (sphinx_span_t){ start, start + round_s })) {
        return "it has closed that round";
    }
    return NULL;
}

static bool _begin(sphinx_cascade_t *hop, uint64_t now, uint32_t start, size_t count)
{
    const pki_directory_t *dir = hop->core->directory;
    const pki_params_t *params = &dir->params;
    unsigned place = sphinx_cascade_place(hop->core);
    bool is_server = place == params->max_mixes;
    uint64_t end = now + 1000 * ((uint64_t)start + params->round_s) - sphinx_time(hop->core, now);
    sphinx_turn_t *turn = &hop->turn;

    sphinx_turn_clear(turn);
    *turn = (sphinx_turn_t){
        .phase = SPHINX_PHASE_COLLECTING,
        .params = *params,
        .place = place,
        .successor = is_server ? 0 : dir->routes.cascade[place + 1],
        .end = end,
        .close_at = end + sphinx_wired_close_ms(params->round_s),
        .deadline = end + (is_server ? sphinx_wired_answer_ms(params->round_s, place)
                                     : sphinx_wired_reply_ms(params->round_s, place + 1)),
    };
    hop->serial++;
    if (place == 0 && !hop->members) {
        hop->members = calloc(PKI_ID_MAX + 1, sizeof(*hop->members));
    }
    if ((place == 0 && !hop->members) || sphinx_round_init(&turn->round, dir, start) ||
        !(turn->batch = sphinx_batch_create(&turn->round, place, place ? count : 2 * hop->room))) {
        sphinx_turn_clear(turn);
        return false;
    }
    return true;
}

static const char *_add_caller(sphinx_turn_t *turn, unsigned peer, size_t count)
{
    for (size_t i = 0; i < turn->caller_count; i++) {
        if (turn->callers[i].id == peer) {
            return "it has a batch of that round from this node";
        }
    }
    sphinx_caller_t *callers = realloc(turn->callers, (turn->caller_count + 1) * sizeof(*callers));
    if (!callers) {
        return NO_MEMORY;
    }
    callers[turn->caller_count++] = (sphinx_caller_t){ (uint16_t)peer, (uint32_t)count };
    turn->callers = callers;
    return NULL;
}

const char *sphinx_cascade_request(sphinx_cascade_t *hop, uint64_t now, unsigned peer,
                                   const uint8_t *data, size_t length)
{
    const pki_directory_t *dir = hop->core->directory;
    size_t limit = sphinx_cascade_request_max(hop, peer);
    unsigned place = sphinx_cascade_place(hop->core);
    size_t size = _entry_size(&dir->params, place);
    sphinx_turn_t *turn = &hop->turn;
    const char *fault;
    uint32_t start;
    size_t count;

    if (length > limit) {
        return limit ? "the batch is too large" : "its directory has another predecessor";
    }
    if ((fault = sphinx_turn_read_header(SPHINX_WIRED_REQUEST, data, length, &start, &count)) ||
        (fault = _check_round(hop, now, start))) {
        return fault;
    }
    if (length - SPHINX_WIRED_HEADER_SIZE != (uint64_t)count * size) {
        return "the batch's length does not fit its count";
    }
    if (turn->phase == SPHINX_PHASE_IDLE) {
        if (!_begin(hop, now, start, count)) {
            return NO_MEMORY;
        }
    }
    else if (turn->phase != SPHINX_PHASE_COLLECTING || turn->round.start != start || place ||
             turn->place || size != _entry_size(&turn->params, 0)) {
        return "it has a batch in hand";
    }
    if ((fault = _add_caller(turn, peer, count))) {
        return fault;
    }

    const uint8_t *entry = data + SPHINX_WIRED_HEADER_SIZE;
    for (size_t i = 0; i < count; i++, entry += size) {
        if (place) {
            sphinx_batch_add(turn->batch, entry, i, 0);
        }
        else {
            sphinx_members_take(hop, peer, entry, turn->count + i);
        }
    }
    turn->count += count;
    hop->core->stats.taken += (uint32_t)count;
    if (place || turn->caller_count >= pki_count(dir, PKI_ROLE_GATEWAY)) {
        turn->close_at = turn->end;
    }
    return NULL;
}
