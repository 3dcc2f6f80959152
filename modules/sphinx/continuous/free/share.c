/* SPDX-License-Identifier: LGPL-2.1-only */

/* How a client on a radio keeps a crowded channel from collapsing.
 *
 * It may always use its share of the channel, which follows from the directory, and a burst on top.
 * More is admitted only as far as its first hops give their receipts at once. No round trip is
 * timed, so a server that delays its replies does not set a pace that it could find on the air. */

#include <string.h>

#include "internal.h"

#define PREFIX_SIZE 8 /* nodes with the same prefix are taken to share a channel */

/* A channel carries about one packet, with its receipt, in twice the pace. */
static uint64_t _share_ms(const sphinx_core_t *core)
{
    const pki_directory_t *dir = core->directory;
    uint64_t clients = 0;
    unsigned links = 2;

    for (size_t i = 0; i < dir->count; i++) {
        const pki_node_t *node = &dir->nodes[i];
        if (memcmp(node->endpoint.address, core->self->endpoint.address, PREFIX_SIZE) == 0) {
            clients += node->roles & PKI_ROLE_CLIENT;
            links = (node->roles & PKI_ROLE_MIX) ? 2 + dir->params.min_mixes + dir->params.max_mixes
                                                 : links;
        }
    }
    return clients * links * 2 * core->options.pace_ms;
}

void sphinx_share_note(sphinx_continuous_t *engine, bool prompt)
{
    uint8_t *crowding = &engine->free.share.crowding;

    *crowding =
        prompt ? *crowding - (*crowding > 0)
               : (uint8_t)sphinx_earlier(*crowding + SPHINX_CROWDING_MISS, SPHINX_CROWDING_MAX);
}

/* Returns a share, if the client is now past its burst, and else 0. */
static uint64_t _use(sphinx_continuous_t *engine, uint64_t now)
{
    sphinx_share_t *share = &engine->free.share;

    /* with cover, slots set the pace */
    if (!engine->core->options.pace_ms || engine->core->directory->params.cover_ms) {
        return 0;
    }
    const uint64_t share_ms = _share_ms(engine->core);
    const uint64_t limit = now + SPHINX_SHARE_BURST * share_ms;

    share->used_until = share->used_until > now ? share->used_until : now;
    share->used_until = sphinx_earlier(share->used_until, limit + share_ms) + share_ms;
    return share->used_until > limit ? share_ms : 0;
}

void sphinx_share_spend(sphinx_continuous_t *engine, uint64_t now)
{
    uint64_t gap = _use(engine, now) * sphinx_earlier(engine->free.share.crowding, SPHINX_CROWDED) /
                   SPHINX_CROWDED;

    if (gap > 0) {
        engine->free.share.free_at = now + gap / 2 + sphinx_draw_jitter((uint32_t)gap);
    }
}

void sphinx_share_refuse(sphinx_continuous_t *engine, uint64_t now)
{
    _use(engine, now);
}
