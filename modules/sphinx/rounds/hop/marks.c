/* SPDX-License-Identifier: LGPL-2.1-only */

/* The groups' marks, and the tickets that carry them.
 *
 * Marks need only be equal for a group's members, and not true. So a later mix signs what its
 * predecessor names, and only the first mix stores any. It does so for runs of groups:
 *
 * marks    | first group's name (3) | last group's name (3) | lane (1) | mark (5) |
 */

#include "internal.h"

static unsigned _lane(const sphinx_job_t *job)
{
    return sphinx_lane_of(job->round.start, job->params.round_s);
}

void sphinx_marks_choose(sphinx_hop_t *hop)
{
    sphinx_job_t *job = &hop->job;
    const sphinx_mark_t fresh = { .kind = SPHINX_MARK_FRESH, .round = job->tickets_for.start };

    job->has_marks = true;
    SPHINX_EACH_GROUP (group, &hop->roster) {
        const sphinx_mark_t stored = group->marks[_lane(job)];

        /* A whole group has followed its mark, whatever a member has asked for before that. */
        bool is_lost = group->wants_fresh && group->present < group->size;
        group->mark = is_lost || stored.kind == SPHINX_MARK_NONE ? fresh : stored;
    }
}

static void _remember(const sphinx_hop_t *hop, const sphinx_group_t *first,
                      const sphinx_group_t *last, unsigned lane)
{
    sphinx_fact_t fact = { .kind = SPHINX_FACT_MARKS };

    sphinx_put(fact.value, first->name, 3);
    sphinx_put(fact.value + 3, last->name, 3);
    fact.value[6] = (uint8_t)lane;
    sphinx_mark_write(first->marks[lane], fact.value + 7);
    sphinx_remember(hop->core, &fact);
}

/* The last of the groups from `first` on that have its mark in this lane */
static const sphinx_group_t *_end_of_run(const sphinx_roster_t *roster, const sphinx_group_t *first,
                                         unsigned lane)
{
    const sphinx_group_t *last = first;

    while (last + 1 < roster->groups + roster->group_count &&
           sphinx_mark_equal(last[1].marks[lane], first->marks[lane])) {
        last++;
    }
    return last;
}

static void _store(sphinx_hop_t *hop)
{
    const unsigned lane = _lane(&hop->job);
    const sphinx_group_t *first = NULL;

    SPHINX_EACH_GROUP (group, &hop->roster) {
        if (first && !sphinx_mark_equal(group->mark, first->mark)) {
            _remember(hop, first, group - 1, lane);
            first = NULL;
        }
        if (!first && !sphinx_mark_equal(group->mark, group->marks[lane])) {
            first = group;
        }
        group->marks[lane] = group->mark;
    }
    if (first) {
        _remember(hop, first, hop->roster.groups + hop->roster.group_count - 1, lane);
    }
}

void sphinx_marks_sign(sphinx_hop_t *hop)
{
    sphinx_job_t *job = &hop->job;
    uint8_t *ticket = job->tickets;

    SPHINX_EACH_GROUP (group, &hop->roster) {
        if (group->admitted && !sphinx_job_is_void(job)) {
            group->mark = (sphinx_mark_t){ .kind = SPHINX_MARK_DONE, .round = job->round.start };
        }
    }
    if (job->place == 0) {
        _store(hop);
    }
    for (size_t i = 0; ticket && i < hop->roster.count; i++, ticket += SPHINX_TICKET_SIZE) {
        sphinx_member_t *member = &hop->roster.members[i];
        const uint8_t *key = sphinx_roster_key(hop->core, member);

        if (!key || sphinx_ticket_sign(&job->tickets_for, key,
                                       hop->roster.groups[member->group].mark, ticket)) {
            sphinx_wipe(ticket, SPHINX_TICKET_SIZE);
        }
    }
}

void sphinx_marks_import(sphinx_hop_t *hop, const sphinx_fact_t *fact)
{
    if (fact->kind != SPHINX_FACT_MARKS || !sphinx_roster_update(&hop->roster, hop->core)) {
        return;
    }
    const uint32_t first = (uint32_t)sphinx_get(fact->value, 3);
    const uint32_t last = (uint32_t)sphinx_get(fact->value + 3, 3);
    sphinx_group_t *group = sphinx_roster_group_from(&hop->roster, first);

    for (; group < hop->roster.groups + hop->roster.group_count && group->name <= last; group++) {
        group->marks[fact->value[6] % 2] = sphinx_mark_read(fact->value + 7);
    }
}

void sphinx_marks_export(const sphinx_hop_t *hop)
{
    for (unsigned lane = 0; lane < 2; lane++) {
        for (size_t i = 0; i < hop->roster.group_count;) {
            const sphinx_group_t *first = &hop->roster.groups[i];
            const sphinx_group_t *last = _end_of_run(&hop->roster, first, lane);

            if (first->marks[lane].kind != SPHINX_MARK_NONE) {
                _remember(hop, first, last, lane);
            }
            i += (size_t)(last - first) + 1;
        }
    }
}
