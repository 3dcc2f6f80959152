/* SPDX-License-Identifier: LGPL-2.1-only */

#include <string.h>

#include "flash.h"
#include "packet/crypto.h"

enum {
    SEQUENCE_AT = 4,
    LENGTH_AT = 8,
    CRC_AT = 12,
};

static const uint8_t _magic[SEQUENCE_AT] = { 'S', 'P', 'X', 1 };

/* without a table or a branch, as the bytes may be a key */
uint32_t sphinx_flash_crc(uint32_t crc, const uint8_t *data, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        crc ^= data[i];
        for (unsigned bit = 0; bit < 8; bit++) {
            crc = crc >> 1 ^ (0xedb88320 & -(crc & 1));
        }
    }
    return crc;
}

static uint32_t _checksum(const uint8_t *header, const uint8_t *data)
{
    uint32_t crc = sphinx_flash_crc(UINT32_MAX, header, CRC_AT);

    return ~sphinx_flash_crc(crc, data, (size_t)sphinx_get(header + LENGTH_AT, 4));
}

static sphinx_area_t _slot(sphinx_area_t area, unsigned index)
{
    return (sphinx_area_t){ area.start + index * (area.size / 2), area.size / 2 };
}

/* counts from 1; 0 unless the slot is valid */
static uint32_t _sequence(sphinx_area_t slot)
{
    const uint8_t *header = slot.start;
    bool valid = memcmp(header, _magic, sizeof(_magic)) == 0 &&
                 sphinx_get(header + LENGTH_AT, 4) <= slot.size - SPHINX_FLASH_BLOCK &&
                 sphinx_get(header + CRC_AT, 4) == _checksum(header, header + SPHINX_FLASH_BLOCK);

    return valid ? (uint32_t)sphinx_get(header + SEQUENCE_AT, 4) : 0;
}

/* the index of the slot in use, and its sequence number, which is 0 if there is none */
static unsigned _newest(sphinx_area_t area, uint32_t *sequence)
{
    uint32_t first = _sequence(_slot(area, 0));
    uint32_t second = _sequence(_slot(area, 1));

    *sequence = first > second ? first : second;
    return first > second ? 0 : 1;
}

static void _erase(sphinx_area_t area)
{
    for (size_t at = 0; at < area.size; at += sphinx_flash_page_size) {
        sphinx_flash_erase(area.start + at);
    }
}

pki_bytes_t sphinx_area_load(sphinx_area_t area)
{
    uint32_t sequence;
    const uint8_t *header = _slot(area, _newest(area, &sequence)).start;

    if (!sequence) {
        return (pki_bytes_t){ NULL, 0 };
    }
    return (pki_bytes_t){ header + SPHINX_FLASH_BLOCK, (size_t)sphinx_get(header + LENGTH_AT, 4) };
}

bool sphinx_area_save(sphinx_area_t area, const pki_bytes_t *parts, size_t count)
{
    uint32_t sequence;
    sphinx_area_t spare = _slot(area, !_newest(area, &sequence));
    sphinx_writer_t writer = { spare, SPHINX_FLASH_BLOCK, SPHINX_FLASH_BLOCK, false, { 0 } };
    uint8_t *header = (uint8_t *)writer.block;

    sphinx_flash_erase(spare.start);
    for (size_t i = 0; i < count; i++) {
        sphinx_writer_append(&writer, parts[i].data, parts[i].length);
    }
    bool written = sphinx_writer_finish(&writer);

    sphinx_wipe(header, SPHINX_FLASH_BLOCK);
    if (!written) {
        return false;
    }
    memcpy(header, _magic, sizeof(_magic));
    sphinx_put(header + SEQUENCE_AT, sequence + 1, 4);
    sphinx_put(header + LENGTH_AT, writer.length - SPHINX_FLASH_BLOCK, 4);
    sphinx_put(header + CRC_AT, _checksum(header, spare.start + SPHINX_FLASH_BLOCK), 4);
    sphinx_flash_program(spare.start, writer.block);
    return _sequence(spare) == sequence + 1;
}

bool sphinx_area_erase(sphinx_area_t area)
{
    uint32_t sequence;
    unsigned newest = _newest(area, &sequence);

    _erase(_slot(area, !newest));
    _erase(_slot(area, newest));
    return sphinx_area_is_blank(area);
}

bool sphinx_area_is_damaged(sphinx_area_t area)
{
    return !sphinx_area_load(area).data &&
           (memcmp(_slot(area, 0).start, _magic, sizeof(_magic)) == 0 ||
            memcmp(_slot(area, 1).start, _magic, sizeof(_magic)) == 0);
}

void sphinx_area_tidy(sphinx_area_t area)
{
    if (!sphinx_area_load(area).data && !sphinx_area_is_blank(area)) {
        _erase(area);
    }
}
