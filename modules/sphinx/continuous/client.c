/* SPDX-License-Identifier: LGPL-2.1-only */

/* A message's life at its sender, from acceptance to its one result. create.c transmits it. */

#include <string.h>

#include "internal.h"

static int _accept(sphinx_engine_t *engine, unsigned recipient, size_t length,
                   sphinx_message_t **message)
{
    if (!engine->self) {
        return SPHINX_ERR_STOPPED;
    }
    if (!SPHINX_PLAYS(engine, PKI_ROLE_CLIENT)) {
        return SPHINX_ERR_NOT_CLIENT;
    }
    const pki_node_t *node = pki_by_id(engine->directory, recipient);
    if (!node) {
        return SPHINX_ERR_DESTINATION;
    }
    if (!(node->roles & PKI_ROLE_SERVER)) {
        return SPHINX_ERR_NOT_SERVER;
    }
    if (length > engine->directory->params.data_size) {
        return SPHINX_ERR_TOO_LONG;
    }
    if (!engine->clock.known) {
        return SPHINX_ERR_NO_TIME;
    }

    size_t in_flight = 1;
    *message = NULL;
    for (size_t i = 0; i < engine->memory.message_count; i++) {
        if (engine->memory.messages[i].recipient) {
            in_flight++;
        }
        else if (!*message) {
            *message = &engine->memory.messages[i];
        }
    }
    if (!*message) {
        return SPHINX_ERR_IN_FLIGHT;
    }
    sphinx_high_water(&engine->stats.in_flight_max, in_flight);
    return sphinx_random(&(*message)->id, sizeof(sphinx_id_t)) ? SPHINX_ERR_CRYPTO : 0;
}

int sphinx_engine_send(sphinx_engine_t *engine, uint64_t now, unsigned recipient,
                       const uint8_t *data, size_t length, sphinx_result_cb_t callback, void *arg,
                       sphinx_id_t *id)
{
    sphinx_message_t *message;
    int res = _accept(engine, recipient, length, &message);

    if (res) {
        engine->stats.refused++;
        return res;
    }
    engine->stats.accepted++;
    message->due = now;
    message->callback = callback;
    message->arg = arg;
    message->recipient = (uint16_t)recipient;
    message->length = (uint8_t)length;
    if (length > 0) {
        memcpy(message->data, data, length);
    }
    if (id) {
        *id = message->id;
    }
    return 0;
}

sphinx_message_t *sphinx_client_find(const sphinx_engine_t *engine, const sphinx_id_t *id)
{
    for (size_t i = 0; i < engine->memory.message_count; i++) {
        sphinx_message_t *message = &engine->memory.messages[i];
        if (message->recipient && sphinx_equal(&message->id, id, sizeof(*id))) {
            return message;
        }
    }
    return NULL;
}

static void _finish(sphinx_engine_t *engine, sphinx_message_t *message, sphinx_event_kind_t result,
                    sphinx_output_t *out)
{
    if (engine->carrying == message && engine->directory->params.cover_ms) {
        engine->carrying = NULL; /* it leaves as a decoy, as an empty slot would show on the air */
    }
    else if (engine->carrying == message) {
        sphinx_create_abort(engine);
    }
    out->event.kind = result;
    out->event.id = message->id;
    out->event.callback = message->callback;
    out->event.arg = message->arg;
    sphinx_wipe(message, sizeof(*message));
}

static void _count_round_trip(sphinx_stats_t *stats, uint32_t rtt_ms)
{
    if (stats->acknowledged++ == 0 || rtt_ms < stats->rtt_min_ms) {
        stats->rtt_min_ms = rtt_ms;
    }
    sphinx_high_water(&stats->rtt_max_ms, rtt_ms);
    stats->rtt_total_ms += rtt_ms;
    if (stats->acknowledged > 0) { /* it may have wrapped */
        stats->rtt_mean_ms = (uint32_t)(stats->rtt_total_ms / stats->acknowledged);
    }
}

bool sphinx_client_take_reply(sphinx_engine_t *engine, uint64_t now, sphinx_cell_t *cell,
                              sphinx_output_t *out)
{
    sphinx_ticket_t *ticket = sphinx_ticket_find(engine, cell->packet + SPHINX_GAMMA);
    sphinx_payload_t reply;

    if (!ticket) {
        return false;
    }
    /* anyone on the last link has seen the token, so only a good payload uses it up */
    if (sphinx_reply_decrypt(&engine->format, &ticket->keys, cell->packet) ||
        !sphinx_payload_read(&engine->format, cell->packet, &reply) ||
        !sphinx_equal(&reply.id, &ticket->id, sizeof(reply.id))) {
        sphinx_pool_drop(engine, cell, SPHINX_DROP_bad_reply, out);
        return true;
    }

    sphinx_message_t *message = sphinx_client_find(engine, &ticket->id);
    if (message) {
        _count_round_trip(&engine->stats, (uint32_t)(now - ticket->sent));
        _finish(engine, message, SPHINX_EVENT_ACKNOWLEDGED, out);
        if (reply.kind == SPHINX_KIND_ANSWER) {
            out->event.length = reply.length;
            memcpy(out->event.data, reply.data, reply.length);
        }
    }
    else if (ticket->kind == SPHINX_KIND_DECOY) {
        engine->stats.decoys_acknowledged++;
    }
    else {
        engine->stats.late_replies++;
    }
    sphinx_wipe(ticket, sizeof(*ticket));
    sphinx_pool_release(cell);
    return true;
}

static uint64_t _discard_at(const sphinx_engine_t *engine, const sphinx_message_t *message)
{
    if (!message->recipient) {
        return SPHINX_NEVER;
    }
    if (!engine->self) {
        return 0;
    }
    return message->tries >= engine->directory->params.tries ? message->due : SPHINX_NEVER;
}

bool sphinx_client_discard_step(sphinx_engine_t *engine, uint64_t now, sphinx_output_t *out)
{
    for (size_t i = 0; i < engine->memory.message_count; i++) {
        if (_discard_at(engine, &engine->memory.messages[i]) <= now) {
            engine->stats.discarded++;
            _finish(engine, &engine->memory.messages[i], SPHINX_EVENT_DISCARDED, out);
            return true;
        }
    }
    return false;
}

uint64_t sphinx_client_discard_deadline(const sphinx_engine_t *engine)
{
    uint64_t due = SPHINX_NEVER;

    for (size_t i = 0; i < engine->memory.message_count; i++) {
        due = sphinx_earlier(due, _discard_at(engine, &engine->memory.messages[i]));
    }
    return due;
}
