/* SPDX-License-Identifier: LGPL-2.1-only */

/* A message's life at its sender, from acceptance to its one result. The routing sends it. */

#include <string.h>

#include "internal.h"

/* Only a step can tell its result, and the caller may not let one run before it sends again. */
void sphinx_client_evict(sphinx_continuous_t *engine, sphinx_message_t *message)
{
    engine->evicted[engine->evictions++] =
        (sphinx_evicted_t){ message->callback, message->arg, message->id };
    sphinx_wipe(message, sizeof(*message));
}

sphinx_message_t *sphinx_client_room(sphinx_continuous_t *engine)
{
    sphinx_message_t *expired = NULL;

    for (size_t i = 0; i < engine->core->options.messages; i++) {
        sphinx_message_t *message = &engine->messages[i];
        if (!message->recipient) {
            return message;
        }
        if (message->expires == 0 && message != engine->carrying) {
            expired = message;
        }
    }
    if (!expired || engine->evictions == SPHINX_BACKLOG) {
        return NULL;
    }
    sphinx_client_evict(engine, expired);
    return expired;
}

int sphinx_client_accept(sphinx_continuous_t *engine, sphinx_message_t *message,
                         const sphinx_request_t *request, sphinx_id_t *id)
{
    size_t in_flight = 0;

    if (sphinx_random(&message->id, sizeof(message->id))) {
        return SPHINX_ERR_CRYPTO;
    }
    message->expires = SPHINX_NEVER;
    message->callback = request->callback;
    message->arg = request->arg;
    message->recipient = request->recipient;
    message->length = (uint8_t)request->length;
    if (request->length > 0) {
        memcpy(message->data, request->data, request->length);
    }
    *id = message->id;
    for (size_t i = 0; i < engine->core->options.messages; i++) {
        in_flight += engine->messages[i].recipient != 0;
    }
    sphinx_high_water(&engine->core->stats.in_flight_max, in_flight);
    return 0;
}

bool sphinx_client_can_carry(const sphinx_continuous_t *engine, const sphinx_message_t *message)
{
    const pki_directory_t *dir = engine->core->directory;
    const pki_node_t *recipient = pki_by_id(dir, message->recipient);

    return recipient && (recipient->roles & PKI_ROLE_SERVER) &&
           message->length <= dir->params.data_size;
}

static void _finish(sphinx_continuous_t *engine, sphinx_message_t *message,
                    sphinx_event_kind_t result, sphinx_output_t *out)
{
    if (engine->carrying == message && engine->core->directory->params.cover_ms) {
        engine->carrying = NULL; /* it leaves as a decoy, as an empty slot would show on the air */
    }
    else if (engine->carrying == message) {
        sphinx_build_abort(engine);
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
    unsigned status = reply->length == 0 ? reply->data[0] : 0;

    if (status == 0) {
        return reply->kind == SPHINX_KIND_DUPLICATE ? SPHINX_ANSWER_LOST : SPHINX_ANSWER_COMPLETE;
    }
    return status - 1 <= SPHINX_ANSWER_LATE ? (sphinx_answer_status_t)(status - 1)
                                            : SPHINX_ANSWER_FAILED;
}

void sphinx_client_take_reply(sphinx_continuous_t *engine, uint64_t now, sphinx_cell_t *cell,
                              sphinx_reply_keys_entry_t *entry, sphinx_output_t *out)
{
    sphinx_payload_t reply;

    /* anyone on the last link has seen the token, so only a good payload uses it up */
    if (sphinx_reply_decrypt(&engine->format, &entry->keys, cell->packet) ||
        !sphinx_payload_read(&engine->format, cell->packet, &reply) ||
        !sphinx_equal(&reply.id, &entry->id, sizeof(reply.id))) {
        sphinx_pool_drop(engine, cell, SPHINX_DROP_bad_reply, out);
        return;
    }

    sphinx_message_t *message = sphinx_message_find(engine, &entry->id);
    if (message) {
        sphinx_count_acknowledged(engine->core, (uint32_t)(now - entry->sent));
        _finish(engine, message, SPHINX_EVENT_ACKNOWLEDGED, out);
        out->event.answer_status = _answer_status(&reply);
        if (reply.kind == SPHINX_KIND_ANSWER) {
            out->event.length = reply.length;
            memcpy(out->event.data, reply.data, reply.length);
        }
    }
    else if (entry->kind == SPHINX_KIND_DECOY) {
        engine->core->stats.decoys_acknowledged++;
    }
    else {
        engine->core->stats.late_replies++;
    }
    sphinx_wipe(entry, sizeof(*entry));
    sphinx_pool_release(engine, cell);
}

static uint64_t _discard_at(const sphinx_continuous_t *engine, const sphinx_message_t *message)
{
    if (!message->recipient) {
        return SPHINX_NEVER;
    }
    return engine->core->self ? message->expires : 0;
}

bool sphinx_client_discard_step(sphinx_continuous_t *engine, uint64_t now, sphinx_output_t *out)
{
    engine->burst = 0;
    if (engine->evictions > 0) {
        sphinx_evicted_t *evicted = &engine->evicted[--engine->evictions];

        engine->core->stats.discarded++;
        out->event.kind = SPHINX_EVENT_DISCARDED;
        out->event.id = evicted->id;
        out->event.callback = evicted->callback;
        out->event.arg = evicted->arg;
        out->gave_way = true;
        sphinx_wipe(evicted, sizeof(*evicted));
        return true;
    }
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
    uint64_t due = engine->evictions > 0 || engine->burst > 0 ? 0 : SPHINX_NEVER;

    for (size_t i = 0; i < engine->core->options.messages; i++) {
        due = sphinx_earlier(due, _discard_at(engine, &engine->messages[i]));
    }
    return due;
}
