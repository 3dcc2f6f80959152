/* SPDX-License-Identifier: LGPL-2.1-only */

/* A message's life at a sensor: it waits for a round, goes into that round's packet, and has its
 * result two rounds later. None of this looks at whether the gateway answers. */

#include <string.h>

#include "internal.h"

enum {
    WAITING,
    SENT,
    LOST
};

/* The start of the round that the clock names, which the steps may not have reached */
static uint32_t _round_now(const sphinx_sensor_t *sensor, uint64_t now, uint32_t *next)
{
    uint64_t time = sphinx_sensor_time(sensor, now);
    uint32_t round_s = sphinx_sensor_routes(sensor, (uint32_t)(time / 1000))->round_s;
    uint32_t start = sphinx_round_of(time, round_s);

    *next = start + round_s;
    return start;
}

void sphinx_sensor_stay_away(sphinx_sensor_t *sensor, uint8_t rounds)
{
    const pki_params_t *params = &sensor->core->directory->params;

    if (params->group == 1) {
        rounds = params->min_batch > 1 && sensor->round.end ? AWAY_AFTER_REFUSING : 0;
    }
    if (rounds > sensor->round.away) {
        sensor->round.away = rounds;
    }
}

int sphinx_sensor_readiness(const sphinx_sensor_t *sensor, uint64_t now)
{
    uint32_t next;

    if (sensor->link.stranger) {
        return SPHINX_ERR_NOT_MEMBER;
    }
    if (!sensor->round.end) {
        return SPHINX_ERR_NO_TIME;
    }
    /* the next round's keys may still be on their way */
    uint32_t start = _round_now(sensor, now, &next);
    int res = sphinx_sensor_may_carry(sensor, start) ? sphinx_sensor_may_carry(sensor, next) : 0;
    return res == 0 && sensor->round.away > 1 ? SPHINX_ERR_NO_TIME : res;
}

int sphinx_sensor_send(void *state, uint64_t now, const sphinx_request_t *request, sphinx_id_t *id)
{
    sphinx_sensor_t *sensor = state;
    uint32_t next;
    int res = sphinx_sensor_readiness(sensor, now);

    if (res) {
        return res;
    }
    uint32_t round = _round_now(sensor, now, &next);
    if (request->length > sphinx_sensor_routes(sensor, next)->data_size) {
        return SPHINX_ERR_TOO_LONG;
    }
    if (sensor->queued == sensor->core->options.messages) {
        return SPHINX_ERR_IN_FLIGHT;
    }
    if (sphinx_random(id, sizeof(*id))) {
        return SPHINX_ERR_CRYPTO;
    }
    sphinx_queued_t *message = &sensor->queue[sensor->queued++];
    *message = (sphinx_queued_t){
        .callback = request->callback,
        .arg = request->arg,
        .round = round,
        .state = WAITING,
        .length = (uint8_t)request->length,
        .id = *id,
    };
    if (request->length) {
        memcpy(message->data, request->data, request->length);
    }
    sphinx_high_water(&sensor->core->stats.in_flight_max, sensor->queued);
    return 0;
}

/* The message in the packet of a round */
static sphinx_queued_t *_carried(const sphinx_sensor_t *sensor, uint32_t round)
{
    for (unsigned i = 0; i < sensor->queued; i++) {
        if (sensor->queue[i].state == SENT && sensor->queue[i].round == round) {
            return &sensor->queue[i];
        }
    }
    return NULL;
}

static sphinx_queued_t *_first(const sphinx_sensor_t *sensor, unsigned state)
{
    for (unsigned i = 0; i < sensor->queued; i++) {
        if (sensor->queue[i].state == state) {
            return &sensor->queue[i];
        }
    }
    return NULL;
}

static void _finish(sphinx_sensor_t *sensor, sphinx_queued_t *message, sphinx_event_kind_t result,
                    sphinx_output_t *out)
{
    sphinx_queued_t *last = &sensor->queue[--sensor->queued];

    out->event.kind = result;
    out->event.id = message->id;
    out->event.callback = message->callback;
    out->event.arg = message->arg;
    memmove(message, message + 1, (size_t)(last - message) * sizeof(*message));
    sphinx_wipe(last, sizeof(*last));
}

void sphinx_sensor_abandon(sphinx_sensor_t *sensor, uint32_t second)
{
    for (unsigned i = 0; i < sensor->queued; i++) {
        sphinx_queued_t *message = &sensor->queue[i];

        if (message->state != WAITING || message->round != second) {
            message->state = LOST;
        }
    }
}

bool sphinx_sensor_has_lost(const sphinx_sensor_t *sensor)
{
    return _first(sensor, LOST) != NULL;
}

void sphinx_sensor_discard(sphinx_sensor_t *sensor, sphinx_output_t *out)
{
    sensor->core->stats.discarded++;
    _finish(sensor, _first(sensor, LOST), SPHINX_EVENT_DISCARDED, out);
}

