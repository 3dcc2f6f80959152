/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* A sensor's newest messages, the oldest first.
 *
 * What the ring holds depends on nothing but the messages that the application has sent. So the
 * members of a group have equal rings, whatever each has heard from its gateway. */

#include "parts/format.h"
#include "rounds/format/record.h"
#include "rounds/limits.h"

/* A message or a part in the ring. They lie back to back, each with its data. */
typedef struct __attribute__((packed)) {
    sphinx_result_cb_t callback; /* handed back with the result */
    void *arg;
    uint32_t stamp; /* the round of its tick; 0 until then */
    uint16_t delay; /* rounds from its stamp until it is due */
    bool lane : 1;
    bool alone : 1;      /* it shares no packet, as its answer must get back */
    bool carried : 1;    /* it is in the latest packet of its lane */
    bool first : 1;      /* and is that packet's first record */
    bool sent : 1;       /* some packet has carried it */
    bool announced : 1;  /* the application has heard of the latest such packet */
    bool repeated : 1;   /* that was not the first */
    bool finished : 1;   /* no further packet will */
    bool overdue : 1;    /* it has waited for its result as long as any does */
    bool told : 1;       /* the application has had its result */
    bool replied : 1;    /* a valid reply has come for a packet that carried it */
    bool has_answer : 1; /* its lane holds the data of that reply */
    uint8_t status : 3;  /* a sphinx_answer_status_t */
    sphinx_id_t id;
    uint8_t length;
    uint8_t data[];
} sphinx_kept_t;

/* `bytes` and `unstamped` count each entry as the record that it is in a packet. */
typedef struct {
    uint8_t *memory;
    size_t used; /* bytes of `memory` */
    size_t bytes;
    size_t unstamped;
} sphinx_ring_t;

/* What the parts of a long message take as records */
#define SPHINX_RING_PARTS(length, data_size) \
    ((length) + SPHINX_PART_COUNT(length, data_size) * SPHINX_RECORD_SIZE(SPHINX_PART_HEADER))

/* The memory of a ring that may get long messages of `message_max` bytes, or none if that is 0.
 * It is fullest when all its messages are empty. */
#define SPHINX_RING_MEMORY(message_max)                                       \
    (((SPHINX_RING_BYTES + SPHINX_RING_PARTS(message_max, SPHINX_DATA_MIN)) / \
          SPHINX_RECORD_EXTRA +                                               \
      1) *                                                                    \
     sizeof(sphinx_kept_t))

/* The entry after `kept`, or the oldest if that is NULL. NULL if there is none. */
sphinx_kept_t *sphinx_ring_next(const sphinx_ring_t *ring, const sphinx_kept_t *kept);

#define SPHINX_RING_EACH(kept, ring)                               \
    for (sphinx_kept_t *kept = sphinx_ring_next(ring, NULL); kept; \
         kept = sphinx_ring_next(ring, kept))

/* Appends a zeroed entry with room for `length` bytes. The caller has made room. */
sphinx_kept_t *sphinx_ring_add(sphinx_ring_t *ring, size_t length);

/* Moves all other entries */
void sphinx_ring_drop_oldest(sphinx_ring_t *ring);

/* Stamps all that has no stamp yet, and cuts it into packetfuls of `room` bytes that are due in
 * consecutive rounds. False if there is nothing. */
bool sphinx_ring_stamp(sphinx_ring_t *ring, uint32_t round, uint32_t round_s, size_t room);

/* A packet that is to be filled */
typedef struct {
    uint32_t round;
    uint32_t round_s;
    size_t room;     /* bytes for records */
    bool repeats;    /* what is unfinished goes again. Else each record goes once, in any lane */
    bool has_stream; /* the application has sent in each of the lane's latest ticks */
} sphinx_choice_t;

/* Sets `carried` in the packet's lane */
void sphinx_ring_choose(sphinx_ring_t *ring, const sphinx_choice_t *choice);

/* Writes the records that were chosen, and zeros after them. False if there are none. */
bool sphinx_ring_write(sphinx_ring_t *ring, const sphinx_choice_t *choice, uint8_t *out);

static inline uint64_t sphinx_kept_due(const sphinx_kept_t *kept, uint32_t round_s)
{
    return kept->stamp + (uint64_t)kept->delay * round_s;
}
