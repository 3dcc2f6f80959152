/* SPDX-License-Identifier: LGPL-2.1-only */

/* What only the first mix does. Anyone can make packets that open, so it counts members: one
 * packet from each, whole groups, and enough of them. */

#include <stdlib.h>
#include <string.h>

#include "internal.h"

/* A member's key costs a scalar multiplication, so it is kept until the member gets another */
static bool _has_key(const sphinx_core_t *core, const pki_node_t *node, sphinx_member_t *member)
{
    if (memcmp(member->public_key, node->public_key, PKI_KEY_SIZE) == 0) {
        return !sphinx_is_zero(member->key, sizeof(member->key));
    }
    memcpy(member->public_key, node->public_key, PKI_KEY_SIZE);
    if (sphinx_member_key(core->directory, SPHINX_MEMBER_MIX, core->key, node->public_key,
                          member->key)) {
        sphinx_wipe(member, sizeof(*member));
        return false;
    }
    return true;
}

void sphinx_members_take(sphinx_cascade_t *hop, unsigned gateway, const uint8_t *entry,
                         size_t position)
{
    const pki_node_t *node = pki_by_id(hop->core->directory, (unsigned)sphinx_get(entry, 2));
    const uint8_t *packet = entry + 2 + SPHINX_MEMBER_MAC_SIZE;
    sphinx_member_t *member = node ? &hop->members[node->id] : NULL;
    sphinx_batch_t *batch = hop->turn.batch;
    uint8_t mac[SPHINX_MEMBER_MAC_SIZE];

    if (!node || node->gateway != gateway || !_has_key(hop->core, node, member) ||
        sphinx_member_mac(&batch->round, member->key, packet, mac) ||
        !sphinx_equal(mac, entry + 2, sizeof(mac))) {
        hop->stats.drop_member_mac++;
    }
    else if (member->taken_in == hop->serial) {
        sphinx_drop(hop->core, SPHINX_DROP_replay, NULL);
    }
    else if (batch->count == batch->capacity) {
        sphinx_drop(hop->core, SPHINX_DROP_pool_full, NULL);
    }
    else {
        member->taken_in = hop->serial;
        sphinx_batch_add(batch, packet, position, node->id);
    }
}

void sphinx_members_admit(sphinx_cascade_t *hop)
{
    const pki_directory_t *dir = hop->core->directory;
    sphinx_batch_t *batch = hop->turn.batch;
    uint8_t held[(UINT16_MAX + 1) / 8] = { 0 };
    size_t admitted = 0;

    for (size_t i = 0; i < batch->count; i++) {
        const sphinx_entry_t *entry = &batch->entries[i];
        if (entry->fate == SPHINX_FATE_GOOD) {
            hop->members[entry->member].opened_in = hop->serial;
            hop->members[entry->member].seen = batch->round.start;
        }
    }
    hop->stats.groups_held = 0;
    for (const pki_node_t *node = dir->nodes; node < dir->nodes + dir->count; node++) {
        if (node->group && hop->members[node->id].opened_in != hop->serial &&
            !(held[node->group / 8] >> node->group % 8 & 1)) {
            held[node->group / 8] |= (uint8_t)(1 << node->group % 8);
            hop->stats.groups_held++;
        }
    }
    for (size_t i = 0; i < batch->count; i++) {
        sphinx_entry_t *entry = &batch->entries[i];
        const pki_node_t *node = pki_by_id(dir, entry->member);

        if (entry->fate == SPHINX_FATE_GOOD &&
            (!node || (held[node->group / 8] >> node->group % 8 & 1))) {
            entry->fate = SPHINX_FATE_WITHHELD;
        }
        admitted += entry->fate == SPHINX_FATE_GOOD;
    }
    if (admitted >= hop->turn.params.min_batch) {
        return;
    }
    hop->stats.rounds_too_small++;
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->entries[i].fate == SPHINX_FATE_GOOD) {
            batch->entries[i].fate = SPHINX_FATE_WITHHELD;
        }
    }
}

void sphinx_members_forget(sphinx_cascade_t *hop)
{
    if (hop->members) {
        sphinx_wipe(hop->members, (PKI_ID_MAX + 1) * sizeof(*hop->members));
        free(hop->members);
        hop->members = NULL;
    }
}
