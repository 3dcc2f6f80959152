/* SPDX-License-Identifier: LGPL-2.1-only */

#include <stdlib.h>
#include <string.h>

#include "batch.h"
#include "roster.h"

#define KEYS_A_STEP 64

static int _compare_member(const void *id, const void *member)
{
    return (int)*(const unsigned *)id - ((const sphinx_member_t *)member)->presence.id;
}

static int _compare_groups(const void *a, const void *b)
{
    return (int)((const sphinx_group_t *)a)->name - (int)((const sphinx_group_t *)b)->name;
}

sphinx_member_t *sphinx_roster_find(const sphinx_roster_t *roster, unsigned id)
{
    if (roster->count == 0) {
        return NULL;
    }
    return bsearch(&id, roster->members, roster->count, sizeof(*roster->members), _compare_member);
}

sphinx_group_t *sphinx_roster_group_from(const sphinx_roster_t *roster, uint32_t name)
{
    size_t low = 0;

    for (size_t high = roster->group_count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (roster->groups[middle].name < name) {
            low = middle + 1;
        }
        else {
            high = middle;
        }
    }
    return roster->groups + low;
}

static const sphinx_group_t *_find_group(const sphinx_roster_t *roster, uint32_t name)
{
    if (roster->group_count == 0) {
        return NULL;
    }
    const sphinx_group_t *group = sphinx_roster_group_from(roster, name);
    return group < roster->groups + roster->group_count && group->name == name ? group : NULL;
}

static uint32_t _group_name(const pki_node_t *node)
{
    return node->group ? node->group : (UINT16_MAX + 1U) + node->id;
}

static void _list_groups(sphinx_roster_t *next, const sphinx_roster_t *old,
                         const pki_directory_t *dir)
{
    size_t listed = 0;

    for (const pki_node_t *node = dir->nodes; node < dir->nodes + dir->count; node++) {
        if (node->roles & PKI_ROLE_CLIENT) {
            next->groups[listed++].name = _group_name(node);
        }
    }
    qsort(next->groups, listed, sizeof(*next->groups), _compare_groups);
    for (size_t i = 0; i < listed; i++) {
        uint32_t name = next->groups[i].name;

        if (next->group_count == 0 || next->groups[next->group_count - 1].name != name) {
            const sphinx_group_t *known = _find_group(old, name);
            sphinx_group_t *group = &next->groups[next->group_count++];

            *group = known ? *known : (sphinx_group_t){ .name = name };
            group->size = 0;
        }
    }
}

static void _list_members(sphinx_roster_t *next, const sphinx_roster_t *old,
                          const pki_directory_t *dir)
{
    for (const pki_node_t *node = dir->nodes; node < dir->nodes + dir->count; node++) {
        if (!(node->roles & PKI_ROLE_CLIENT)) {
            continue;
        }
        const sphinx_member_t *known = sphinx_roster_find(old, node->id);
        sphinx_group_t *group = sphinx_roster_group_from(next, _group_name(node));
        sphinx_member_t *member = &next->members[next->count++];

        if (known && memcmp(known->public_key, node->public_key, PKI_KEY_SIZE) == 0) {
            *member = *known;
        }
        else {
            member->presence.id = node->id;
            memcpy(member->public_key, node->public_key, PKI_KEY_SIZE);
            group->ban = 0; /* it may have replaced the one that spoilt the sums */
        }
        member->group = (uint32_t)(group - next->groups);
        group->size++;
    }
}

void sphinx_roster_clear(sphinx_roster_t *roster)
{
    sphinx_erase(roster->members, roster->count * sizeof(*roster->members));
    free(roster->groups);
    *roster = (sphinx_roster_t){ 0 };
}

bool sphinx_roster_update(sphinx_roster_t *roster, const sphinx_core_t *core)
{
    const pki_directory_t *dir = core->directory;

    if (roster->members && roster->serial == dir->serial) {
        return true;
    }
    const size_t room = pki_count(dir, PKI_ROLE_CLIENT) + 1;
    sphinx_roster_t next = {
        .serial = dir->serial,
        .members = calloc(room, sizeof(*next.members)),
        .groups = calloc(room, sizeof(*next.groups)),
    };
    if (!next.members || !next.groups) {
        sphinx_roster_clear(&next);
        return false;
    }
    _list_groups(&next, roster, dir);
    _list_members(&next, roster, dir);
    sphinx_roster_clear(roster);
    *roster = next;
    return true;
}

const uint8_t *sphinx_roster_key(const sphinx_core_t *core, sphinx_member_t *member)
{
    if (!member->derived) {
        int res = sphinx_member_key(core->directory, SPHINX_MEMBER_MIX, core->key,
                                    member->public_key, member->key);

        member->has_key = res == 0;
        member->derived = res != SPHINX_ERR_CRYPTO;
    }
    return member->has_key ? member->key : NULL;
}

void sphinx_roster_prepare(sphinx_roster_t *roster, const sphinx_core_t *core)
{
    for (unsigned made = 0; made < KEYS_A_STEP && roster->derived < roster->count;) {
        sphinx_member_t *member = &roster->members[roster->derived++];

        made += !member->derived;
        sphinx_roster_key(core, member);
    }
}
