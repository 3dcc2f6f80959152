/* SPDX-License-Identifier: LGPL-2.1-only */

/* A member can spoil a sum, which voids the round for all. No mix may say whose packet it was, as a
 * dishonest mix could then fake a void to learn that. So the first mix finds the group by halving:
 * it admits a random half of the suspects, and each further wrong sum narrows them to that half.
 *
 * A right sum clears nobody, as the member may have paused. Time is counted in the mix's own
 * rounds, so that a wrong clock has no effect.
 *
 * With several spoilers the halving can end at an honest group. So all that are shut out stay out
 * until the sums are right again, and then come back one by one, which tells them apart. */

#include "internal.h"

#define STRIKES_MAX 20

static uint32_t _rounds_a_day(const sphinx_hop_t *hop)
{
    return SPHINX_DAY_S / hop->job.params.round_s;
}

/* Leaves out each suspect that is not among `wanted`, which are drawn one by one. The draw comes
 * after the uploads have closed, so that no member can know when to behave. */
static size_t _draw(sphinx_hop_t *hop, size_t suspects, size_t wanted, size_t admitted)
{
    for (size_t drawn = 0; suspects > 0 && (drawn < wanted || admitted < hop->job.min_batch);
         drawn++, suspects--) {
        uint8_t random[PKI_DRAW_SIZE];

        if (sphinx_random(random, sizeof(random))) {
            break;
        }
        size_t skip = pki_uniform(random, (uint16_t)suspects);
        SPHINX_EACH_GROUP (group, &hop->roster) {
            if (group->standing == SPHINX_GROUP_SUSPECTED && !group->admitted && skip-- == 0) {
                group->admitted = true;
                admitted += group->size;
                break;
            }
        }
    }
    return admitted;
}

size_t sphinx_suspicion_apply(sphinx_hop_t *hop)
{
    size_t admitted = 0;
    size_t suspects = 0;

    SPHINX_EACH_GROUP (group, &hop->roster) {
        if (group->ban > 0) {
            group->admitted = false;
            group->standing = SPHINX_GROUP_SHUT_OUT;
        }
        else if (group->admitted && group->suspected) {
            group->admitted = false;
            group->standing = SPHINX_GROUP_SUSPECTED;
            suspects++;
        }
        else if (group->admitted) {
            admitted += group->size;
        }
    }
    return _draw(hop, suspects, (suspects + 1) / 2, admitted);
}

static void _shut_out(sphinx_hop_t *hop, sphinx_group_t *group)
{
    group->ban = (uint32_t)sphinx_earlier(1U << group->strikes, _rounds_a_day(hop));
    group->parole = _rounds_a_day(hop);
    group->standing = SPHINX_GROUP_SHUT_OUT;
    group->suspected = false;
    if (group->strikes < STRIKES_MAX) {
        group->strikes++;
    }
}

/* Of the groups that have been found out within the last day, the one that has come back last */
static sphinx_group_t *_known(sphinx_hop_t *hop)
{
    sphinx_group_t *latest = NULL;

    SPHINX_EACH_GROUP (group, &hop->roster) {
        if (group->admitted && group->strikes > 0 && (!latest || group->parole > latest->parole)) {
            latest = group;
        }
    }
    return latest;
}

/* One of the suspects, if min_batch has needed them all because other groups are shut out */
static sphinx_group_t *_inseparable(sphinx_hop_t *hop)
{
    sphinx_group_t *last = NULL;
    bool has_bans = false;

    SPHINX_EACH_GROUP (group, &hop->roster) {
        if (group->suspected && !group->admitted) {
            return NULL;
        }
        last = group->suspected ? group : last;
        has_bans = has_bans || group->ban > 0;
    }
    return has_bans ? last : NULL;
}

static void _narrow(sphinx_hop_t *hop)
{
    sphinx_suspicion_t *suspicion = &hop->suspicion;
    sphinx_group_t *last = NULL;
    size_t suspects = 0;
    bool goes_on = false;

    SPHINX_EACH_GROUP (group, &hop->roster) {
        goes_on = goes_on || (group->admitted && group->suspected);
    }
    SPHINX_EACH_GROUP (group, &hop->roster) {
        group->suspected = group->admitted && (group->suspected || !goes_on);
        if (group->suspected) {
            last = group;
            suspects++;
        }
    }
    if (suspicion->left == 0) {
        bool recurs = suspicion->patience && suspicion->calm < _rounds_a_day(hop);
        suspicion->patience =
            recurs ? (uint32_t)sphinx_earlier(2ULL * suspicion->patience, _rounds_a_day(hop) + 1ULL)
                   : SPHINX_SUSPICION_ROUNDS;
    }
    suspicion->calm = 0;
    suspicion->left = suspects > 1 ? suspicion->patience : 0;
    if (suspects == 1) {
        _shut_out(hop, last);
    }
}

static void _count_round(sphinx_hop_t *hop)
{
    sphinx_suspicion_t *suspicion = &hop->suspicion;
    bool is_over = suspicion->left > 0 && --suspicion->left == 0;

    if (suspicion->calm < UINT32_MAX) {
        suspicion->calm++;
    }
    SPHINX_EACH_GROUP (group, &hop->roster) {
        if (is_over) {
            group->suspected = false;
        }
    }
}

static void _count_bans(sphinx_hop_t *hop)
{
    bool has_released = false;

    SPHINX_EACH_GROUP (group, &hop->roster) {
        if (group->ban > 1) {
            group->ban--;
        }
        else if (group->ban == 1 && !has_released) {
            group->ban = 0;
            has_released = true;
        }
        else if (group->ban == 0 && group->parole > 0 && --group->parole == 0) {
            group->strikes = 0;
        }
    }
}

void sphinx_suspicion_learn(sphinx_hop_t *hop)
{
    sphinx_suspicion_t *suspicion = &hop->suspicion;
    sphinx_group_t *culprit;

    if (hop->job.report.fate.outcome != SPHINX_OUTCOME_WRONG_SUM) {
        suspicion->was_wrong = suspicion->was_wrong && hop->job.report.admitted == 0;
        _count_bans(hop);
        _count_round(hop);
    }
    else {
        /* If the sum was wrong before a known group came back, that says nothing about it. */
        if ((!suspicion->was_wrong && (culprit = _known(hop))) || (culprit = _inseparable(hop))) {
            _shut_out(hop, culprit);
        }
        else {
            _narrow(hop);
        }
        suspicion->was_wrong = true;
    }
    hop->stats.groups_shut_out = 0;
    SPHINX_EACH_GROUP (group, &hop->roster) {
        hop->stats.groups_shut_out += group->standing == SPHINX_GROUP_SHUT_OUT;
    }
}
