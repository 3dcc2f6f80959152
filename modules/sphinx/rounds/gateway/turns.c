/* SPDX-License-Identifier: LGPL-2.1-only */

/* Who has which turn. The members that the gateway has heard lately, its *regulars*, share the time
 * evenly, group by group.
 *
 * A channel with more regulars than turns would lose some upload of nearly every group. So the
 * groups then take shifts, and the others are told to rest. Their messages wait in their rings. */

#include <stdlib.h>

#include "gateway.h"

/* Regulars who share one timetable */
typedef struct {
    sphinx_guest_t **members;
    size_t count;
} row_t;

static uint64_t _span_ms(const sphinx_gateway_t *gateway)
{
    return (uint64_t)gateway->round.round_s * (AT_CHANCES - AT_UPLOADS);
}

/* How many turns one channel can have */
static size_t _room(const sphinx_gateway_t *gateway)
{
    const sphinx_gateway_round_t *round = &gateway->round;
    const size_t bytes =
        SPHINX_UPLOAD_EXTRA + SPHINX_RESPONSE_EXTRA + round->submission_size + round->reply_size;

    return _span_ms(gateway) / SPHINX_EXCHANGE_MS(bytes);
}

static uint8_t _pace(const sphinx_gateway_t *gateway, size_t sharing)
{
    uint64_t pace = _span_ms(gateway) / (sharing ? sharing : 1) / SPHINX_PACE_MS;

    return (uint8_t)sphinx_earlier(pace, SPHINX_PACE_MAX);
}

static bool _is_regular(const sphinx_gateway_t *gateway, const sphinx_guest_t *member)
{
    const sphinx_gateway_round_t *round = &gateway->round;

    return member->presence.heard &&
           round->start - member->presence.heard <=
               (uint32_t)(SPHINX_HEARD_ROUNDS + member->rested) * round->round_s;
}

/* Whether a regular has to join in this round, as it lacks the ticket that an upload brings */
static bool _lags(const sphinx_gateway_t *gateway, const sphinx_guest_t *member)
{
    const sphinx_gateway_round_t *round = &gateway->round;
    const bool rests = round->start - member->presence.heard <= member->rested * round->round_s;

    return !rests && member->presence.present + round->round_s < round->start;
}

static int _order(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int _by_group(const void *one, const void *other)
{
    const sphinx_guest_t *a = *(sphinx_guest_t *const *)one;
    const sphinx_guest_t *b = *(sphinx_guest_t *const *)other;

    return a->group != b->group ? _order(a->group, b->group)
                                : _order(a->presence.id, b->presence.id);
}

static int _by_radio(const void *one, const void *other)
{
    const sphinx_guest_t *a = *(sphinx_guest_t *const *)one;
    const sphinx_guest_t *b = *(sphinx_guest_t *const *)other;

    return a->radio != b->radio ? _order(a->radio, b->radio) : _by_group(one, other);
}

static void _deal_evenly(const sphinx_gateway_t *gateway, row_t row)
{
    for (size_t i = 0; i < row.count; i++) {
        row.members[i]->turn = (uint16_t)(SPHINX_TURNS * i / row.count);
        row.members[i]->pace = _pace(gateway, row.count);
    }
}

/* How many of the row are in the group that begins at `first`. Without groups, that is one. */
static size_t _group_size(row_t row, size_t first)
{
    const uint16_t group = row.members[first]->group;
    size_t end = first + 1;

    while (group && end < row.count && row.members[end]->group == group) {
        end++;
    }
    return end - first;
}

/* The row is a circle, and a shift has the groups that begin on an arc of it. The arc moves on by
 * what it has left out, so that those who have rested come next. */
static void _deal_shifts(const sphinx_gateway_t *gateway, row_t row, size_t room)
{
    const uint32_t next = gateway->round.start / gateway->round.round_s + 1;
    size_t largest = 0;

    for (size_t first = 0, size; first < row.count; first += size) {
        size = _group_size(row, first);
        largest = size > largest ? size : largest;
    }
    room = room > largest ? room : largest;
    const size_t arc = room - (largest - 1);

    for (size_t first = 0, size; first < row.count; first += size) {
        uint64_t shift = next / SPHINX_SHIFT_ROUNDS;
        uint64_t rest = 0;
        size_t place = (first + shift * arc) % row.count;

        while (place >= arc && rest < SPHINX_REST_MAX) {
            rest = ++shift * SPHINX_SHIFT_ROUNDS - next;
            place = (place + arc) % row.count;
        }
        size = _group_size(row, first);
        for (size_t i = 0; i < size; i++) {
            sphinx_guest_t *member = row.members[first + i];

            member->turn = (uint16_t)(SPHINX_TURNS * (place + i) / room);
            member->pace = rest
                               ? (uint8_t)(SPHINX_PACE_REST | sphinx_earlier(rest, SPHINX_REST_MAX))
                               : _pace(gateway, room);
        }
    }
}

/* Routers may be in each other's range, so they have a timetable each only if one is too small. */
static void _deal(const sphinx_gateway_t *gateway, row_t all)
{
    const size_t room = _room(gateway);

    qsort(all.members, all.count, sizeof(*all.members), all.count > room ? _by_radio : _by_group);
    if (all.count <= room) {
        _deal_evenly(gateway, all);
        return;
    }
    for (row_t row = { all.members, 0 }; row.members < all.members + all.count;
         row.members += row.count) {
        row.count = 1;
        while (row.members + row.count < all.members + all.count &&
               row.members[row.count]->radio == row.members[0]->radio) {
            row.count++;
        }
        if (row.count > room && row.members[0]->radio) {
            _deal_shifts(gateway, row, room);
        }
        else {
            _deal_evenly(gateway, row);
        }
    }
}

void sphinx_gateway_deal_turns(sphinx_gateway_t *gateway)
{
    const size_t gateways = pki_count(gateway->core->directory, PKI_ROLE_GATEWAY);
    const size_t expected = gateway->count / (gateways ? gateways : 1);
    row_t row = { calloc(gateway->count + 1, sizeof(*row.members)), 0 };
    size_t lagging = 0;

    /* Without memory, all have the turns of newcomers. */
    for (size_t i = 0; row.members && i < gateway->count; i++) {
        if (_is_regular(gateway, &gateway->members[i])) {
            row.members[row.count++] = &gateway->members[i];
            lagging += _lags(gateway, &gateway->members[i]);
        }
    }
    for (size_t i = 0; i < gateway->count; i++) {
        sphinx_guest_t *member = &gateway->members[i];

        member->turn = (uint16_t)(member->presence.id * SPHINX_TURNS_STEP);
        member->pace = _pace(gateway, row.count > expected ? row.count : expected);
    }
    if (row.count > 0) {
        _deal(gateway, row);
    }
    if (row.count > 0 && lagging * SPHINX_CALM_SHARE <= _room(gateway)) {
        for (size_t i = 0; i < gateway->count; i++) {
            gateway->members[i].pace |= SPHINX_PACE_CALM;
        }
    }
    gateway->regulars = row.count;
    free(row.members);
}

void sphinx_gateway_place(sphinx_guest_t *member, const pki_endpoint_t *from)
{
    const bool is_link_local = from->address[0] == 0xfe && from->address[1] == 0x80;

    member->radio = is_link_local ? sphinx_get(from->address, 8) : 0;
    member->rested = member->pace & SPHINX_PACE_REST ? member->pace & SPHINX_PACE_MAX : 0;
}
