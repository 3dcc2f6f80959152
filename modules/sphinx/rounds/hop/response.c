/* SPDX-License-Identifier: LGPL-2.1-only */

/* The way back: the successor's response, and this hop's own. There is one of each, as two sets of
 * replies under the same keys would show the permutation. */

#include <stdlib.h>
#include <string.h>

#include "internal.h"

void sphinx_job_drop_batch(sphinx_job_t *job)
{
    /* one that the host has is destroyed when it comes back */
    if (job->phase != SPHINX_JOB_OPENING) {
        sphinx_batch_destroy(job->batch);
    }
    job->batch = NULL;
}

static bool _is_last_mix(const sphinx_job_t *job)
{
    return job->place + 1 == job->round.mixes;
}

bool sphinx_job_make_noise(sphinx_job_t *job)
{
    size_t size = job->count * sphinx_round_reply_size(&job->round);

    if (!job->replies && !(job->replies = malloc(size + 1))) {
        return false;
    }
    if (size && sphinx_random(job->replies, size)) {
        sphinx_erase(job->replies, size);
        job->replies = NULL;
    }
    return job->replies != NULL;
}

/* The last mix begins the tickets, so that there are some even if the server is dead. */
static void _finish_at_mix(sphinx_hop_t *hop)
{
    sphinx_job_t *job = &hop->job;

    if (job->report.fate.outcome == SPHINX_OUTCOME_WRONG_SUM) {
        hop->stats.wrong_sums++;
    }
    if (job->place == 0) {
        sphinx_load_learn(hop);
    }
    if (!job->has_marks) {
        return;
    }
    if (_is_last_mix(job)) {
        job->tickets = calloc(hop->roster.count + 1, SPHINX_TICKET_SIZE);
    }
    sphinx_marks_sign(hop);
    job->report.groups = (uint32_t)hop->roster.group_count;
    SPHINX_EACH_GROUP (group, &hop->roster) {
        job->report.admitted += group->admitted;
    }
    if (job->place == 0) {
        sphinx_suspicion_learn(hop);
    }
}

void sphinx_hop_finish(sphinx_hop_t *hop)
{
    sphinx_job_t *job = &hop->job;

    sphinx_job_drop_batch(job);
    if (!job->replies || sphinx_job_is_void(job)) {
        sphinx_job_make_noise(job);
    }
    if (job->successor) {
        _finish_at_mix(hop);
    }
    job->phase = SPHINX_JOB_RESPONDING;
    job->report.packets_in = (uint32_t)job->count;
    sphinx_reports_add(&hop->reports, hop->core, &job->report);
    hop->reported = true;
}

void sphinx_hop_give_up(sphinx_hop_t *hop)
{
    sphinx_job_t *job = &hop->job;

    if (job->phase == SPHINX_JOB_AWAITING) {
        sphinx_job_void(job, SPHINX_OUTCOME_NO_RESPONSE, job->place + 1);
    }
    else {
        sphinx_job_void(job, SPHINX_OUTCOME_TOO_LATE, job->place);
    }
    sphinx_hop_finish(hop);
}

static size_t _size(const sphinx_job_t *job, size_t rows, size_t row_size, size_t count)
{
    return SPHINX_WIRED_HEADER_SIZE + rows * row_size +
           count * sphinx_round_reply_size(&job->round);
}

size_t sphinx_hop_response_max(const sphinx_hop_t *hop)
{
    const sphinx_job_t *job = &hop->job;

    if (job->phase != SPHINX_JOB_AWAITING) {
        return 0;
    }
    return _size(job, _is_last_mix(job) ? 0 : hop->roster.count, SPHINX_TICKET_SIZE,
                 job->batch->passed);
}

static const char *_check(const sphinx_hop_t *hop, uint64_t now, const uint8_t *data, size_t length,
                          sphinx_header_t *header)
{
    const sphinx_job_t *job = &hop->job;
    const char *fault = sphinx_header_read(SPHINX_WIRED_RESPONSE, data, length, header);

    if (fault) {
        return fault;
    }
    if (header->round != job->round.start || now >= job->deadline) {
        return "the replies are late, or of another round";
    }
    if (header->rows && (_is_last_mix(job) || header->rows != hop->roster.count)) {
        return "the tickets are not as many as the members";
    }
    if (header->count != job->batch->passed ||
        length != _size(job, header->rows, SPHINX_TICKET_SIZE, header->count)) {
        return "the replies are not as many as the packets";
    }
    return NULL;
}

