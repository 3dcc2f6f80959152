/* SPDX-License-Identifier: LGPL-2.1-only */

/* Random times and nodes, from the cryptographic generator. */

#include "internal.h"

uint32_t sphinx_draw_jitter(uint32_t bound)
{
    uint32_t random;

    /* a wait may always be the longest one */
    return sphinx_random(&random, sizeof(random)) ? bound - 1 : random % bound;
}

const pki_node_t *sphinx_draw_node(const sphinx_continuous_t *engine, unsigned role,
                                   unsigned not_id)
{
    uint8_t random[PKI_DRAW_SIZE];

    if (sphinx_random(random, sizeof(random))) {
        return NULL;
    }
    return pki_draw(engine->core->directory, role, not_id, 0, random);
}
