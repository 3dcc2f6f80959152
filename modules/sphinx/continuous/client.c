/* SPDX-License-Identifier: LGPL-2.1-only */

/* A message's life at its sender, from acceptance to its one result. create.c transmits it. */

#include <string.h>

#include "internal.h"

#define WAITING_MAX 2 /* new messages that wait for a crowded channel */

int sphinx_client_send(sphinx_continuous_t *engine, uint64_t now, const sphinx_request_t *request,
                       sphinx_id_t *id)
{
    sphinx_message_t *message = NULL;
    size_t in_flight = 1;
    size_t waiting = 0;

    if (!engine->core->has_time) {
        return engine->refresh.stranger ? SPHINX_ERR_NOT_MEMBER : SPHINX_ERR_NO_TIME;
    }
    if (sphinx_is_expired(engine, now)) {
        return SPHINX_ERR_EXPIRED;
    }
    for (size_t i = 0; i < engine->core->options.messages; i++) {
        if (engine->messages[i].recipient) {
            in_flight++;
            waiting += engine->messages[i].tries == 0;
        }
        else if (!message) {
            message = &engine->messages[i];
        }
    }
    /* no long queue forms behind the channel, so it is as quick as ever once the rush is over */
    if (!message || (waiting >= WAITING_MAX && engine->share.free_at > now)) {
        sphinx_share_refuse(engine, now);
        return SPHINX_ERR_IN_FLIGHT;
    }
    if (sphinx_random(&message->id, sizeof(message->id))) {
        return SPHINX_ERR_CRYPTO;
    }
    sphinx_high_water(&engine->core->stats.in_flight_max, in_flight);
    message->due = now;
    message->callback = request->callback;
    message->arg = request->arg;
    message->recipient = request->recipient;
    message->length = (uint8_t)request->length;
    if (request->length > 0) {
        memcpy(message->data, request->data, request->length);
    }
    *id = message->id;
    return 0;
}

static void _finish(sphinx_continuous_t *engine, sphinx_message_t *message,
                    sphinx_event_kind_t result, sphinx_output_t *out)
{
    if (engine->carrying == message && engine->core->directory->params.cover_ms) {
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

/* The first byte after the empty data is 1 + the status, or 0 if the kind says it all. */
static sphinx_answer_status_t _answer_status(const sphinx_payload_t *reply)
{
    unsigned note = reply->length == 0 ? reply->data[0] : 0;

    if (note == 0) {
        return reply->kind == SPHINX_KIND_DUPLICATE ? SPHINX_ANSWER_LOST : SPHINX_ANSWER_COMPLETE;
    }
    return note - 1 <= SPHINX_ANSWER_LATE ? (sphinx_answer_status_t)(note - 1)
                                          : SPHINX_ANSWER_FAILED;
}

bool sphinx_client_take_reply(sphinx_continuous_t *engine, uint64_t now, sphinx_cell_t *cell,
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

    sphinx_message_t *message = sphinx_message_find(engine, &ticket->id);
    if (message) {
        sphinx_count_acknowledged(engine->core, (uint32_t)(now - ticket->sent));
        _finish(engine, message, SPHINX_EVENT_ACKNOWLEDGED, out);
        out->event.answer_status = _answer_status(&reply);
        if (reply.kind == SPHINX_KIND_ANSWER) {
            out->event.length = reply.length;
            memcpy(out->event.data, reply.data, reply.length);
        }
    }
    else if (ticket->kind == SPHINX_KIND_DECOY) {
        engine->core->stats.decoys_acknowledged++;
    }
    else {
        engine->core->stats.late_replies++;
    }
    sphinx_wipe(ticket, sizeof(*ticket));
    sphinx_pool_release(engine, cell);
    return true;
}

static uint64_t _discard_at(const sphinx_continuous_t *engine, const sphinx_message_t *message)
{
    if (!message->recipient) {
        return SPHINX_NEVER;
    }
    if (!engine->core->self) {
        return 0;
    }
    return sphinx_message_has_tries(engine, message) ? SPHINX_NEVER : message->due;
}

bool sphinx_client_discard_step(sphinx_continuous_t *engine, uint64_t now, sphinx_output_t *out)
{
    for (size_t i = 0; i < engine->core->options.messages; i++) {
        if (_discard_at(engine, &engine->messages[i]) <= now) {
            engine->core->stats.discarded++;
            _finish(engine, &engine->messages[i], SPHINX_EVENT_DISCARDED, out);
            return true;
        }
    }
    return false;
}

uint64_t sphinx_client_discard_deadline(const sphinx_continuous_t *engine)
{
    uint64_t due = SPHINX_NEVER;

    for (size_t i = 0; i < engine->core->options.messages; i++) {
        due = sphinx_earlier(due, _discard_at(engine, &engine->messages[i]));
    }
    return due;
}