/* A mix that has voided the round says so, whatever it is told. The server knows of no sums, so it
 * cannot make the first mix suspect a group. */
static void _take(sphinx_hop_t *hop, const sphinx_header_t *header, const uint8_t *body)
{
    sphinx_job_t *job = &hop->job;
    const size_t ticket_bytes = header->rows * SPHINX_TICKET_SIZE;
    sphinx_fate_t fate = header->fate;

    if (_is_last_mix(job) && fate.outcome == SPHINX_OUTCOME_WRONG_SUM) {
        fate.outcome = SPHINX_OUTCOME_REFUSED;
    }
    if (fate.outcome != SPHINX_OUTCOME_TAKEN) {
        bool is_later = fate.place > job->place && fate.place <= job->round.mixes;
        sphinx_job_void(job, fate.outcome, is_later ? fate.place : job->place + 1);
    }
    job->report.load = header->load;
    if (job->has_marks && ticket_bytes && (job->tickets = malloc(ticket_bytes))) {
        memcpy(job->tickets, body, ticket_bytes);
    }
    /* If this fails the replies stay noise, which the protocol allows for. */
    if (!sphinx_job_is_void(job) && sphinx_job_make_noise(job) &&
        !sphinx_batch_return(job->batch, body + ticket_bytes, job->replies)) {
        sphinx_drop(hop->core, SPHINX_DROP_pool_full, NULL);
    }
}

const char *sphinx_hop_response(sphinx_hop_t *hop, uint64_t now, unsigned peer, const uint8_t *data,
                                size_t length)
{
    sphinx_header_t header;

    if (hop->job.phase != SPHINX_JOB_AWAITING || peer != hop->job.successor) {
        return length ? "no replies are awaited from that node" : NULL;
    }
    const char *fault = _check(hop, now, data, length, &header);
    if (fault) {
        sphinx_hop_give_up(hop);
        return length ? fault : NULL;
    }
    _take(hop, &header, data + SPHINX_WIRED_HEADER_SIZE);
    sphinx_hop_finish(hop);
    return NULL;
}

/* A gateway knows neither the order of the members nor their groups' marks. */
static uint8_t *_write_tickets(const sphinx_hop_t *hop, uint8_t *at)
{
    const uint8_t *ticket = hop->job.tickets;

    SPHINX_EACH_MEMBER (member, &hop->roster) {
        if (hop->job.place == 0) {
            sphinx_put(at, member->presence.id, 2);
            sphinx_mark_write(hop->roster.groups[member->group].mark, at + 2);
            at += 2 + SPHINX_MARK_SIZE;
        }
        memcpy(at, ticket, SPHINX_TICKET_SIZE);
        at += SPHINX_TICKET_SIZE;
        ticket += SPHINX_TICKET_SIZE;
    }
    return at;
}

/* Without memory there is no response, and the predecessor makes the noise. */
void sphinx_hop_respond(sphinx_hop_t *hop, sphinx_wired_output_t *out)
{
    sphinx_job_t *job = &hop->job;
    const sphinx_caller_t *caller = &job->callers[job->responded++];
    const size_t reply_size = sphinx_round_reply_size(&job->round);
    const sphinx_header_t header = {
        .kind = SPHINX_WIRED_RESPONSE,
        .round = job->round.start,
        .serial = hop->core->directory->serial,
        .fate = job->report.fate,
        .load = job->report.load,
        .rows = job->tickets ? hop->roster.count : 0,
        .count = caller->count,
    };
    size_t length = _size(job, header.rows,
                          job->place ? SPHINX_TICKET_SIZE : SPHINX_TICKET_ROW_SIZE, header.count);

    out->kind = SPHINX_WIRED_RESPONSE;
    out->peer = caller->id;
    if (job->replies && (job->message = malloc(length))) {
        uint8_t *at = job->message + SPHINX_WIRED_HEADER_SIZE;

        sphinx_header_write(&header, job->message);
        at = job->tickets ? _write_tickets(hop, at) : at;
        memcpy(at, job->replies + job->returned * reply_size, header.count * reply_size);
        out->data = job->message;
        out->length = length;
    }
    job->returned += caller->count;
}
