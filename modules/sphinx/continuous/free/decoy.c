/* SPDX-License-Identifier: LGPL-2.1-only */

/* Where decoys go.
 *
 * If they went to all servers alike, the one that also gets the client's messages would stand out.
 * So a decoy goes to a server that has fallen behind the busiest. Where there are too few decoys to
 * keep all level, it is always the same few that are: the first in an order that comes from the
 * node's key. Servers whose ids differ by a multiple of SPHINX_LEVELS count as one. */

#include "internal.h"

_Static_assert(SPHINX_LEVELS == SPHINX_KEY_SIZE, "the ranks are one key");

int sphinx_decoy_start(sphinx_continuous_t *engine)
{
    const sphinx_core_t *core = engine->core;
    uint8_t *ranks = engine->free.decoys.ranks;
    int res = sphinx_agree(engine->format.suite, core->key, core->self->public_key, ranks);

    /* no clock shares a key of this form, and the order outlives a change of the packet format */
    return res ? res
               : sphinx_hmac(ranks, SPHINX_KEY_SIZE, core->directory->network_id,
                             PKI_NETWORK_ID_SIZE, ranks);
}

const pki_node_t *sphinx_decoy_draw(const sphinx_continuous_t *engine)
{
    const pki_directory_t *dir = engine->core->directory;
    const pki_node_t *server = sphinx_draw_node(engine, PKI_ROLE_SERVER, 0);
    int best = -1;

    for (size_t i = 0; server && i < dir->count; i++) {
        unsigned level = dir->nodes[i].id % SPHINX_LEVELS;
        if ((dir->nodes[i].roles & PKI_ROLE_SERVER) &&
            engine->free.decoys.behind[level] >= SPHINX_LEVEL_SLACK &&
            engine->free.decoys.ranks[level] > best) {
            best = engine->free.decoys.ranks[level];
            server = &dir->nodes[i];
        }
    }
    return server;
}

void sphinx_decoy_count(sphinx_continuous_t *engine, unsigned server)
{
    uint8_t *behind = engine->free.decoys.behind;
    const bool leads = behind[server % SPHINX_LEVELS] == 0;

    for (unsigned level = 0; level < SPHINX_LEVELS; level++) {
        const bool own = level == server % SPHINX_LEVELS;
        behind[level] += (leads & !own & (behind[level] < SPHINX_BEHIND_MAX)) - (own & !leads);
    }
}
