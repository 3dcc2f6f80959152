/* SPDX-License-Identifier: LGPL-2.1-only */

/* The recipient: delivers each message once, and uses each SURB once. */

#include <string.h>

#include "internal.h"

/* What a SURB needs while it waits, kept in the place of the payload that it will get */
typedef struct {
    uint8_t key[SPHINX_KEY_SIZE];
    uint8_t digest[SPHINX_DIGEST_SIZE];
    sphinx_id_t id;
} waiting_t;

static waiting_t *_waiting(const sphinx_continuous_t *engine, sphinx_cell_t *cell)
{
    return (waiting_t *)sphinx_payload_of(&engine->format, cell->packet);
}

static sphinx_cell_t *_find_waiting(const sphinx_continuous_t *engine, const sphinx_id_t *id)
{
    sphinx_cell_t *cell = sphinx_pool_first(engine, SPHINX_CELL_AWAITING);

    while (cell && !sphinx_equal(&_waiting(engine, cell)->id, id, sizeof(*id))) {
        cell = sphinx_pool_after(engine, cell);
    }
    return cell;
}

static void _wait(sphinx_continuous_t *engine, sphinx_cell_t *cell, const waiting_t *surb)
{
    sphinx_wipe(_waiting(engine, cell), engine->format.payload_size);
    *_waiting(engine, cell) = *surb;
    sphinx_pool_move(engine, cell, SPHINX_CELL_AWAITING, cell->at);
}

static void _use_surb(sphinx_continuous_t *engine, sphinx_cell_t *cell, const uint8_t *key,
                      const sphinx_payload_t *reply, sphinx_answer_status_t status)
{
    bool copy = reply->kind == SPHINX_KIND_DUPLICATE;

    sphinx_payload_write(&engine->format, reply, cell->packet);
    /* in the padding, which a sender that knows no status does not read */
    if (status != (copy ? SPHINX_ANSWER_LOST : SPHINX_ANSWER_COMPLETE)) {
        sphinx_payload_of(&engine->format, cell->packet)[SPHINX_PAYLOAD_EXTRA] = 1 + status;
    }
    if (sphinx_payload_encrypt(&engine->format, key, SPHINX_LABEL_REPLY, cell->packet)) {
        sphinx_pool_drop(engine, cell, SPHINX_DROP_crypto, NULL);
        return;
    }
    sphinx_pool_move(engine, cell, SPHINX_CELL_PROCESSED, cell->at);
}

/* A damaged payload must not show on the air, so the header travels on as if nothing were wrong. */
static void _send_noise(sphinx_continuous_t *engine, sphinx_cell_t *cell, const uint8_t *key)
{
    const sphinx_format_t *format = &engine->format;

    /* encrypting the noise takes the time that a reply would */
    if (sphinx_random(sphinx_payload_of(format, cell->packet), SPHINX_KEY_SIZE) ||
        sphinx_payload_encrypt(format, key, SPHINX_LABEL_REPLY, cell->packet)) {
        sphinx_pool_drop(engine, cell, SPHINX_DROP_crypto, NULL);
        return;
    }
    sphinx_pool_move(engine, cell, SPHINX_CELL_PROCESSED, cell->at);
}

/* Whoever has only learnt a message's id gets neither its answer nor an acknowledgement. */
static void _answer_copy(sphinx_continuous_t *engine, sphinx_cell_t *cell, const waiting_t *surb,
                         sphinx_output_t *out)
{
    sphinx_cell_t *first = _find_waiting(engine, &surb->id);
    const sphinx_answer_t *answer;
    int status = sphinx_deliveries_find(&engine->deliveries, &surb->id, surb->digest, &answer);

    if (first ? !sphinx_equal(_waiting(engine, first)->digest, surb->digest, SPHINX_DIGEST_SIZE)
              : status < 0) {
        sphinx_drop(engine->core, SPHINX_DROP_id_clash, out);
        _send_noise(engine, cell, surb->key);
        return;
    }
    engine->core->stats.copies++;
    if (first) {
        _wait(engine, cell, surb);
        return;
    }
    const sphinx_payload_t reply = {
        .id = surb->id,
        .kind = answer ? SPHINX_KIND_ANSWER : SPHINX_KIND_DUPLICATE,
        .length = answer ? answer->length : 0,
        .data = answer ? answer->data : NULL,
    };
    _use_surb(engine, cell, surb->key, &reply, (sphinx_answer_status_t)status);
}

