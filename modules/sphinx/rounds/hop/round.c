/* SPDX-License-Identifier: LGPL-2.1-only */

/* A round from its close to its responses. Each phase is entered once, so there is one batch each
 * way: two sets of replies under the same keys would show the permutation. */

#include <stdlib.h>

#include "internal.h"

static void _write_header(uint8_t *out, sphinx_wired_kind_t kind, uint32_t round, size_t count)
{
    out[0] = SPHINX_WIRED_VERSION;
    out[1] = (uint8_t)kind;
    sphinx_put(out + 2, round, 4);
    sphinx_put(out + 6, count, 4);
}

const char *sphinx_turn_read_header(sphinx_wired_kind_t kind, const uint8_t *data, size_t length,
                                    uint32_t *round, size_t *count)
{
    if (length < SPHINX_WIRED_HEADER_SIZE || data[0] != SPHINX_WIRED_VERSION || data[1] != kind) {
        return "the batch has an unknown format";
    }
    *round = (uint32_t)sphinx_get(data + 2, 4);
    *count = (size_t)sphinx_get(data + 6, 4);
    return NULL;
}

static bool _make_noise(sphinx_turn_t *turn)
{
    size_t size = SPHINX_WIRED_HEADER_SIZE + turn->count * sphinx_round_reply_size(&turn->round);

    if (!turn->replies && (turn->replies = malloc(size)) && sphinx_random(turn->replies, size)) {
        free(turn->replies);
        turn->replies = NULL;
    }
    return turn->replies;
}

static void _drop_batch(sphinx_turn_t *turn)
{
    /* one that the host has is destroyed when it comes back */
    if (turn->phase != SPHINX_PHASE_OPENING) {
        sphinx_batch_destroy(turn->batch);
    }
    free(turn->request);
    turn->batch = NULL;
    turn->request = NULL;
}

void sphinx_turn_clear(sphinx_turn_t *turn)
{
    _drop_batch(turn);
    free(turn->callers);
    free(turn->replies);
    *turn = (sphinx_turn_t){ 0 };
}

void sphinx_turn_finish(sphinx_cascade_t *hop)
{
    _drop_batch(&hop->turn);
    _make_noise(&hop->turn);
    hop->turn.phase = SPHINX_PHASE_RESPONDING;
}

void sphinx_turn_note(sphinx_cascade_t *hop, sphinx_span_t round)
{
    if (round.from != hop->noted.from || round.until != hop->noted.until) {
        hop->noted = round;
        sphinx_used_remember(hop->core, round);
    }
}

void sphinx_turn_close(sphinx_cascade_t *hop)
{
    sphinx_turn_t *turn = &hop->turn;
    const sphinx_span_t span = { turn->round.start, turn->round.start + turn->params.round_s };
    size_t gateways = pki_count(hop->core->directory, PKI_ROLE_GATEWAY);

    sphinx_used_add(&hop->used, span);
    sphinx_turn_note(hop, span);
    if (turn->place == 0 && gateways > turn->caller_count) {
        hop->stats.gateways_late += (uint32_t)(gateways - turn->caller_count);
    }
    turn->phase = SPHINX_PHASE_CLOSED;
}

static void _count(sphinx_cascade_t *hop)
{
    const sphinx_batch_t *batch = hop->turn.batch;
    uint32_t *dropped = hop->core->stats.dropped;
    uint32_t fates[SPHINX_FATE_GOOD + 1] = { 0 };

    for (size_t i = 0; i < batch->count; i++) {
        fates[batch->entries[i].fate]++;
    }
    dropped[SPHINX_DROP_bad_alpha] += fates[SPHINX_FATE_BAD_ALPHA];
    dropped[SPHINX_DROP_bad_mac] += fates[SPHINX_FATE_BAD_MAC];
    dropped[SPHINX_DROP_replay] += fates[SPHINX_FATE_COPY];
    hop->stats.drop_unopened += fates[SPHINX_FATE_UNOPENED];
    hop->stats.drop_withheld += fates[SPHINX_FATE_WITHHELD];
    hop->stats.last_round = batch->round.start;
    hop->stats.batch_in = (uint32_t)hop->turn.count;
    hop->stats.batch_out = fates[SPHINX_FATE_GOOD];
}

