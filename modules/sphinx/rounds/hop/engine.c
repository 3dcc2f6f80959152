/* SPDX-License-Identifier: LGPL-2.1-only */

/* The table of functions, and the timers: a round's close and its deadline, the server's wait for
 * answers, the note in the history, and the audit that counts a round in which nothing came. */

#include "internal.h"

/* All hops sync a round to their disks just before it ends, and not one after the other in its
 * mixing time. It is too short for a node to restart in, which would lose the round. */
#define NOTE_AHEAD_MS 200

static bool _serves(const pki_directory_t *dir, const pki_node_t *self)
{
    return pki_is_rounds(dir) && (self->roles & (PKI_ROLE_MIX | PKI_ROLE_SERVER));
}

static int _check(const pki_directory_t *dir, const pki_node_t *self)
{
    if (!sphinx_round_fits(&dir->params)) {
        return SPHINX_ERR_GEOMETRY;
    }
    for (unsigned place = 0; place <= dir->params.max_mixes; place++) {
        if (dir->routes.cascade[place] == self->id) {
            return 0;
        }
    }
    return SPHINX_ERR_BAD_DIRECTORY;
}

static void *_create(sphinx_core_t *core)
{
    bool ok = true;
    sphinx_cascade_t *hop = sphinx_allocate(core, sizeof(*hop), &ok);

    if (hop) {
        hop->core = core;
        sphinx_deliveries_init(&hop->deliveries, core, &ok);
    }
    return ok ? hop : NULL;
}

/* The audit is in the middle of the next round, when no deadline is near. */
static void _plan(sphinx_cascade_t *hop, uint64_t now)
{
    uint64_t round_ms = 1000ULL * hop->core->directory->params.round_s;
    uint64_t left_ms = round_ms - sphinx_time(hop->core, now) % round_ms;

    hop->note_at = left_ms > NOTE_AHEAD_MS ? now + left_ms - NOTE_AHEAD_MS : SPHINX_NEVER;
    hop->audit_at = now + left_ms + round_ms / 2;
    hop->round_done = false;
}

static void _follow(void *state, uint64_t now)
{
    sphinx_cascade_t *hop = state;

    (void)now;
    if (hop->core->directory->count > hop->room) {
        hop->room = hop->core->directory->count;
    }
}

static void _start(void *state, uint64_t now)
{
    sphinx_cascade_t *hop = state;

    /* It takes no batch that was due before now, so what it may have forgotten does no harm. */
    hop->core->history_lost = false;
    hop->started = now;
    hop->noted = (sphinx_span_t){ 0 };
    hop->room = hop->core->directory->count;
    hop->stats.last_round = 0;
    _plan(hop, now);
}

static void _stop(void *state)
{
    sphinx_cascade_t *hop = state;

    sphinx_turn_clear(&hop->turn);
    sphinx_members_forget(hop);
}

static void _input(void *state, uint64_t now, const pki_endpoint_t *from, const uint8_t *datagram,
                   size_t length, sphinx_output_t *out)
{
    (void)now;
    (void)from;
    (void)datagram;
    (void)length;
    sphinx_drop(((sphinx_cascade_t *)state)->core, SPHINX_DROP_wrong_role, out);
}

static uint64_t _turn_deadline(const sphinx_turn_t *turn)
{
    switch (turn->phase) {
    case SPHINX_PHASE_IDLE:
    case SPHINX_PHASE_RESPONDING:
        return SPHINX_NEVER;
    case SPHINX_PHASE_COLLECTING:
        return turn->close_at;
    case SPHINX_PHASE_SERVING:
        return sphinx_serve_deadline(turn);
    default:
        return turn->deadline;
    }
}

static uint64_t _deadline(const void *state)
{
    const sphinx_cascade_t *hop = state;

    return hop->core->self ? sphinx_earlier(_turn_deadline(&hop->turn),
                                            sphinx_earlier(hop->note_at, hop->audit_at))
                           : SPHINX_NEVER;
}

static void _step(void *state, uint64_t now, sphinx_output_t *out)
{
    sphinx_cascade_t *hop = state;

    if (hop->note_at <= now) {
        uint32_t round_s = hop->core->directory->params.round_s;
        uint32_t start = sphinx_round_of(sphinx_time(hop->core, now), round_s);

        /* Only right after a used round, so that a clock that is ahead spoils none by itself. A
         * late step would find the next round, which a restart must be free to take. */
        if (now < hop->note_at + NOTE_AHEAD_MS &&
            sphinx_used_has(&hop->used, (sphinx_span_t){ start - 1, start })) {
            sphinx_turn_note(hop, (sphinx_span_t){ start, start + round_s });
        }
        hop->note_at = SPHINX_NEVER;
    }
    else if (_turn_deadline(&hop->turn) > now) {
        hop->core->stats.rounds_missed += !hop->round_done;
        _plan(hop, now);
    }
    else if (hop->turn.phase == SPHINX_PHASE_COLLECTING) {
        sphinx_turn_close(hop);
    }
    else if (hop->turn.phase == SPHINX_PHASE_SERVING) {
        sphinx_serve_step(hop, now, out);
    }
    else {
        sphinx_turn_finish(hop);
    }
}

static int _reply(void *state, const sphinx_id_t *id, sphinx_answer_status_t status,
                  const uint8_t *data, size_t length)
{
    return sphinx_serve_reply(state, id, status, data, length);
}

static void _status(const void *state, uint64_t now, sphinx_status_t *status)
{
    (void)now;
    status->held = ((const sphinx_cascade_t *)state)->turn.count;
}

static void _import_fact(void *state, const sphinx_fact_t *fact)
{
    sphinx_cascade_t *hop = state;

    sphinx_used_import(&hop->used, fact);
    sphinx_deliveries_import(&hop->deliveries, fact);
}

static void _export_history(const void *state)
{
    const sphinx_cascade_t *hop = state;

    sphinx_deliveries_export(&hop->deliveries);
    for (size_t i = 0; i < hop->used.count; i++) {
        sphinx_used_remember(hop->core, hop->used.spans[i]);
    }
    sphinx_used_remember(hop->core, hop->noted);
}

const sphinx_engine_t sphinx_cascade_engine = {
    .serves = _serves,
    .check = _check,
    .create = _create,
    .start = _start,
    .follow = _follow,
    .stop = _stop,
    .input = _input,
    .step = _step,
    .deadline = _deadline,
    .reply = _reply,
    .status = _status,
    .import_fact = _import_fact,
    .export_history = _export_history,
};
