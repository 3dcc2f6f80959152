/* SPDX-License-Identifier: LGPL-2.1-only */

#include "pki.h"

uint16_t pki_uniform(const uint8_t random[PKI_DRAW_SIZE], uint16_t bound)
{
    /* the top of the product random * bound: no division, no rejection loop */
    uint32_t high = 0;

    for (unsigned i = 0; i < PKI_DRAW_SIZE; i++) {
        high = (high + (uint32_t)random[i] * bound) >> 8;
    }
    return (uint16_t)high;
}

static unsigned _eligible(const pki_node_t *node, unsigned role, unsigned not_a, unsigned not_b)
{
    return (unsigned)((node->roles & role) != 0) & (node->id != not_a) & (node->id != not_b);
}

const pki_node_t *pki_draw(const pki_directory_t *dir, unsigned role, unsigned not_a,
                           unsigned not_b, const uint8_t random[PKI_DRAW_SIZE])
{
    unsigned candidates = 0;

    for (size_t i = 0; i < dir->count; i++) {
        candidates += _eligible(&dir->nodes[i], role, not_a, not_b);
    }
    if (candidates == 0) {
        return NULL;
    }

    /* the whole list is read, so that the time taken does not tell the choice */
    unsigned rank = pki_uniform(random, (uint16_t)candidates);
    unsigned seen = 0;
    size_t index = 0;
    for (size_t i = 0; i < dir->count; i++) {
        seen += _eligible(&dir->nodes[i], role, not_a, not_b);
        index += seen <= rank;
    }
    return &dir->nodes[index];
}

bool pki_has_paths(const pki_directory_t *dir, const pki_node_t *sender)
{
    /* the mix beside the sender is neither the sender nor the mix after it */
    return pki_count(dir, PKI_ROLE_MIX) >= ((sender->roles & PKI_ROLE_MIX) ? 3U : 2U);
}

/* Draws from the recipient, at *at, outwards. Drawn from the sender's end, a sender that mixes
 * would be the recipient's neighbour more often than other mixes, and the recipient could count. */
static void _draw_leg(const pki_directory_t *dir, unsigned sender, uint16_t *at, int direction,
                      unsigned mixes, const uint8_t *random)
{
    for (; mixes > 0; mixes--, at += direction, random += PKI_DRAW_SIZE) {
        at[direction] = pki_draw(dir, PKI_ROLE_MIX, *at, mixes == 1 ? sender : 0, random)->id;
    }
}

void pki_draw_path(const pki_directory_t *dir, unsigned sender, unsigned recipient,
                   const uint8_t random[PKI_PATH_RANDOM_SIZE], pki_path_t *path)
{
    const uint8_t *back_random = random + PKI_PATH_RANDOM_SIZE / 2;
    uint16_t choices = (uint16_t)(dir->params.max_mixes - dir->params.min_mixes + 1);
    unsigned forward = dir->params.min_mixes + pki_uniform(random, choices);
    unsigned back = dir->params.min_mixes + pki_uniform(back_random, choices);

    path->recipient = (uint8_t)forward;
    path->hops = (uint8_t)(forward + 1 + back);
    path->ids[forward] = (uint16_t)recipient;
    path->ids[path->hops] = (uint16_t)sender;
    _draw_leg(dir, sender, &path->ids[forward], -1, forward, random + PKI_DRAW_SIZE);
    _draw_leg(dir, sender, &path->ids[forward], 1, back, back_random + PKI_DRAW_SIZE);
}
