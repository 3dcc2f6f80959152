/* SPDX-License-Identifier: LGPL-2.1-only */

/* Servers that get no packets for a while. Decoys go to all servers, so one that is dead would else
 * fail nearly every period. */

#include "internal.h"

void sphinx_pause_add(sphinx_pauses_t *pauses, uint32_t period, unsigned server)
{
    pauses->periods[period % SPHINX_PAUSE_PERIODS] = period;
    pauses->servers[period % SPHINX_PAUSE_PERIODS] = (uint16_t)server;
}

bool sphinx_is_paused(const sphinx_pauses_t *pauses, uint32_t period, unsigned server)
{
    bool paused = false;

    for (unsigned i = 0; i < SPHINX_PAUSE_PERIODS; i++) {
        paused |=
            pauses->servers[i] == server && period - pauses->periods[i] <= SPHINX_PAUSE_PERIODS;
    }
    return paused;
}
