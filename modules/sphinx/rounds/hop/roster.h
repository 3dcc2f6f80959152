/* SPDX-License-Identifier: LGPL-2.1-only */

/* The members and their groups, as a mix needs them. All mixes with one directory list both in the
 * same order, so their messages need not name them. A round keeps the roster that it began with. */

#pragma once

#include "rounds/format/member.h"
#include "rounds/wired.h"

typedef struct {
    uint8_t public_key[PKI_KEY_SIZE];
    uint8_t key[SPHINX_KEY_SIZE];
    bool derived;   /* it has tried to make `key` */
    bool has_key;   /* and that has worked */
    uint32_t group; /* an index */
    /* the rest, but for its id, is the first mix's */
    sphinx_presence_t presence;
    bool submitted;                   /* the round in hand has its packet */
    uint64_t checks[SPHINX_SUMS_MAX]; /* that came with it */
} sphinx_member_t;

typedef struct {
    uint32_t name; /* its number; a member without a group is one by itself, at 2^16 plus its id */
    uint32_t size;
    /* of the round in hand */
    bool admitted;
    sphinx_mark_t mark;
    /* the rest is the first mix's */
    uint32_t submitted; /* members whose packets have come */
    bool shed;
    uint32_t present; /* members whose packets have opened */
    bool wants_fresh;
    uint8_t standing;       /* a sphinx_standing_t */
    sphinx_mark_t marks[2]; /* by lane, as they are stored */
    bool suspected;
    uint8_t strikes; /* times that it has been shut out lately */
    uint32_t ban;    /* rounds until it is tried again */
    uint32_t parole; /* rounds until its strikes are forgotten */
} sphinx_group_t;

typedef struct {
    uint32_t serial;          /* of its directory; 0 if it is empty */
    sphinx_member_t *members; /* by rising id */
    size_t count;
    sphinx_group_t *groups; /* by rising name */
    size_t group_count;
    size_t derived; /* the first so many members need no further scalar multiplication */
} sphinx_roster_t;

/* Brings the roster up to the node's directory. Those who stay keep what is known of them. False if
 * there is no memory, which changes nothing. */
bool sphinx_roster_update(sphinx_roster_t *roster, const sphinx_core_t *core);

void sphinx_roster_clear(sphinx_roster_t *roster);

/* NULL if there is none */
sphinx_member_t *sphinx_roster_find(const sphinx_roster_t *roster, unsigned id);

/* The first group with this name or a later one, or the end of the groups */
sphinx_group_t *sphinx_roster_group_from(const sphinx_roster_t *roster, uint32_t name);

/* The key that the mix shares with a member; NULL if its public key is of no use */
const uint8_t *sphinx_roster_key(const sphinx_core_t *core, sphinx_member_t *member);

/* Makes some of the keys that are missing, so that no round has to wait for them */
void sphinx_roster_prepare(sphinx_roster_t *roster, const sphinx_core_t *core);

#define SPHINX_EACH_MEMBER(member, roster)            \
    for (sphinx_member_t *member = (roster)->members; \
         member < (roster)->members + (roster)->count; member++)

#define SPHINX_EACH_GROUP(group, roster)           \
    for (sphinx_group_t *group = (roster)->groups; \
         group < (roster)->groups + (roster)->group_count; group++)
