/* SPDX-License-Identifier: LGPL-2.1-only */

/* Which packets the first mix passes on: one from each member, whole groups, and enough of them. */

#include "internal.h"
#include "rounds/format/datagram.h"

void sphinx_admission_begin(sphinx_hop_t *hop)
{
    SPHINX_EACH_MEMBER (member, &hop->roster) {
        member->submitted = false;
    }
    SPHINX_EACH_GROUP (group, &hop->roster) {
        group->admitted = group->wants_fresh = group->shed = false;
        group->submitted = group->present = 0;
    }
}

/* The gateway alone vouches for these flags. With them it can make a group drop its backlog, which
 * is no worse than what it can do by dropping the group's packets. */
static sphinx_member_t *_take_hail(sphinx_hop_t *hop, unsigned gateway, const uint8_t *hail)
{
    sphinx_member_t *member = sphinx_roster_find(&hop->roster, (unsigned)sphinx_get(hail, 2));

    if (member) {
        member->presence.gateway = (uint16_t)gateway;
        member->presence.heard = hop->job.round.start;
        member->presence.battery_low = hail[2] & SPHINX_FLAG_BATTERY;
        if (hail[2] & SPHINX_FLAG_FRESH) {
            hop->roster.groups[member->group].wants_fresh = true;
        }
    }
    return member;
}

static void _take_submission(sphinx_hop_t *hop, sphinx_member_t *member, const uint8_t *submission,
                             size_t position)
{
    const sphinx_round_t *round = &hop->job.round;
    const uint8_t *key = member ? sphinx_roster_key(hop->core, member) : NULL;

    if (!key || !sphinx_submission_check(round, key, submission)) {
        hop->stats.drop_member_mac++;
        return;
    }
    if (member->submitted) {
        sphinx_drop(hop->core, SPHINX_DROP_replay, NULL);
        return;
    }
    member->submitted = true;
    hop->roster.groups[member->group].submitted++;
    for (unsigned i = 0; i + 1U < round->mixes; i++) {
        member->checks[i] =
            sphinx_get(submission + SPHINX_MEMBER_MAC_SIZE + i * SPHINX_SUM_SIZE, SPHINX_SUM_SIZE);
    }
    sphinx_batch_add(hop->job.batch, submission + SPHINX_SUBMISSION_PACKET((size_t)round->mixes),
                     position, member->presence.id);
}

void sphinx_admission_take(sphinx_hop_t *hop, unsigned gateway, const sphinx_header_t *header,
                           const uint8_t *body)
{
    for (size_t i = 0; i < header->rows; i++, body += SPHINX_HAIL_SIZE) {
        _take_hail(hop, gateway, body);
    }
    for (size_t i = 0; i < header->count; i++) {
        _take_submission(hop, _take_hail(hop, gateway, body), body + SPHINX_HAIL_SIZE,
                         hop->job.count + i);
        body += SPHINX_HAIL_SIZE + sphinx_submission_size(&hop->job.round);
    }
}

/* Only packets that open count, or a member could complete a group with bytes that vanish. */
static void _find_whole_groups(sphinx_hop_t *hop)
{
    const sphinx_batch_t *batch = hop->job.batch;

    for (size_t i = 0; i < batch->count; i++) {
        sphinx_member_t *member = sphinx_roster_find(&hop->roster, batch->entries[i].sender);
        const uint8_t state = batch->entries[i].state;

        /* A member is not absent because the mix has lacked the time or the key. */
        if (state == SPHINX_PACKET_GOOD || state == SPHINX_PACKET_UNOPENED) {
            member->presence.present = batch->round.start;
            hop->roster.groups[member->group].present++;
        }
    }
    SPHINX_EACH_MEMBER (member, &hop->roster) {
        if (hop->roster.groups[member->group].shed) {
            member->presence.present = batch->round.start;
        }
    }
    hop->stats.groups_held = 0;
    SPHINX_EACH_GROUP (group, &hop->roster) {
        if (group->shed) {
            group->present = group->size;
            group->standing = SPHINX_GROUP_SHED;
            continue;
        }
        group->admitted = group->present == group->size;
        group->standing = group->admitted ? SPHINX_GROUP_ADMITTED : SPHINX_GROUP_INCOMPLETE;
        hop->stats.groups_held += !group->admitted;
    }
}

void sphinx_admission_decide(sphinx_hop_t *hop)
{
    sphinx_job_t *job = &hop->job;
    sphinx_batch_t *batch = job->batch;

    _find_whole_groups(hop);
    size_t admitted = sphinx_suspicion_apply(hop);
    if (!sphinx_job_is_void(job) && (admitted == 0 || admitted < job->min_batch)) {
        hop->stats.rounds_too_small++;
        sphinx_job_void(job, SPHINX_OUTCOME_TOO_SMALL, 0);
    }
    SPHINX_EACH_GROUP (group, &hop->roster) {
        if (group->admitted && sphinx_job_is_void(job)) {
            group->admitted = false;
            group->standing = SPHINX_GROUP_WAITING;
        }
    }
    for (sphinx_entry_t *entry = batch->entries; entry < batch->entries + batch->count; entry++) {
        const sphinx_member_t *member = sphinx_roster_find(&hop->roster, entry->sender);

        if (hop->roster.groups[member->group].admitted) {
            for (unsigned i = 0; i + 1U < job->round.mixes; i++) {
                job->sums[i] += member->checks[i];
            }
        }
        else if (entry->state == SPHINX_PACKET_GOOD) {
            entry->state = SPHINX_PACKET_WITHHELD;
        }
    }
}
