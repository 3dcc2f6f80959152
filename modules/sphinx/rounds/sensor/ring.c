/* SPDX-License-Identifier: LGPL-2.1-only */

/* The ring's memory, and which of its records go into which packet. Nothing here may look at
 * results or replies: two members with equal rings and marks must make equal choices. */

#include <string.h>

#include "ring.h"
#include "rounds/format/packet.h"

static size_t _memory_of(const sphinx_kept_t *kept)
{
    return sizeof(*kept) + kept->length;
}

sphinx_kept_t *sphinx_ring_next(const sphinx_ring_t *ring, const sphinx_kept_t *kept)
{
    size_t at = kept ? (size_t)((const uint8_t *)kept - ring->memory) + _memory_of(kept) : 0;

    return at < ring->used ? (sphinx_kept_t *)(ring->memory + at) : NULL;
}

sphinx_kept_t *sphinx_ring_add(sphinx_ring_t *ring, size_t length)
{
    sphinx_kept_t *kept = (sphinx_kept_t *)(ring->memory + ring->used);

    memset(kept, 0, sizeof(*kept));
    kept->length = (uint8_t)length;
    ring->used += _memory_of(kept);
    ring->bytes += SPHINX_RECORD_SIZE(length);
    ring->unstamped += SPHINX_RECORD_SIZE(length);
    return kept;
}

void sphinx_ring_drop_oldest(sphinx_ring_t *ring)
{
    const sphinx_kept_t *oldest = sphinx_ring_next(ring, NULL);
    size_t size = _memory_of(oldest);

    ring->bytes -= SPHINX_RECORD_SIZE((size_t)oldest->length);
    if (!oldest->stamp) {
        ring->unstamped -= SPHINX_RECORD_SIZE((size_t)oldest->length);
    }
    ring->used -= size;
    memmove(ring->memory, ring->memory + size, ring->used);
    sphinx_wipe(ring->memory + ring->used, size);
}

/* What a record takes of a packet with `room` bytes */
static size_t _share(const sphinx_kept_t *kept, size_t room)
{
    return kept->alone ? room : SPHINX_RECORD_SIZE((size_t)kept->length);
}

bool sphinx_ring_stamp(sphinx_ring_t *ring, uint32_t round, uint32_t round_s, size_t room)
{
    bool any = ring->unstamped > 0;
    uint16_t delay = 0;
    size_t used = 0;

    SPHINX_RING_EACH (kept, ring) {
        if (kept->stamp) {
            continue;
        }
        kept->stamp = round;
        /* it was accepted under routes with larger packets */
        if (SPHINX_RECORD_SIZE((size_t)kept->length) > room) {
            kept->finished = true;
            continue;
        }
        if (used + _share(kept, room) > room) {
            delay++;
            used = 0;
        }
        used += _share(kept, room);
        kept->delay = delay;
        kept->lane = (sphinx_lane_of(round, round_s) + delay) % 2;
    }
    ring->unstamped = 0;
    return any;
}

static bool _lane(const sphinx_choice_t *choice)
{
    return sphinx_lane_of(choice->round, choice->round_s);
}

static bool _may_go(const sphinx_kept_t *kept, const sphinx_choice_t *choice)
{
    return kept->stamp && !kept->finished && !kept->carried &&
           sphinx_kept_due(kept, choice->round_s) <= choice->round &&
           (!choice->repeats || kept->lane == _lane(choice));
}

/* The earliest due of the earlier ticks' records that may go and fit `left` bytes, or NULL */
static sphinx_kept_t *_earliest(const sphinx_ring_t *ring, const sphinx_choice_t *choice,
                                size_t left)
{
    sphinx_kept_t *best = NULL;

    SPHINX_RING_EACH (kept, ring) {
        if (_may_go(kept, choice) && kept->stamp != choice->round &&
            _share(kept, choice->room) <= left &&
            (!best ||
             sphinx_kept_due(kept, choice->round_s) < sphinx_kept_due(best, choice->round_s))) {
            best = kept;
        }
    }
    return best;
}

/* A record that is too long to fit beside a steady stream would never go. So once it is overdue, it
 * goes first in every second round of its lane, provided that the stream can catch up in the other.
 */
static sphinx_kept_t *_starved(const sphinx_ring_t *ring, const sphinx_choice_t *choice)
{
    sphinx_kept_t *earliest = _earliest(ring, choice, choice->room);
    size_t stream = 0;

    SPHINX_RING_EACH (kept, ring) {
        if (_may_go(kept, choice) && kept->stamp == choice->round) {
            stream += _share(kept, choice->room);
        }
    }
    if (!earliest || !choice->has_stream || choice->round / choice->round_s / 2 % 2 ||
        2 * stream > choice->room || stream + _share(earliest, choice->room) <= choice->room) {
        return NULL;
    }
    uint64_t waited = choice->round - sphinx_kept_due(earliest, choice->round_s);
    return waited >= (uint64_t)SPHINX_OVERDUE_ROUNDS * choice->round_s ? earliest : NULL;
}

static void _take(sphinx_kept_t *kept, const sphinx_choice_t *choice, size_t *left)
{
    kept->carried = true;
    *left -= _share(kept, choice->room);
    if (!choice->repeats) {
        /* its result is due two rounds after this one */
        kept->lane = _lane(choice);
        kept->delay = (uint16_t)((choice->round - kept->stamp) / choice->round_s);
    }
}

void sphinx_ring_choose(sphinx_ring_t *ring, const sphinx_choice_t *choice)
{
    size_t left = choice->room;
    sphinx_kept_t *next;

    SPHINX_RING_EACH (kept, ring) {
        if (kept->lane == _lane(choice)) {
            kept->carried = kept->first = false;
        }
    }
    if ((next = _starved(ring, choice))) {
        _take(next, choice, &left);
    }
    SPHINX_RING_EACH (kept, ring) {
        if (_may_go(kept, choice) && kept->stamp == choice->round &&
            _share(kept, choice->room) <= left) {
            _take(kept, choice, &left);
        }
    }
    while ((next = _earliest(ring, choice, left))) {
        _take(next, choice, &left);
    }
}

static size_t _write(sphinx_kept_t *kept, const sphinx_choice_t *choice, uint8_t *out)
{
    uint32_t age = (choice->round - kept->stamp) / choice->round_s;
    const sphinx_record_t record = {
        .id = kept->id,
        .age = age < SPHINX_AGE_MAX ? (uint16_t)age : SPHINX_AGE_MAX,
        .kind = SPHINX_RECORD_MESSAGE,
        .length = kept->length,
        .data = kept->data,
    };

    kept->repeated = kept->sent;
    kept->sent = true;
    kept->announced = false;
    return sphinx_record_write(&record, out);
}

bool sphinx_ring_write(sphinx_ring_t *ring, const sphinx_choice_t *choice, uint8_t *out)
{
    size_t used = 0;

    memset(out, 0, choice->room);
    /* this tick's records, and then the others */
    for (unsigned pass = 0; pass < 2; pass++) {
        SPHINX_RING_EACH (kept, ring) {
            if (kept->carried && kept->lane == _lane(choice) &&
                (kept->stamp == choice->round) == (pass == 0)) {
                kept->first = used == 0;
                used += _write(kept, choice, out + used);
            }
        }
    }
    return used > 0;
}
