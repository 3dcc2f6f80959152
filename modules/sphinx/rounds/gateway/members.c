/* SPDX-License-Identifier: LGPL-2.1-only */

/* A gateway's table of members. */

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
            memcpy(member->public_key, node->public_key, PKI_KEY_SIZE);
        }
        member->group = node->group;
        count++;
    }
    /* Without memory it serves nobody, rather than members that have been removed. */
    sphinx_gateway_dismiss(gateway);
    gateway->members = members;
    gateway->count = count;
    gateway->core->stats.dropped[SPHINX_DROP_pool_full] += (uint32_t)(wanted - count);
}
