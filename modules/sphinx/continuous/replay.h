/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* Replay tags. A packet passes only in the current epoch or the one before, and only if the node
 * has every tag that it ever accepted in that epoch. So the clock may step either way: the node
 * remembers in which epochs it has accepted any, and refuses those whose tags it has given up.
 *
 * Tags are short, as a collision can only drop a good packet, which its sender replaces. Nobody can
 * aim at another sender's tag, since it comes from a secret. */

#include "continuous/limits.h"
#include "core/engine.h"

typedef struct {
    uint32_t first;
    uint32_t last;
} sphinx_span_t;

typedef struct {
    uint32_t *tags; /* a hash table of options.tags entries; 0 is a free one */
    size_t count;
    uint32_t epoch; /* whose tags these are, if there are any */
} sphinx_tags_t;

typedef struct {
    sphinx_core_t *core;
    sphinx_tags_t tables[2]; /* for even and for odd epochs */
    sphinx_span_t
        used[SPHINX_SPANS_MAX]; /* in rising order; they cover each epoch that had a tag */
    size_t spans;               /* entries of `used` */
    uint32_t epoch;             /* the current one */
    uint32_t epoch_s;     /**< the length of the epochs that these fields count; 0 if not known */
    uint32_t floor;       /* earlier epochs may have had tags that were lost */
    uint32_t fixed_floor; /* what that would be without `lost_at` */
    uint64_t lost_at;     /* when it first had the time after losing its history, or SPHINX_NEVER */
} sphinx_replay_t;

/* the epoch of a time, in Unix milliseconds */
static inline uint32_t sphinx_epoch_of(const sphinx_core_t *core, uint64_t unix_ms)
{
    if (unix_ms > INT64_MAX) {
        return 0; /* a step back from a time near 0, which a test bench may well be given */
    }
    return (uint32_t)(unix_ms / (1000 * core->directory->params.epoch_s));
}

void sphinx_replay_init(sphinx_replay_t *replay, sphinx_core_t *core, bool *ok);

/* Takes up the node's time, which it must have, and a loss of its history. */
void sphinx_replay_follow_time(sphinx_replay_t *replay, uint64_t now);

/* Stores the tag of an authenticated packet. Returns 0 if it is new, or
 *
 *   -EALREADY  it is a replay
 *   -ENOSPC    the table is full
 *   -EPERM     some tags of that epoch may be missing
 *   -ETIME     that is not the current epoch or the one before */
int sphinx_replay_add(sphinx_replay_t *replay, uint32_t epoch, uint32_t tag);

/* milliseconds until new packets no longer get -EPERM */
uint64_t sphinx_replay_wait(const sphinx_replay_t *replay, uint64_t now);

void sphinx_replay_import(sphinx_replay_t *replay, const sphinx_fact_t *fact);
void sphinx_replay_export(const sphinx_replay_t *replay);
