/* SPDX-License-Identifier: LGPL-2.1-only */

/* The server's batch: each message is delivered once, and each packet gets one reply. */

#include <string.h>

#include "internal.h"

#define ENTRIES_A_STEP 256

static bool _payload(const sphinx_batch_t *batch, size_t index, sphinx_payload_t *payload)
{
    return sphinx_round_payload(&batch->round, sphinx_row(batch->rows, index)->bytes, payload);
}

static void _seal(sphinx_turn_t *turn, sphinx_entry_t *entry, sphinx_answer_status_t status,
                  const uint8_t *data, size_t length)
{
    static const uint8_t on_wire[] = {
        [SPHINX_ANSWER_COMPLETE] = SPHINX_REPLY_NONE,
        [SPHINX_ANSWER_LOST] = SPHINX_REPLY_LOST,
        [SPHINX_ANSWER_FAILED] = SPHINX_REPLY_FAILED,
        [SPHINX_ANSWER_LATE] = SPHINX_REPLY_LATE,
    };
    const sphinx_reply_t content = { length ? SPHINX_REPLY_ANSWERED : on_wire[status],
                                     (uint8_t)length, data };
    size_t size = sphinx_round_reply_size(&turn->round);
    uint8_t reply[SPHINX_ROUND_REPLY_MAX];

    if (sphinx_round_reply_seal(&turn->round, entry->opened.key, &content, reply) == 0) {
        memcpy(turn->replies + SPHINX_WIRED_HEADER_SIZE + entry->position * size, reply, size);
    }
    sphinx_wipe(reply, size);
    entry->fate = SPHINX_FATE_GOOD;
}

static void _answer_copy(sphinx_cascade_t *hop, sphinx_entry_t *entry,
                         const sphinx_payload_t *payload)
{
    uint8_t digest[SPHINX_DIGEST_SIZE];
    const sphinx_answer_t *answer;
    int status = sphinx_digest(&payload->id, payload->data, payload->length, digest);

    if (status == 0) {
        status = sphinx_deliveries_find(&hop->deliveries, &payload->id, digest, &answer);
    }
    if (status < 0) {
        sphinx_drop(hop->core, SPHINX_DROP_id_clash, NULL);
        return;
    }
    hop->core->stats.copies++;
    _seal(&hop->turn, entry, (sphinx_answer_status_t)status, answer ? answer->data : NULL,
          answer ? answer->length : 0);
}

/* The replay tags have done their work, so the table now finds a waiting message by its id. */
static uint32_t *_find(const sphinx_batch_t *batch, const sphinx_id_t *id,
                       uint8_t tag[SPHINX_ROUND_TAG_SIZE])
{
    memset(tag, 0, SPHINX_ROUND_TAG_SIZE);
    memcpy(tag, id->bytes, SPHINX_ID_SIZE);
    return sphinx_batch_find(batch, tag);
}

static void _serve(sphinx_cascade_t *hop, uint64_t now, size_t index, sphinx_output_t *out)
{
    sphinx_turn_t *turn = &hop->turn;
    sphinx_entry_t *entry = &turn->batch->entries[index];
    sphinx_payload_t payload;
    uint32_t *cell;

    if (!_payload(turn->batch, index, &payload)) {
        sphinx_drop(hop->core, SPHINX_DROP_bad_payload, NULL);
    }
    else if (payload.kind != SPHINX_KIND_MESSAGE) {
        if (payload.kind == SPHINX_KIND_DECOY) {
            hop->core->stats.decoys_received++;
        }
        else {
            sphinx_drop(hop->core, SPHINX_DROP_unknown_kind, NULL);
        }
        _seal(turn, entry, SPHINX_ANSWER_COMPLETE, NULL, 0);
    }
    else if (*(cell = _find(turn->batch, &payload.id, entry->opened.tag))) {
        /* no sensor puts one message into a round twice */
        sphinx_drop(hop->core, SPHINX_DROP_id_clash, NULL);
    }
    else if (!sphinx_deliveries_add(&hop->deliveries, &payload.id)) {
        _answer_copy(hop, entry, &payload);
    }
    else {
        *cell = (uint32_t)index + 1;
        entry->fate = SPHINX_FATE_WAITING;
        turn->waiting++;
        turn->answers_due = now + turn->params.answer_ms;
        hop->core->stats.delivered++;
        out->event.kind = SPHINX_EVENT_RECEIVED;
        out->event.id = payload.id;
        out->event.length = payload.length;
        memcpy(out->event.data, payload.data, payload.length);
    }
}

static void _answer(sphinx_cascade_t *hop, size_t index, sphinx_answer_status_t status,
                    const uint8_t *data, size_t length)
{
    uint8_t digest[SPHINX_DIGEST_SIZE];
    sphinx_payload_t payload;

    if (_payload(hop->turn.batch, index, &payload) &&
        sphinx_digest(&payload.id, payload.data, payload.length, digest) == 0) {
        sphinx_deliveries_answer(&hop->deliveries, &payload.id, digest, status, data, length);
    }
    _seal(&hop->turn, &hop->turn.batch->entries[index], status, data, length);
    hop->turn.waiting--;
}

const sphinx_entry_t *sphinx_serve_find(const sphinx_turn_t *turn, const sphinx_id_t *id)
{
    uint8_t tag[SPHINX_ROUND_TAG_SIZE];
    uint32_t found = turn->phase == SPHINX_PHASE_SERVING ? *_find(turn->batch, id, tag) : 0;

    return found ? &turn->batch->entries[found - 1] : NULL;
}

int sphinx_serve_reply(sphinx_cascade_t *hop, const sphinx_id_t *id, sphinx_answer_status_t status,
                       const uint8_t *data, size_t length)
{
    const sphinx_turn_t *turn = &hop->turn;
    const sphinx_entry_t *entry = sphinx_serve_find(turn, id);

    if (!entry || entry->fate != SPHINX_FATE_WAITING) {
        return SPHINX_ERR_NO_REQUEST;
    }
    if (length > turn->round.data_size) {
        return SPHINX_ERR_TOO_LONG;
    }
    _answer(hop, (size_t)(entry - turn->batch->entries), status, data, length);
    return 0;
}

uint64_t sphinx_serve_deadline(const sphinx_turn_t *turn)
{
    return turn->served < turn->batch->count || turn->waiting == 0
               ? 0
               : sphinx_earlier(turn->answers_due, turn->deadline);
}

void sphinx_serve_step(sphinx_cascade_t *hop, uint64_t now, sphinx_output_t *out)
{
    sphinx_turn_t *turn = &hop->turn;
    const sphinx_batch_t *batch = turn->batch;

    if (turn->served < batch->count && now < turn->deadline) {
        for (size_t n = 0; n < ENTRIES_A_STEP && turn->served < batch->count && !out->event.kind;
             n++, turn->served++) {
            if (batch->entries[turn->served].fate == SPHINX_FATE_GOOD) {
                _serve(hop, now, turn->served, out);
            }
        }
        return;
    }
    /* What the time did not reach is neither delivered nor acknowledged. */
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->entries[i].fate == SPHINX_FATE_WAITING) {
            hop->core->stats.answers_missed++;
            _answer(hop, i, SPHINX_ANSWER_LATE, NULL, 0);
        }
        else if (i >= turn->served && batch->entries[i].fate == SPHINX_FATE_GOOD) {
            hop->stats.drop_unopened++;
        }
    }
    hop->core->stats.rounds++;
    hop->round_done = true;
    sphinx_turn_finish(hop);
}
