/* SPDX-License-Identifier: LGPL-2.1-only */

#include <errno.h>

#include "sphinx/replay.h"

void sphinx_replay_advance(sphinx_replay_t *replay, uint32_t epoch)
{
    if (epoch <= replay->epoch) {
        return;
    }
    replay->count[epoch % 2] = 0;
    if (epoch - replay->epoch > 1) {
        replay->count[1 - epoch % 2] = 0;
    }
    replay->epoch = epoch;
}

int sphinx_replay_add(sphinx_replay_t *replay, uint32_t epoch, uint32_t tag)
{
    uint32_t *table = &replay->tags[epoch % 2 * replay->capacity];
    size_t *count = &replay->count[epoch % 2];
    unsigned seen = 0;

    if (epoch > replay->epoch || replay->epoch - epoch > 1) {
        return -ETIME;
    }
    if (epoch < replay->first_epoch) {
        return -EPERM;
    }
    for (size_t i = 0; i < *count; i++) {
        seen |= table[i] == tag;
    }
    if (seen) {
        return -EALREADY;
    }
    if (*count == replay->capacity) {
        return -ENOSPC;
    }
    table[(*count)++] = tag;
    return 0;
}
