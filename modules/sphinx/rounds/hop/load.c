/* SPDX-License-Identifier: LGPL-2.1-only */

/* A batch that is too large for the cascade's deadlines would be lost whole. So the first mix
 * limits it, and lets the groups take turns at waiting. Those repeat their messages, as after any
 * round in which they have not got through.
 *
 * The limit begins as an estimate, and then follows the load that the server reports: how much of
 * the time until its deadline had passed when it had delivered the batch. */

#include "internal.h"

/* The server leaves room for a last mix whose clock is ahead. */
uint64_t sphinx_hop_deadline_ms(const pki_params_t *params, unsigned place)
{
    unsigned mix = place < params->max_mixes ? place : params->max_mixes - 1;
    unsigned at = AT_MIXED - SPHINX_HOP_TIME * (mix + 1);

    if (mix + 1 == params->max_mixes) {
        at -= SPHINX_SIGN_TIME;
    }
    if (place == params->max_mixes) {
        at -= SPHINX_SKEW;
    }
    return (uint64_t)params->round_s * at;
}

static size_t _limit(sphinx_hop_t *hop)
{
    const sphinx_job_t *job = &hop->job;
    sphinx_load_t *load = &hop->load;

    if (load->round_s != job->params.round_s) {
        uint64_t time_us = 1000 * sphinx_hop_deadline_ms(&job->params, job->round.mixes);

        load->round_s = job->params.round_s;
        load->limit = time_us * SPHINX_LOAD_AIM / 100 / ((job->round.mixes + 1U) * SPHINX_HOP_US);
    }
    size_t least = job->min_batch > SPHINX_SHED_FROM ? job->min_batch : SPHINX_SHED_FROM;
    return load->limit > least ? load->limit : least;
}

/* Each lane has its own place in the line, or a group could always wait in the same one. */
static void _choose(sphinx_hop_t *hop, size_t limit)
{
    const sphinx_roster_t *roster = &hop->roster;
    size_t *next = &hop->load.next[sphinx_lane_of(hop->job.round.start, hop->job.params.round_s)];
    const size_t first = *next;
    size_t members = 0;

    for (size_t i = 0; i < roster->group_count; i++) {
        const size_t index = (first + i) % roster->group_count;
        sphinx_group_t *group = &roster->groups[index];

        if (group->submitted < group->size || group->ban > 0) {
            continue;
        }
        if (members < limit) {
            members += group->size;
            continue;
        }
        if (hop->stats.groups_shed++ == 0) {
            *next = index;
        }
        group->shed = true;
    }
}

void sphinx_load_shed(sphinx_hop_t *hop)
{
    sphinx_batch_t *batch = hop->job.batch;
    const size_t limit = _limit(hop);

    hop->stats.groups_shed = 0;
    if (batch->count <= limit) {
        return;
    }
    _choose(hop, limit);
    for (size_t i = 0; i < batch->count; i++) {
        const sphinx_member_t *member = sphinx_roster_find(&hop->roster, batch->entries[i].sender);

        if (hop->roster.groups[member->group].shed) {
            batch->entries[i].state = SPHINX_PACKET_WITHHELD;
        }
    }
    hop->stats.drop_withheld += (uint32_t)sphinx_batch_compact(batch);
}

uint8_t sphinx_load_now(const sphinx_job_t *job, uint64_t now)
{
    return (uint8_t)sphinx_earlier(100 * (now - job->end) / (job->deadline - job->end), 100);
}

/* It rises by a quarter at most, as the time for a batch is not quite in proportion to its size. */
void sphinx_load_learn(sphinx_hop_t *hop)
{
    const sphinx_job_t *job = &hop->job;
    const size_t packets = job->report.packets_out ? job->report.packets_out : job->count;
    sphinx_load_t *load = &hop->load;

    if (job->report.fate.outcome == SPHINX_OUTCOME_TOO_LATE) {
        load->limit = (size_t)sphinx_earlier(load->limit, packets) / 2;
    }
    else if (job->report.fate.outcome == SPHINX_OUTCOME_TAKEN) {
        size_t fitting = job->report.load ? packets * SPHINX_LOAD_AIM / job->report.load : SIZE_MAX;

        if (job->report.load > SPHINX_LOAD_AIM) {
            load->limit = fitting;
        }
        else if (fitting > load->limit) {
            load->limit = (size_t)sphinx_earlier(fitting, _limit(hop) + _limit(hop) / 4);
            load->limit = (size_t)sphinx_earlier(load->limit, PKI_ID_MAX);
        }
    }
}
