/* SPDX-License-Identifier: LGPL-2.1-only */

/* A round from its close to the request for the successor. Each phase is entered once, so a mix has
 * one try a round, and gives one output: two would show a packet that is in both. */

#include <stdlib.h>

#include "internal.h"

void sphinx_job_clear(sphinx_job_t *job)
{
    sphinx_job_drop_batch(job);
    free(job->callers);
    free(job->message);
    free(job->tickets);
    sphinx_erase(job->replies, job->count * sphinx_round_reply_size(&job->round));
    free(job->serving.awaited);
    sphinx_wipe(job, sizeof(*job));
}

void sphinx_hop_note(sphinx_hop_t *hop, sphinx_span_t round)
{
    if (round.from != hop->noted.from || round.until != hop->noted.until) {
        hop->noted = round;
        sphinx_used_remember(hop->core, round);
    }
}

void sphinx_hop_close(sphinx_hop_t *hop)
{
    sphinx_job_t *job = &hop->job;
    const sphinx_span_t span = { job->round.start, job->round.start + job->params.round_s };
    size_t gateways = pki_count(hop->core->directory, PKI_ROLE_GATEWAY);

    sphinx_used_add(&hop->used, span);
    sphinx_hop_note(hop, span);
    if (job->place == 0 && gateways > job->caller_count) {
        hop->stats.gateways_late += (uint32_t)(gateways - job->caller_count);
    }
    if (job->place == 0) {
        sphinx_load_shed(hop);
    }
    job->phase = SPHINX_JOB_CLOSED;
}

/* A batch that is opened in part is void, as the predecessor would know which part. */
static void _check_opening(sphinx_job_t *job, uint64_t now)
{
    uint32_t counts[SPHINX_PACKET_STATES];
    bool had_key = sphinx_batch_drop_key(job->batch);

    sphinx_batch_tally(job->batch, counts);
    if (!had_key) {
        sphinx_job_void(job, SPHINX_OUTCOME_NO_KEY, job->place);
    }
    if (counts[SPHINX_PACKET_UNOPENED] > 0 || now >= job->deadline) {
        sphinx_job_void(job, SPHINX_OUTCOME_TOO_LATE, job->place);
    }
}

static void _count(sphinx_hop_t *hop)
{
    sphinx_job_t *job = &hop->job;
    uint32_t *dropped = hop->core->stats.dropped;
    uint32_t counts[SPHINX_PACKET_STATES];

    sphinx_batch_tally(job->batch, counts);
    dropped[SPHINX_DROP_bad_alpha] += counts[SPHINX_PACKET_BAD_ALPHA];
    dropped[SPHINX_DROP_bad_mac] += counts[SPHINX_PACKET_BAD_MAC];
    dropped[SPHINX_DROP_replay] += counts[SPHINX_PACKET_COPY];
    hop->stats.drop_unopened += counts[SPHINX_PACKET_UNOPENED];
    hop->stats.drop_withheld += counts[SPHINX_PACKET_WITHHELD];
    hop->stats.last_round = job->round.start;
    hop->stats.batch_in = (uint32_t)job->count;
    hop->stats.batch_out = job->report.packets_out = counts[SPHINX_PACKET_GOOD];
}

static void _write_groups(sphinx_hop_t *hop, uint8_t *at, size_t rows)
{
    const sphinx_job_t *job = &hop->job;
    const bool is_void = sphinx_job_is_void(job);

    for (size_t i = 0; i < rows; i++, at += SPHINX_GROUP_ROW_SIZE) {
        at[0] = hop->roster.groups[i].admitted && !is_void;
        sphinx_mark_write(hop->roster.groups[i].mark, at + 1);
    }
    /* The sums of a void batch would still hold this mix's masks, or show them. */
    for (unsigned later = job->place + 1; later < job->round.mixes;
         later++, at += SPHINX_SUM_SIZE) {
        sphinx_put(at, is_void ? 0 : job->sums[later - 1], SPHINX_SUM_SIZE);
    }
}

static bool _make_request(sphinx_hop_t *hop)
{
    sphinx_job_t *job = &hop->job;
    const size_t sums = job->round.mixes - job->place - 1U;
    const sphinx_header_t header = {
        .kind = SPHINX_WIRED_REQUEST,
        .round = job->round.start,
        .serial = hop->roster.serial,
        .fate = job->report.fate,
        .rows = sums && job->has_marks ? hop->roster.group_count : 0,
        .count = job->report.packets_out,
    };
    const size_t head =
        SPHINX_WIRED_HEADER_SIZE + header.rows * SPHINX_GROUP_ROW_SIZE + sums * SPHINX_SUM_SIZE;

    job->message_length = head + header.count * sphinx_round_packet_size(&job->round);
    if (!(job->message = malloc(job->message_length))) {
        return false;
    }
    sphinx_count_unmask(job);
    sphinx_header_write(&header, job->message);
    _write_groups(hop, job->message + SPHINX_WIRED_HEADER_SIZE, header.rows);
    return sphinx_batch_shuffle(job->batch, job->message + head);
}

void sphinx_hop_commit(sphinx_hop_t *hop, uint64_t now)
{
    sphinx_job_t *job = &hop->job;

    job->phase = job->successor ? SPHINX_JOB_SHUFFLED : SPHINX_JOB_SERVING;
    _check_opening(job, now);
    if (job->place == 0) {
        sphinx_admission_decide(hop);
        sphinx_marks_choose(hop);
    }
    else if (job->successor) {
        sphinx_count_check(hop);
    }
    else {
        sphinx_serve_begin(hop);
    }
    if (sphinx_job_is_void(job)) {
        sphinx_batch_withhold(job->batch);
    }
    _count(hop);
    if (job->successor && now < job->deadline && !_make_request(hop)) {
        sphinx_job_void(job, SPHINX_OUTCOME_NO_KEY, job->place);
        sphinx_hop_finish(hop);
    }
    else if (now >= job->deadline || (!job->successor && sphinx_job_is_void(job))) {
        sphinx_hop_finish(hop);
    }
}

bool sphinx_hop_output(sphinx_hop_t *hop, sphinx_wired_output_t *out)
{
    sphinx_job_t *job = &hop->job;

    *out = (sphinx_wired_output_t){ .deadline = job->deadline };
    if (job->phase != SPHINX_JOB_SHUFFLED) {
        free(job->message);
        job->message = NULL;
    }
    switch (job->phase) {
    case SPHINX_JOB_CLOSED:
        job->phase = SPHINX_JOB_OPENING;
        out->kind = SPHINX_WIRED_OPEN;
        out->batch = job->batch;
        out->length = job->batch->count;
        out->period = job->round.start / job->params.key_period_s;
        return true;
    case SPHINX_JOB_SHUFFLED:
        job->phase = SPHINX_JOB_AWAITING;
        hop->core->stats.forwarded += (uint32_t)job->batch->passed;
        out->kind = SPHINX_WIRED_REQUEST;
        out->peer = job->successor;
        out->data = job->message;
        out->length = job->message_length;
        return true;
    case SPHINX_JOB_RESPONDING:
        if (job->responded < job->caller_count) {
            sphinx_hop_respond(hop, out);
            return true;
        }
        sphinx_job_clear(job);
        return false;
    default:
        return false;
    }
}
