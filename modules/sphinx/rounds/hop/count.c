/* SPDX-License-Identifier: LGPL-2.1-only */

/* How a later mix knows that its batch has exactly the packets of the admitted members, although it
 * cannot tell whose any packet is.
 *
 * A member's check value for this mix is the sum of its packet's digest here, a term that only the
 * member and this mix can make, and a mask for each mix before. The first mix adds the values up,
 * and each mix takes its masks off. To drop, change or copy a packet, one must guess 64 bits.
 * Nothing but "right" or "wrong" may leave this file: the difference of a wrong sum would allow a
 * forgery. */

#include "internal.h"

static bool _sum_is_right(sphinx_hop_t *hop)
{
    const sphinx_job_t *job = &hop->job;
    const sphinx_batch_t *batch = job->batch;
    struct {
        uint64_t rest;
        uint64_t term;
    } work = { .rest = job->sums[job->place - 1] };
    bool sound = true;

    for (size_t i = 0; i < batch->count; i++) {
        sound = sound && batch->entries[i].state == SPHINX_PACKET_GOOD;
        work.rest -= batch->entries[i].opened.digest;
    }
    SPHINX_EACH_MEMBER (member, &hop->roster) {
        if (hop->roster.groups[member->group].admitted) {
            const uint8_t *key = sphinx_roster_key(hop->core, member);

            sound = sound && key && sphinx_member_term(&job->round, key, &work.term) == 0;
            work.rest -= work.term;
        }
    }
    bool right = sound && sphinx_is_zero(&work.rest, sizeof(work.rest));
    sphinx_wipe(&work, sizeof(work));
    return right;
}

void sphinx_count_check(sphinx_hop_t *hop)
{
    sphinx_job_t *job = &hop->job;
    size_t members = 0;

    if (sphinx_job_is_void(job)) {
        return;
    }
    SPHINX_EACH_GROUP (group, &hop->roster) {
        members += group->admitted ? group->size : 0;
    }
    if (members != job->batch->count) {
        sphinx_job_void(job, SPHINX_OUTCOME_WRONG_COUNT, job->place);
    }
    else if (members == 0 || members < job->min_batch) {
        sphinx_job_void(job, SPHINX_OUTCOME_TOO_SMALL, job->place);
    }
    else if (!_sum_is_right(hop)) {
        sphinx_job_void(job, SPHINX_OUTCOME_WRONG_SUM, job->place);
    }
}

void sphinx_count_unmask(sphinx_job_t *job)
{
    const sphinx_batch_t *batch = job->batch;

    for (const sphinx_entry_t *entry = batch->entries; entry < batch->entries + batch->count;
         entry++) {
        for (unsigned later = job->place + 1;
             entry->state == SPHINX_PACKET_GOOD && later < job->round.mixes; later++) {
            job->sums[later - 1] -= entry->opened.masks[later - 1];
        }
    }
}
