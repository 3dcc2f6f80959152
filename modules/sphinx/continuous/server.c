/* SPDX-License-Identifier: LGPL-2.1-only */

/* The recipient: delivers each message once, and uses each SURB once. */

#include <string.h>

#include "internal.h"

/* What a SURB needs while it waits, kept in the place of the payload that it will get */
typedef struct {
    uint8_t key[SPHINX_KEY_SIZE];
    sphinx_id_t id;
} waiting_t;

static waiting_t *_waiting(const sphinx_engine_t *engine, sphinx_cell_t *cell)
{
    return (waiting_t *)sphinx_payload_of(&engine->format, cell->packet);
}

static bool _same(const sphinx_id_t *a, const sphinx_id_t *b)
{
    return sphinx_equal(a, b, sizeof(*a));
}

static sphinx_cell_t *_find_waiting(const sphinx_engine_t *engine, const sphinx_id_t *id)
{
    for (size_t i = 0; i < engine->memory.cell_count; i++) {
        sphinx_cell_t *cell = &engine->memory.cells[i];
        if (cell->state == SPHINX_CELL_AWAITING && _same(&_waiting(engine, cell)->id, id)) {
            return cell;
        }
    }
    return NULL;
}

static void _wait(const sphinx_engine_t *engine, sphinx_cell_t *cell, const uint8_t *key,
                  const sphinx_id_t *id, uint64_t until)
{
    waiting_t *waiting = _waiting(engine, cell);

    sphinx_wipe(waiting, engine->format.payload_size);
    memcpy(waiting->key, key, SPHINX_KEY_SIZE);
    waiting->id = *id;
    cell->state = SPHINX_CELL_AWAITING;
    cell->at = until;
}

static void _use_surb(sphinx_engine_t *engine, sphinx_cell_t *cell, const uint8_t *key,
                      const sphinx_payload_t *reply)
{
    sphinx_payload_write(&engine->format, reply, cell->packet);
    if (sphinx_payload_encrypt(&engine->format, key, SPHINX_LABEL_REPLY, cell->packet)) {
        sphinx_pool_drop(engine, cell, SPHINX_DROP_crypto, NULL);
        return;
    }
    sphinx_pool_mix(engine, cell);
}

/* A damaged payload must not show on the air, so the header travels on as if nothing were wrong. */
static void _send_noise(sphinx_engine_t *engine, sphinx_cell_t *cell, const uint8_t *key)
{
    const sphinx_format_t *format = &engine->format;

    /* encrypting the noise takes the time that a reply would */
    if (sphinx_random(sphinx_payload_of(format, cell->packet), SPHINX_KEY_SIZE) ||
        sphinx_payload_encrypt(format, key, SPHINX_LABEL_REPLY, cell->packet)) {
        sphinx_pool_drop(engine, cell, SPHINX_DROP_crypto, NULL);
        return;
    }
    sphinx_pool_mix(engine, cell);
}

/* stores the id unless it is known */
static bool _is_new(sphinx_engine_t *engine, const sphinx_id_t *id)
{
    sphinx_memory_t *memory = &engine->memory;
    bool known = false;

    for (size_t i = 0; i < engine->ids_stored; i++) {
        known |= _same(&memory->ids[i], id);
    }
    if (!known) {
        memory->ids[engine->id_next] = *id;
        engine->id_next = (engine->id_next + 1) % memory->id_count;
        engine->ids_stored += engine->ids_stored < memory->id_count;
    }
    return !known;
}

static void _answer_copy(sphinx_engine_t *engine, sphinx_cell_t *cell, const uint8_t *key,
                         const sphinx_id_t *id)
{
    const sphinx_cell_t *first = _find_waiting(engine, id);
    sphinx_payload_t reply = { .id = *id, .kind = SPHINX_KIND_DUPLICATE };

    engine->stats.copies++;
    if (first) {
        _wait(engine, cell, key, id, first->at);
        return;
    }
    for (size_t i = 0; i < engine->memory.answer_count; i++) {
        const sphinx_answer_t *answer = &engine->memory.answers[i];
        if (answer->length > 0 && _same(&answer->id, id)) {
            reply.kind = SPHINX_KIND_ANSWER;
            reply.length = answer->length;
            reply.data = answer->data;
        }
    }
    _use_surb(engine, cell, key, &reply);
}