void sphinx_turn_commit(sphinx_cascade_t *hop, uint64_t now)
{
    sphinx_turn_t *turn = &hop->turn;
    sphinx_batch_t *batch = turn->batch;

    turn->phase = turn->successor ? SPHINX_PHASE_SHUFFLED : SPHINX_PHASE_SERVING;
    sphinx_batch_sift(batch);
    if (turn->place == 0) {
        sphinx_members_admit(hop);
    }
    _count(hop);
    /* Late, the host may have opened only a part, and the predecessor would know which. */
    if (now >= turn->deadline ||
        !(turn->successor ? (turn->request = sphinx_batch_shuffle(batch)) != NULL
                          : _make_noise(turn))) {
        sphinx_turn_finish(hop);
    }
}

size_t sphinx_turn_response_max(const sphinx_turn_t *turn)
{
    return turn->phase != SPHINX_PHASE_AWAITING
               ? 0
               : SPHINX_WIRED_HEADER_SIZE +
                     turn->batch->passed * sphinx_round_reply_size(&turn->round);
}

static const char *_check_response(const sphinx_turn_t *turn, uint64_t now, const uint8_t *data,
                                   size_t length)
{
    uint32_t round;
    size_t count;
    const char *fault =
        sphinx_turn_read_header(SPHINX_WIRED_RESPONSE, data, length, &round, &count);

    if (fault) {
        return fault;
    }
    if (round != turn->round.start || now >= turn->deadline) {
        return "the replies are late, or of another round";
    }
    return count == turn->batch->passed && length == sphinx_turn_response_max(turn)
               ? NULL
               : "the replies are not as many as the packets";
}

const char *sphinx_turn_response(sphinx_cascade_t *hop, uint64_t now, unsigned peer,
                                 const uint8_t *data, size_t length)
{
    sphinx_turn_t *turn = &hop->turn;

    if (turn->phase != SPHINX_PHASE_AWAITING || peer != turn->successor) {
        return length ? "no replies are awaited from that node" : NULL;
    }
    const char *fault = length ? _check_response(turn, now, data, length) : NULL;
    if (length && !fault && _make_noise(turn) &&
        sphinx_batch_return(turn->batch, data + SPHINX_WIRED_HEADER_SIZE,
                            turn->replies + SPHINX_WIRED_HEADER_SIZE)) {
        hop->core->stats.rounds++;
        hop->round_done = true;
    }
    sphinx_turn_finish(hop);
    return fault;
}

/* Each header takes the place of bytes that have gone out before. Without replies there is no
 * message, and the predecessor makes the noise. */
static void _respond(sphinx_turn_t *turn, sphinx_wired_output_t *out)
{
    const sphinx_caller_t *caller = &turn->callers[turn->responded++];
    size_t size = sphinx_round_reply_size(&turn->round);

    out->kind = SPHINX_WIRED_RESPONSE;
    out->peer = caller->id;
    if (turn->replies) {
        uint8_t *message = turn->replies + turn->returned * size;
        _write_header(message, SPHINX_WIRED_RESPONSE, turn->round.start, caller->count);
        out->data = message;
        out->length = SPHINX_WIRED_HEADER_SIZE + caller->count * size;
    }
    turn->returned += caller->count;
}

bool sphinx_turn_output(sphinx_cascade_t *hop, sphinx_wired_output_t *out)
{
    sphinx_turn_t *turn = &hop->turn;

    *out = (sphinx_wired_output_t){ .deadline = turn->deadline };
    switch (turn->phase) {
    case SPHINX_PHASE_CLOSED:
        turn->phase = SPHINX_PHASE_OPENING;
        out->kind = SPHINX_WIRED_OPEN;
        out->batch = turn->batch;
        out->length = turn->batch->count;
        out->period = turn->round.start / turn->params.key_period_s;
        return true;
    case SPHINX_PHASE_SHUFFLED:
        turn->phase = SPHINX_PHASE_AWAITING;
        _write_header(turn->request, SPHINX_WIRED_REQUEST, turn->round.start, turn->batch->passed);
        hop->core->stats.forwarded += (uint32_t)turn->batch->passed;
        out->kind = SPHINX_WIRED_REQUEST;
        out->peer = turn->successor;
        out->data = turn->request;
        out->length = SPHINX_WIRED_HEADER_SIZE +
                      turn->batch->passed * sphinx_round_packet_size(&turn->round, turn->place + 1);
        return true;
    case SPHINX_PHASE_AWAITING:
        free(turn->request);
        turn->request = NULL;
        return false;
    case SPHINX_PHASE_RESPONDING:
        if (turn->responded < turn->caller_count) {
            _respond(turn, out);
            return true;
        }
        sphinx_turn_clear(turn);
        return false;
    default:
        return false;
    }
}