void sphinx_server_deliver(sphinx_continuous_t *engine, uint64_t now, sphinx_cell_t *cell,
                           const uint8_t key[SPHINX_KEY_SIZE], sphinx_output_t *out)
{
    sphinx_core_t *core = engine->core;
    sphinx_payload_t payload;
    waiting_t surb;

    /* until each branch below moves it on, the cell has the end of the wait for an answer */
    sphinx_pool_move(engine, cell, SPHINX_CELL_RECEIVED, now + core->directory->params.answer_ms);
    if (!sphinx_payload_read(&engine->format, cell->packet, &payload)) {
        sphinx_drop(core, SPHINX_DROP_bad_payload, out);
        _send_noise(engine, cell, key);
        return;
    }
    memcpy(surb.key, key, SPHINX_KEY_SIZE);
    surb.id = payload.id;
    /* of a decoy too, which thus takes as long as a message */
    if (sphinx_digest(&payload.id, payload.data, payload.length, surb.digest)) {
        sphinx_pool_drop(engine, cell, SPHINX_DROP_crypto, out);
    }
    else if (payload.kind != SPHINX_KIND_MESSAGE) {
        if (payload.kind == SPHINX_KIND_DECOY) {
            core->stats.decoys_received++;
        }
        else {
            sphinx_drop(core, SPHINX_DROP_unknown_kind, out);
        }
        _use_surb(engine, cell, key, &(sphinx_payload_t){ .id = surb.id, .kind = SPHINX_KIND_ACK },
                  SPHINX_ANSWER_COMPLETE);
    }
    else if (!sphinx_deliveries_add(&engine->deliveries, &payload.id)) {
        _answer_copy(engine, cell, &surb, out);
    }
    else {
        core->stats.delivered++;
        out->event.kind = SPHINX_EVENT_RECEIVED;
        out->event.id = payload.id;
        out->event.length = payload.length;
        memcpy(out->event.data, payload.data, payload.length);
        _wait(engine, cell, &surb);
    }
    sphinx_wipe(&surb, sizeof(surb));
}

int sphinx_server_reply(sphinx_continuous_t *engine, const sphinx_id_t *id,
                        sphinx_answer_status_t status, const uint8_t *data, size_t length)
{
    sphinx_cell_t *cell = _find_waiting(engine, id);

    if (!cell) {
        return SPHINX_ERR_NO_REQUEST;
    }
    const sphinx_payload_t reply = {
        .id = *id,
        .kind = length ? SPHINX_KIND_ANSWER : SPHINX_KIND_ACK,
        .length = (uint8_t)length,
        .data = data,
    };
    sphinx_deliveries_answer(&engine->deliveries, id, _waiting(engine, cell)->digest, status, data,
                             length);
    for (; cell; cell = _find_waiting(engine, &reply.id)) {
        waiting_t surb = *_waiting(engine, cell);
        _use_surb(engine, cell, surb.key, &reply, status);
        sphinx_wipe(&surb, sizeof(surb));
    }
    return 0;
}

bool sphinx_server_step(sphinx_continuous_t *engine, uint64_t now)
{
    sphinx_cell_t *cell = sphinx_pool_first(engine, SPHINX_CELL_AWAITING);

    if (!cell || cell->at > now) {
        return false;
    }
    engine->core->stats.answers_missed++;
    sphinx_server_reply(engine, &_waiting(engine, cell)->id, SPHINX_ANSWER_LATE, NULL, 0);
    return true;
}

uint64_t sphinx_server_deadline(const sphinx_continuous_t *engine)
{
    const sphinx_cell_t *cell = sphinx_pool_first(engine, SPHINX_CELL_AWAITING);

    return cell ? cell->at : SPHINX_NEVER;
}
