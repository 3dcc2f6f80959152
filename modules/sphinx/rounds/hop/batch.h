/* SPDX-License-Identifier: LGPL-2.1-only */

/* One round's packets at one hop, with the keys and the permutation that their replies need. It
 * knows no clock and no directory. A function that returns a bool returns false if memory or the
 * generator fails. */

#pragma once

#include "rounds/format/packet.h"
#include "rounds/wired.h"
#include "sort.h"

typedef enum {
    SPHINX_PACKET_UNOPENED, /* the time ran out, or there is no key */
    SPHINX_PACKET_BAD_ALPHA,
    SPHINX_PACKET_BAD_MAC,
    SPHINX_PACKET_COPY,
    SPHINX_PACKET_WITHHELD, /* for the sake of its group, or with the whole batch */
    SPHINX_PACKET_GOOD,
    SPHINX_PACKET_STATES,
} sphinx_packet_state_t;

/* What stays in the order of arrival while the packets are shuffled */
typedef struct {
    sphinx_opened_t opened;
    uint32_t position; /* among all that came in, which is where its reply goes */
    uint16_t sender;   /* at the first mix, a member's id; else 0 */
    uint8_t state;     /* a sphinx_packet_state_t */
} sphinx_entry_t;

struct sphinx_batch {
    sphinx_round_t round;
    unsigned place;
    psa_key_id_t key;
    bool refused; /* by the server's host */
    size_t count;
    size_t capacity;
    sphinx_entry_t *entries;
    sphinx_rows_t rows; /* the entries' packets, until they are shuffled */
    uint32_t *origins;  /* for each packet that went out, its entry's index */
    size_t passed;      /* how many did */
};

/* Wipes and frees a block of the heap; NULL stands for none */
void sphinx_erase(void *block, size_t size);

/* NULL if it fails */
sphinx_batch_t *sphinx_batch_create(const sphinx_round_t *round, unsigned place, size_t capacity);

/* Wipes and releases it; NULL stands for none */
void sphinx_batch_destroy(sphinx_batch_t *batch);

/* Takes a copy of a packet. There must be room, and positions must rise. */
void sphinx_batch_add(sphinx_batch_t *batch, const uint8_t *packet, size_t position,
                      unsigned sender);

/* Before the opening: removes the entries that are withheld, and returns their number */
size_t sphinx_batch_compact(sphinx_batch_t *batch);

/* After the opening: destroys the key, and says whether there was one */
bool sphinx_batch_drop_key(sphinx_batch_t *batch);

/* How many entries are in each state */
void sphinx_batch_tally(const sphinx_batch_t *batch, uint32_t counts[SPHINX_PACKET_STATES]);

/* Withholds all packets that are good */
void sphinx_batch_withhold(sphinx_batch_t *batch);

/* At the server: keeps the first of packets with one hop key, as each key may seal one reply */
bool sphinx_batch_sift(sphinx_batch_t *batch);

/* Writes the good packets to `out` in a random order, and sets `passed` */
bool sphinx_batch_shuffle(sphinx_batch_t *batch, uint8_t *out);

/* Writes each of the `passed` replies, with this mix's layer, at its position in `out` */
bool sphinx_batch_return(const sphinx_batch_t *batch, const uint8_t *replies, uint8_t *out);
