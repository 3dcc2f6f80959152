/* SPDX-License-Identifier: LGPL-2.1-only */

/* The table of functions, and the timers: a round's close and its deadline, the server's wait for
 * answers, the note in the history, and the audit that reports a round in which nothing came. While
 * no round is in hand, a mix also makes its members' keys. */

#include <string.h>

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

/* The server's ids must outlast the longest repeat, which is when the rings have been overwritten.
 */
static void _follow(void *state, uint64_t now)
{
    sphinx_hop_t *hop = state;
    size_t members = pki_count(hop->core->directory, PKI_ROLE_CLIENT);

    (void)now;
    hop->room = members > hop->room ? members : hop->room;
    hop->ids.least = hop->core->options.ids + hop->room * SPHINX_IDS_A_MEMBER;
    hop->has_roster = false;
}

static void *_create(sphinx_core_t *core)
{
    bool ok = true;
    sphinx_hop_t *hop = sphinx_allocate(core, sizeof(*hop), &ok);

    if (hop) {
        hop->core = core;
        hop->ids.core = core;
        _follow(hop, 0);
    }
    return hop;
}

static void _destroy(void *state)
{
    sphinx_hop_t *hop = state;

    sphinx_roster_clear(&hop->roster);
    sphinx_ids_clear(&hop->ids);
}

/* The audit is in the middle of the next round, when no deadline is near. */
static void _plan(sphinx_hop_t *hop, uint64_t now)
{
    uint32_t round_s = hop->core->directory->params.round_s;
    uint64_t time = sphinx_time(hop->core, now);
    uint64_t round_ms = 1000ULL * round_s;
    uint64_t left_ms = round_ms - time % round_ms;

    hop->note_at = left_ms > NOTE_AHEAD_MS ? now + left_ms - NOTE_AHEAD_MS : SPHINX_NEVER;
    hop->audit_at = now + left_ms + round_ms / 2;
    hop->audited = sphinx_round_of(time, round_s);
    hop->reported = false;
    hop->refusal = SPHINX_OUTCOME_NO_REQUEST;
}

static void _start(void *state, uint64_t now)
{
    sphinx_hop_t *hop = state;

    /* It takes no batch that was due before now, so what it may have forgotten does no harm. */
    hop->core->history_lost = false;
    hop->started = now;
    hop->noted = (sphinx_span_t){ 0 };
    hop->stats.last_round = 0;
    _follow(hop, now);
    _plan(hop, now);
}

/* The marks stay for the history, and the keys go, as the node's own may change. */
static void _stop(void *state)
{
    sphinx_hop_t *hop = state;

    sphinx_serve_abandon(hop);
    sphinx_job_clear(&hop->job);
    hop->roster.derived = 0;
    for (size_t i = 0; i < hop->roster.count; i++) {
        sphinx_member_t *member = &hop->roster.members[i];

        sphinx_wipe(member->key, sizeof(member->key));
        member->derived = member->has_key = false;
    }
}

static void _input(void *state, uint64_t now, const pki_endpoint_t *from, const uint8_t *datagram,
                   size_t length, sphinx_output_t *out)
{
    (void)now;
    (void)from;
    (void)datagram;
    (void)length;
    sphinx_drop(((sphinx_hop_t *)state)->core, SPHINX_DROP_wrong_role, out);
}

static uint64_t _job_deadline(const sphinx_hop_t *hop)
{
    const sphinx_job_t *job = &hop->job;
    bool is_mix = hop->core->self->roles & PKI_ROLE_MIX;

    switch (job->phase) {
    case SPHINX_JOB_IDLE:
        return is_mix && (!hop->has_roster || hop->roster.derived < hop->roster.count)
                   ? 0
                   : SPHINX_NEVER;
    case SPHINX_JOB_RESPONDING:
        return SPHINX_NEVER;
    case SPHINX_JOB_COLLECTING:
        return job->close_at;
    case SPHINX_JOB_SERVING:
        return sphinx_serve_deadline(job);
    default:
        return job->deadline;
    }
}

static uint64_t _deadline(const void *state)
{
    const sphinx_hop_t *hop = state;

    return hop->core->self
               ? sphinx_earlier(_job_deadline(hop), sphinx_earlier(hop->note_at, hop->audit_at))
               : SPHINX_NEVER;
}

/* Only right after a used round, so that a clock that is ahead spoils none by itself. A late step
 * would find the next round, which a restart must be free to take. */
static void _note_ahead(sphinx_hop_t *hop, uint64_t now)
{
    uint32_t round_s = hop->core->directory->params.round_s;
    uint32_t start = sphinx_round_of(sphinx_time(hop->core, now), round_s);

    if (now < hop->note_at + NOTE_AHEAD_MS &&
        sphinx_used_has(&hop->used, (sphinx_span_t){ start - 1, start })) {
        sphinx_hop_note(hop, (sphinx_span_t){ start, start + round_s });
    }
    hop->note_at = SPHINX_NEVER;
}

static void _audit(sphinx_hop_t *hop, uint64_t now)
{
    const sphinx_report_t report = {
        .round = hop->audited,
        .fate = { hop->refusal, (uint8_t)sphinx_hop_place(hop->core) },
    };

    if (!hop->reported) {
        sphinx_reports_add(&hop->reports, hop->core, &report);
    }
    _plan(hop, now);
}

static void _step(void *state, uint64_t now, sphinx_output_t *out)
{
    sphinx_hop_t *hop = state;

    if (hop->note_at <= now) {
        _note_ahead(hop, now);
    }
    else if (_job_deadline(hop) > now) {
        _audit(hop, now);
    }
    else if (hop->job.phase == SPHINX_JOB_IDLE) {
        hop->has_roster = true; /* without memory, the next request tries again */
        sphinx_roster_update(&hop->roster, hop->core);
        sphinx_roster_prepare(&hop->roster, hop->core);
    }
    else if (hop->job.phase == SPHINX_JOB_COLLECTING) {
        sphinx_hop_close(hop);
    }
    else if (hop->job.phase == SPHINX_JOB_SERVING) {
        sphinx_serve_step(hop, now, out);
    }
    else {
        sphinx_hop_give_up(hop);
    }
}

static void _status(const void *state, uint64_t now, sphinx_status_t *status)
{
    (void)now;
    status->held = ((const sphinx_hop_t *)state)->job.count;
}

static void _import_fact(void *state, const sphinx_fact_t *fact)
{
    sphinx_hop_t *hop = state;
    sphinx_id_t id;

    sphinx_used_import(&hop->used, fact);
    sphinx_marks_import(hop, fact);
    memcpy(&id, fact->value, sizeof(id));
    if (fact->kind == SPHINX_FACT_DELIVERED && !sphinx_ids_find(&hop->ids, &id)) {
        sphinx_ids_add(&hop->ids, &id);
    }
}

static void _export_history(const void *state)
{
    const sphinx_hop_t *hop = state;

    sphinx_ids_export(&hop->ids);
    sphinx_marks_export(hop);
    for (size_t i = 0; i < hop->used.count; i++) {
        sphinx_used_remember(hop->core, hop->used.spans[i]);
    }
    sphinx_used_remember(hop->core, hop->noted);
}

const sphinx_engine_t sphinx_hop_engine = {
    .serves = _serves,
    .check = _check,
    .create = _create,
    .destroy = _destroy,
    .start = _start,
    .follow = _follow,
    .stop = _stop,
    .input = _input,
    .step = _step,
    .deadline = _deadline,
    .reply = sphinx_serve_reply,
    .status = _status,
    .import_fact = _import_fact,
    .export_history = _export_history,
};
