/* SPDX-License-Identifier: LGPL-2.1-only */

/* A gateway's table of members, and their turns. */

#include <stdlib.h>
#include <string.h>

#include "gateway.h"

static int _compare(const void *id, const void *member)
{
    return (int)*(const unsigned *)id - ((const sphinx_guest_t *)member)->presence.id;
}

sphinx_guest_t *sphinx_gateway_member(const sphinx_gateway_t *gateway, unsigned id)
{
    if (gateway->count == 0) {
        return NULL;
    }
    return bsearch(&id, gateway->members, gateway->count, sizeof(*gateway->members), _compare);
}

void sphinx_gateway_dismiss(sphinx_gateway_t *gateway)
{
    if (gateway->members) {
        sphinx_wipe(gateway->members, gateway->count * sizeof(*gateway->members));
    }
    free(gateway->members);
    gateway->members = NULL;
    gateway->count = 0;
}

void sphinx_gateway_enrol(sphinx_gateway_t *gateway)
{
    const pki_directory_t *dir = gateway->core->directory;
    const size_t wanted = pki_count(dir, PKI_ROLE_CLIENT);
    sphinx_guest_t *members = calloc(wanted + 1, sizeof(*members));
    size_t count = 0;

    for (const pki_node_t *node = dir->nodes; members && node < dir->nodes + dir->count; node++) {
        if (!(node->roles & PKI_ROLE_CLIENT)) {
            continue;
        }
        const sphinx_guest_t *known = sphinx_gateway_member(gateway, node->id);
        sphinx_guest_t *member = &members[count];
        if (known && memcmp(known->public_key, node->public_key, PKI_KEY_SIZE) == 0) {
            *member = *known;
        }
        else {
            member->presence.id = node->id;
            member->position = NO_POSITION;
            member->turn = (uint16_t)(SPHINX_TURNS * count / wanted);
            memcpy(member->public_key, node->public_key, PKI_KEY_SIZE);
        }
        count++;
    }
    /* Without memory it serves nobody, rather than members that have been removed. */
    sphinx_gateway_dismiss(gateway);
    gateway->members = members;
    gateway->count = count;
    gateway->core->stats.dropped[SPHINX_DROP_pool_full] += (uint32_t)(wanted - count);
}

static bool _is_regular(const sphinx_gateway_t *gateway, const sphinx_guest_t *member)
{
    const sphinx_gateway_round_t *round = &gateway->round;

    return member->presence.heard &&
           round->start - member->presence.heard <= SPHINX_HEARD_ROUNDS * round->round_s;
}

/* Those that it has heard lately share the turns evenly. Until a newcomer is one of them, it has
 * the turn that it would have if all members were here. */
void sphinx_gateway_deal_turns(sphinx_gateway_t *gateway)
{
    size_t dealt = 0;

    gateway->regulars = 0;
    for (size_t i = 0; i < gateway->count; i++) {
        gateway->regulars += _is_regular(gateway, &gateway->members[i]);
    }
    for (size_t i = 0; i < gateway->count; i++) {
        sphinx_guest_t *member = &gateway->members[i];

        member->turn =
            (uint16_t)(_is_regular(gateway, member) ? SPHINX_TURNS * dealt++ / gateway->regulars
                                                    : SPHINX_TURNS * i / gateway->count);
    }
}
