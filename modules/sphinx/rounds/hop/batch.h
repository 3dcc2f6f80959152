/* SPDX-License-Identifier: LGPL-2.1-only */

/* One round's packets at one hop, with the keys and the permutation that their replies need. It
 * knows no clock and no directory. A function that returns a bool returns false if memory or the
 * generator fails. */

#pragma once

#include "rounds/format/packet.h"
#include "rounds/wired.h"
#include "sort.h"

typedef enum {
    SPHINX_FATE_UNOPENED, /* the time ran out, or there is no key */
    SPHINX_FATE_BAD_ALPHA,
    SPHINX_FATE_BAD_MAC,
    SPHINX_FATE_COPY,
    SPHINX_FATE_WITHHELD, /* for the sake of a group, or of min_batch */
    SPHINX_FATE_GOOD,
    SPHINX_FATE_WAITING, /* at the server: for the application's answer */
} sphinx_fate_t;

/* What stays in the order of arrival while the packets are shuffled */
typedef struct {
    sphinx_opened_t opened;
    uint32_t position; /* among all that came in, which is where its reply goes */
    uint16_t member;   /* at the first mix; else 0 */
    uint8_t fate;
} sphinx_entry_t;

struct sphinx_batch {
    sphinx_round_t round;
    unsigned place;
    psa_key_id_t key;
    size_t count;
    size_t capacity;
    sphinx_entry_t *entries;
    sphinx_rows_t rows; /* the entries' packets, until they are shuffled */
    uint32_t *table;    /* open addressing by tag: 1 + an entry's index, or 0 */
    unsigned table_bits;
    uint64_t table_key;
    uint32_t *origins; /* for each packet that went out, its entry's index */
    size_t passed;     /* how many did */
};

/* NULL if it fails */
sphinx_batch_t *sphinx_batch_create(const sphinx_round_t *round, unsigned place, size_t capacity);

/* Wipes and releases it; NULL stands for none */
void sphinx_batch_destroy(sphinx_batch_t *batch);

/* Takes a copy of a packet. There must be room, and positions must rise */
void sphinx_batch_add(sphinx_batch_t *batch, const uint8_t *packet, size_t position,
                      unsigned member);

/* The cell of the table that holds the entry with this tag, or where it belongs */
uint32_t *sphinx_batch_find(const sphinx_batch_t *batch, const uint8_t tag[SPHINX_ROUND_TAG_SIZE]);

/* After the opening: destroys the key, keeps the first of equal tags, and empties the table */
void sphinx_batch_sift(sphinx_batch_t *batch);

/* Shuffles the good packets, and sets `passed`. Returns a block that the caller frees, with the
 * packets after SPHINX_WIRED_HEADER_SIZE bytes, or NULL if it fails */
uint8_t *sphinx_batch_shuffle(sphinx_batch_t *batch);

/* Writes each of the `passed` replies, with this mix's layer, at its position in `out` */
bool sphinx_batch_return(const sphinx_batch_t *batch, const uint8_t *replies, uint8_t *out);