static void _acknowledge(sphinx_sensor_t *sensor, uint64_t now, sphinx_queued_t *message,
                         const sphinx_reply_t *reply, sphinx_output_t *out)
{
    sphinx_count_acknowledged(sensor->core, (uint32_t)now - message->sent);
    _finish(sensor, message, SPHINX_EVENT_ACKNOWLEDGED, out);
    switch (reply->status) {
    case SPHINX_REPLY_ANSWERED:
        out->event.length = reply->length;
        memcpy(out->event.data, reply->data, reply->length);
        break;
    case SPHINX_REPLY_NONE:
        break;
    case SPHINX_REPLY_LATE:
        out->event.answer_status = SPHINX_ANSWER_LATE;
        break;
    case SPHINX_REPLY_LOST:
        out->event.answer_status = SPHINX_ANSWER_LOST;
        break;
    default:
        out->event.answer_status = SPHINX_ANSWER_FAILED;
        break;
    }
}

void sphinx_sensor_conclude(sphinx_sensor_t *sensor, uint64_t now, sphinx_output_t *out)
{
    const sphinx_sensor_ticket_t *ticket = &sensor->previous;
    const sphinx_round_t round = { .mixes = ticket->mixes, .data_size = ticket->data_size };
    sphinx_stats_t *stats = &sensor->core->stats;
    sphinx_queued_t *message = _carried(sensor, ticket->round);
    sphinx_reply_t reply;

    if (sensor->collected &&
        sphinx_round_reply_open(&round, &ticket->keys, sensor->reply, &reply) == 0) {
        sphinx_sensor_prove(sensor, ticket);
        if (message) {
            _acknowledge(sensor, now, message, &reply, out);
        }
        else {
            stats->decoys_acknowledged++;
        }
    }
    else {
        if (sensor->collected && ticket->taken) {
            sphinx_drop(sensor->core, SPHINX_DROP_bad_reply, out);
        }
        if (message) {
            bool again = message->tries < sphinx_sensor_routes(sensor, ticket->round)->tries;
            message->state = again ? WAITING : LOST;
        }
    }
    stats->rounds_missed += ticket->round && !(ticket->taken && sensor->collected);
    sphinx_wipe(sensor->reply, sizeof(sensor->reply));
    sensor->collected = false;
    sensor->previous = sensor->current;
    sphinx_wipe(&sensor->current, sizeof(sensor->current));
}

void sphinx_sensor_assign(sphinx_sensor_t *sensor, uint64_t now, sphinx_output_t *out)
{
    sphinx_queued_t *message = _first(sensor, WAITING);
    sphinx_stats_t *stats = &sensor->core->stats;

    sensor->current.round = sensor->round.start;
    if (!message || message->round >= sensor->round.start) {
        stats->decoys_sent++;
        return;
    }
    bool again = message->tries++ > 0;
    (*(again ? &stats->retransmitted : &stats->sent))++;
    message->state = SENT;
    message->round = sensor->round.start;
    message->sent = (uint32_t)now;
    out->event.kind = again ? SPHINX_EVENT_RETRANSMITTED : SPHINX_EVENT_SENT;
    out->event.id = message->id;
}

static int _create(sphinx_sensor_t *sensor, const sphinx_round_t *round,
                   const sphinx_key_set_t *set)
{
    sphinx_queued_t *message = _carried(sensor, round->start);
    sphinx_payload_t payload = { .kind = SPHINX_KIND_DECOY };
    const pki_node_t *self = sensor->core->self;
    sphinx_key_set_t own;

    if (message && set && message->length <= round->data_size &&
        sphinx_sensor_may_carry(sensor, round->start) == 0) {
        payload =
            (sphinx_payload_t){ message->id, SPHINX_KIND_MESSAGE, message->length, message->data };
    }
    else if (message) {
        message->state = LOST;
    }
    if (!set) {
        /* a decoy that looks like any other, and that no hop can open */
        for (unsigned place = 0; place <= round->mixes; place++) {
            memcpy(own.keys + place * PKI_KEY_SIZE, self->public_key, PKI_KEY_SIZE);
        }
        set = &own;
    }
    return sphinx_round_create(round, self->id, set->keys, &payload, sensor->buffer + UPLOAD_PACKET,
                               &sensor->current.keys);
}

int sphinx_sensor_build(sphinx_sensor_t *sensor)
{
    const sphinx_core_t *core = sensor->core;
    const sphinx_sensor_routes_t *routes = sphinx_sensor_routes(sensor, sensor->round.start);
    const sphinx_key_set_t *set =
        sensor->round.away ? NULL : sphinx_sensor_key_set(sensor, sensor->round.start);
    sphinx_round_t round = {
        .start = sensor->round.start,
        .suite = (uint8_t)core->directory->params.suite,
        .mixes = routes->mixes,
        .data_size = routes->data_size,
    };
    if (sensor->first_mix.serial != routes->serial) {
        sensor->first_mix.serial = 0;
        if (sphinx_member_key(core->directory, SPHINX_MEMBER_MIX, core->key, routes->first_mix,
                              sensor->first_mix.key)) {
            return SPHINX_ERR_CRYPTO;
        }
        sensor->first_mix.serial = routes->serial;
    }
    if (sphinx_round_bind(&round, routes->hash) || _create(sensor, &round, set) ||
        sphinx_member_mac(&round, sensor->first_mix.key, sensor->buffer + UPLOAD_PACKET,
                          sensor->buffer + UPLOAD_MIX_MAC)) {
        return SPHINX_ERR_CRYPTO;
    }
    sensor->current.serial = routes->serial;
    sensor->current.mixes = routes->mixes;
    sensor->current.data_size = routes->data_size;
    return 0;
}