void sphinx_server_deliver(sphinx_engine_t *engine, uint64_t now, sphinx_cell_t *cell,
                           const uint8_t key[SPHINX_KEY_SIZE], sphinx_output_t *out)
{
    sphinx_payload_t payload;

    if (!sphinx_payload_read(&engine->format, cell->packet, &payload)) {
        sphinx_drop(engine, SPHINX_DROP_bad_payload, out);
        _send_noise(engine, cell, key);
    }
    else if (payload.kind != SPHINX_KIND_MESSAGE) {
        if (payload.kind == SPHINX_KIND_DECOY) {
            engine->stats.decoys_received++;
        }
        else {
            sphinx_drop(engine, SPHINX_DROP_unknown_kind, out);
        }
        _use_surb(engine, cell, key,
                  &(sphinx_payload_t){ .id = payload.id, .kind = SPHINX_KIND_ACK });
    }
    else if (!_is_new(engine, &payload.id)) {
        _answer_copy(engine, cell, key, &payload.id);
    }
    else {
        engine->stats.delivered++;
        out->event.kind = SPHINX_EVENT_RECEIVED;
        out->event.id = payload.id;
        out->event.length = payload.length;
        memcpy(out->event.data, payload.data, payload.length);
        _wait(engine, cell, key, &payload.id, now + engine->directory->params.answer_ms);
    }
}

static void _cache(sphinx_engine_t *engine, const sphinx_payload_t *reply)
{
    sphinx_answer_t *answer = &engine->memory.answers[engine->answer_next];

    engine->answer_next = (engine->answer_next + 1) % engine->memory.answer_count;
    sphinx_wipe(answer, sizeof(*answer));
    answer->id = reply->id;
    answer->length = reply->length;
    memcpy(answer->data, reply->data, reply->length);
}

int sphinx_engine_reply(sphinx_engine_t *engine, const sphinx_id_t *id, const uint8_t *data,
                        size_t length)
{
    if (!engine->self) {
        return SPHINX_ERR_STOPPED;
    }
    if (length > engine->directory->params.data_size) {
        return SPHINX_ERR_TOO_LONG;
    }
    if (!SPHINX_BUILT_SERVER || !_find_waiting(engine, id)) {
        return SPHINX_ERR_NO_REQUEST;
    }

    const sphinx_payload_t reply = {
        .id = *id,
        .kind = length ? SPHINX_KIND_ANSWER : SPHINX_KIND_ACK,
        .length = (uint8_t)length,
        .data = data,
    };
    if (length > 0) {
        _cache(engine, &reply);
    }
    for (sphinx_cell_t *cell; (cell = _find_waiting(engine, &reply.id));) {
        waiting_t waiting = *_waiting(engine, cell);
        _use_surb(engine, cell, waiting.key, &reply);
        sphinx_wipe(&waiting, sizeof(waiting));
    }
    return 0;
}

bool sphinx_server_step(sphinx_engine_t *engine, uint64_t now)
{
    sphinx_cell_t *cell = sphinx_pool_first(engine, SPHINX_CELL_AWAITING);

    if (!cell || cell->at > now) {
        return false;
    }
    engine->stats.answers_missed++;
    sphinx_engine_reply(engine, &_waiting(engine, cell)->id, NULL, 0);
    return true;
}

uint64_t sphinx_server_deadline(const sphinx_engine_t *engine)
{
    const sphinx_cell_t *cell = sphinx_pool_first(engine, SPHINX_CELL_AWAITING);

    return cell ? cell->at : SPHINX_NEVER;
}
