/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* Data in a chip's own flash that outlives a power cut at any moment. Nothing here needs RIOT.
 *
 * Each item has an area of two slots. A new version goes into the slot that is not in use, and its
 * header goes last. The version in use is the valid one with the higher sequence number.
 *
 * slot    | header, padded to a block | data |
 * header  | "SPX" | version (1) | sequence (4) | length (4) | CRC-32 of all that and the data (4) |
 *
 * Numbers are big-endian. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "pki.h"

/* What is programmed at once, and once between two erasures. A row of the SAM R21 takes only eight
 * writes. */
#define SPHINX_FLASH_BLOCK 64

/* The chip. Its flash can be read like memory, and an erased byte is 0xff. */

extern const size_t sphinx_flash_page_size;
void sphinx_flash_erase(const uint8_t *page);
void sphinx_flash_program(const uint8_t *at, const uint32_t block[SPHINX_FLASH_BLOCK / 4]);

/* whole pages */
typedef struct {
    const uint8_t *start;
    size_t size;
} sphinx_area_t;

static inline bool sphinx_area_is_blank(sphinx_area_t area)
{
    uint8_t bits = 0xff;

    for (size_t i = 0; i < area.size; i++) {
        bits &= area.start[i];
    }
    return bits == 0xff;
}

/* writer.c: fills an area from its start, and erases each page as it gets there */

typedef struct {
    sphinx_area_t area;
    size_t length;  /* bytes so far */
    size_t written; /* those of them that have left the block */
    bool failed;
    uint32_t block[SPHINX_FLASH_BLOCK / 4];
} sphinx_writer_t;

/* false if the area is full or the flash is worn out; all later calls then fail too */
bool sphinx_writer_append(sphinx_writer_t *writer, const void *data, size_t length);
/* writes the last bytes; nothing more can be appended */
bool sphinx_writer_finish(sphinx_writer_t *writer);

/* area.c */

/* the data, in place; NULL if there is no valid version */
pki_bytes_t sphinx_area_load(sphinx_area_t area);
/* Replaces the data by these parts, which may lie in the old version. False if that one stays. */
bool sphinx_area_save(sphinx_area_t area, const pki_bytes_t *parts, size_t count);
/* Erases both slots; false if a bit is left. A cut never brings the older version back. */
bool sphinx_area_erase(sphinx_area_t area);
/* whether there is no valid version, although a header has been begun */
bool sphinx_area_is_damaged(sphinx_area_t area);
/* For the boot: erases what a cut has left in an area that has no valid version. */
void sphinx_area_tidy(sphinx_area_t area);
/* goes on with a CRC-32, which begins as all ones and is inverted at its end */
uint32_t sphinx_flash_crc(uint32_t crc, const uint8_t *data, size_t length);

/* journal.c: keeps the latest entries, which are all but a page of them */

#define SPHINX_JOURNAL_DATA 32 /* bytes in an entry */

typedef struct {
    sphinx_area_t area; /* at least two pages */
    size_t next;        /* where the next entry goes */
    uint32_t sequence;  /* how many have been appended */
} sphinx_journal_t;

void sphinx_journal_open(sphinx_journal_t *journal, sphinx_area_t area);
/* false if the flash does not take it */
bool sphinx_journal_append(sphinx_journal_t *journal, const void *data);
/* The next entry, oldest first, or NULL after the last. `position` begins as 0. */
const uint8_t *sphinx_journal_read(const sphinx_journal_t *journal, size_t *position);
/* False if a bit is left. The next entry's sequence number goes on from the last. */
bool sphinx_journal_erase(sphinx_journal_t *journal);
