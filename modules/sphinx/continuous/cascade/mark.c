/* SPDX-License-Identifier: LGPL-2.1-only */

/* A mark names the latest event that has changed which messages a client will send.
 *
 * mark  | Unix time in units of 10 ms (39 bits) | 1 for `fresh`, 0 for `done` (1 bit) |
 *
 * So a later event has a higher mark. The first mix only compares marks, and needs to remember
 * none: a group is safe after the restart of a member, and after that of the mix itself. */

#include "internal.h"

uint64_t sphinx_period_mark_done(const pki_params_t *params, uint32_t period)
{
    return sphinx_phase_start(params, period, 0) / SPHINX_PERIOD_MARK_MS * 2;
}

uint64_t sphinx_period_mark_fresh(uint64_t time)
{
    return time / SPHINX_PERIOD_MARK_MS * 2 + 1;
}

uint64_t sphinx_period_mark_time(uint64_t mark)
{
    return mark / 2 * SPHINX_PERIOD_MARK_MS;
}

uint64_t sphinx_period_mark_read(const sphinx_continuous_t *engine, const uint8_t *packet)
{
    return sphinx_get(packet + engine->format.size, SPHINX_PERIOD_MARK_SIZE);
}

void sphinx_period_mark_write(const sphinx_continuous_t *engine, uint8_t *packet, uint64_t mark)
{
    sphinx_put(packet + engine->format.size, mark, SPHINX_PERIOD_MARK_SIZE);
}

/* Under other routes than its sender's, an upload's mark reads as one that is months away. So a
 * member that lacks new routes, and with them a notice or a tick, never passes with its peers. */
static uint64_t _of_routes(const sphinx_continuous_t *engine)
{
    return (uint64_t)(uint8_t)engine->core->directory->routes.serial << 32;
}

uint64_t sphinx_upload_mark_read(const sphinx_continuous_t *engine, const uint8_t *upload)
{
    return sphinx_period_mark_read(engine, upload) ^ _of_routes(engine);
}

void sphinx_upload_mark_write(const sphinx_continuous_t *engine, uint8_t *upload, uint64_t mark)
{
    sphinx_period_mark_write(engine, upload, mark ^ _of_routes(engine));
}
