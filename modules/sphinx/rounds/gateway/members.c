/* SPDX-License-Identifier: LGPL-2.1-only */

/* A gateway's table of members. */

#include <string.h>

#include "gateway.h"

#define ENTRY_MAX (2 + SPHINX_MEMBER_MAC_SIZE + SPHINX_ROUND_PACKET_MAX)

sphinx_seat_t *sphinx_gateway_member(const sphinx_gateway_t *gateway, unsigned id)
{
    size_t low = 0;

    for (size_t high = gateway->count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (gateway->members[middle].id < id) {
            low = middle + 1;
        }
        else {
            high = middle;
        }
    }
    return low < gateway->count && gateway->members[low].id == id ? &gateway->members[low] : NULL;
}

static bool _is_member(const sphinx_core_t *core, const pki_node_t *node)
{
    return node->roles == PKI_ROLE_CLIENT && node->gateway == core->self->id;
}

/* The host takes nothing back before the end, so the tables grow by doubling. */
static void _make_room(sphinx_gateway_t *gateway, size_t count)
{
    size_t capacity = count > 2 * gateway->capacity ? count : 2 * gateway->capacity;
    bool ok = true;
    sphinx_seat_t *tables = sphinx_allocate(gateway->core, 2 * capacity * sizeof(*tables), &ok);
    uint8_t *room =
        sphinx_allocate(gateway->core, SPHINX_WIRED_HEADER_SIZE + capacity * ENTRY_MAX, &ok);

    if (!ok) {
        return;
    }
    if (gateway->count) {
        memcpy(tables, gateway->members, gateway->count * sizeof(*tables));
        sphinx_wipe(gateway->members, gateway->count * sizeof(*tables));
    }
    gateway->members = tables;
    gateway->spare = tables + capacity;
    gateway->capacity = capacity;
    gateway->room = room;
}

void sphinx_gateway_enrol(sphinx_gateway_t *gateway)
{
    const pki_directory_t *dir = gateway->core->directory;
    size_t wanted = 0;
    size_t count = 0;

    for (size_t i = 0; i < dir->count; i++) {
        wanted += _is_member(gateway->core, &dir->nodes[i]);
    }
    if (wanted > gateway->capacity || !gateway->room) {
        _make_room(gateway, wanted + 1);
    }
    for (size_t i = 0; i < dir->count && count < gateway->capacity; i++) {
        const pki_node_t *node = &dir->nodes[i];

        if (!_is_member(gateway->core, node)) {
            continue;
        }
        const sphinx_seat_t *known = sphinx_gateway_member(gateway, node->id);
        sphinx_seat_t *member = &gateway->spare[count++];
        if (known && memcmp(known->public_key, node->public_key, PKI_KEY_SIZE) == 0) {
            *member = *known;
        }
        else {
            *member = (sphinx_seat_t){ .id = node->id, .position = NO_POSITION };
            memcpy(member->public_key, node->public_key, PKI_KEY_SIZE);
        }
    }
    sphinx_seat_t *old = gateway->members;
    if (gateway->count) {
        sphinx_wipe(old, gateway->count * sizeof(*old));
    }
    gateway->members = gateway->spare;
    gateway->spare = old;
    gateway->count = count;
    gateway->core->stats.dropped[SPHINX_DROP_pool_full] += (uint32_t)(wanted - count);
}
