/* SPDX-License-Identifier: LGPL-2.1-only */

/* A ring of blocks, for what changes too often for an area. A page is erased when the ring comes
 * round to it. A block that a power cut has spoilt, or that is worn out, is passed over.
 *
 * block   | version (1) | sequence (4) | data | CRC-32 of all that (4) |, padded */

#include <string.h>

#include "flash.h"
#include "packet/crypto.h"

#define VERSION 1

enum {
    SEQUENCE_AT = 1,
    DATA_AT = 5,
    CRC_AT = DATA_AT + SPHINX_JOURNAL_DATA,
};

/* counts from 1; 0 unless the block is valid */
static uint32_t _sequence(const uint8_t *block)
{
    bool valid = block[0] == VERSION &&
                 sphinx_get(block + CRC_AT, 4) == ~sphinx_flash_crc(UINT32_MAX, block, CRC_AT);

    return valid ? (uint32_t)sphinx_get(block + SEQUENCE_AT, 4) : 0;
}

static size_t _after(const sphinx_journal_t *journal, size_t at)
{
    return (at + SPHINX_FLASH_BLOCK) % journal->area.size;
}

void sphinx_journal_open(sphinx_journal_t *journal, sphinx_area_t area)
{
    *journal = (sphinx_journal_t){ .area = area };
    for (size_t at = 0; at < area.size; at += SPHINX_FLASH_BLOCK) {
        uint32_t sequence = _sequence(area.start + at);

        if (sequence > journal->sequence) {
            journal->sequence = sequence;
            journal->next = _after(journal, at);
        }
    }
}

bool sphinx_journal_append(sphinx_journal_t *journal, const void *data)
{
    uint32_t words[SPHINX_FLASH_BLOCK / 4] = { 0 };
    uint8_t *block = (uint8_t *)words;

    block[0] = VERSION;
    sphinx_put(block + SEQUENCE_AT, journal->sequence + 1, 4);
    memcpy(block + DATA_AT, data, SPHINX_JOURNAL_DATA);
    sphinx_put(block + CRC_AT, ~sphinx_flash_crc(UINT32_MAX, block, CRC_AT), 4);

    /* A flash that takes nothing must not cost more than one page of old entries. */
    size_t at = journal->next;
    for (size_t tried = 0; tried < sphinx_flash_page_size; tried += SPHINX_FLASH_BLOCK) {
        const sphinx_area_t place = { journal->area.start + at, SPHINX_FLASH_BLOCK };

        if (at % sphinx_flash_page_size == 0) {
            sphinx_flash_erase(place.start);
        }
        at = _after(journal, at);
        if (sphinx_area_is_blank(place)) {
            sphinx_flash_program(place.start, words);
        }
        if (_sequence(place.start) == journal->sequence + 1) {
            journal->sequence++;
            journal->next = at;
            return true;
        }
    }
    return false;
}

const uint8_t *sphinx_journal_read(const sphinx_journal_t *journal, size_t *position)
{
    while (*position < journal->area.size) {
        const uint8_t *block =
            journal->area.start + (journal->next + *position) % journal->area.size;

        *position += SPHINX_FLASH_BLOCK;
        if (_sequence(block)) {
            return block + DATA_AT;
        }
    }
    return NULL;
}

bool sphinx_journal_erase(sphinx_journal_t *journal)
{
    for (size_t at = 0; at < journal->area.size; at += sphinx_flash_page_size) {
        const sphinx_area_t page = { journal->area.start + at, sphinx_flash_page_size };

        if (!sphinx_area_is_blank(page)) {
            sphinx_flash_erase(page.start);
        }
    }
    journal->next = 0;
    return sphinx_area_is_blank(journal->area);
}
