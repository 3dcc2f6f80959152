/* SPDX-License-Identifier: LGPL-2.1-only */

/* The chip's own flash. This has not run on hardware. */

#include <stdio.h>

#include "board/layout.h"
#include "internal.h"
#include "periph/flashpage.h"

_Static_assert(SPHINX_FLASH_UNIT % FLASHPAGE_SIZE == 0 && FLASHPAGE_ERASE_STATE == 0xff &&
                   SPHINX_FLASH_BLOCK % FLASHPAGE_WRITE_BLOCK_SIZE == 0 &&
                   FLASHPAGE_WRITE_BLOCK_ALIGNMENT <= sizeof(uint32_t),
               "sphinx_flash does not suit this chip: use sphinx_storage");

#define JOURNAL_SIZE (FLASHPAGE_NUMOF * FLASHPAGE_SIZE >= 512 * 1024 ? 128 * 1024 : 16 * 1024)

const size_t sphinx_flash_page_size = FLASHPAGE_SIZE;

const uint8_t *sphinx_flash_start(void)
{
    return flashpage_addr(FLASHPAGE_NUMOF - SPHINX_FLASH_SIZE / FLASHPAGE_SIZE);
}

sphinx_area_t sphinx_flash_journal(void)
{
    return (sphinx_area_t){ sphinx_flash_start() - JOURNAL_SIZE, JOURNAL_SIZE };
}

/* A cell that is written on a failing supply may read well now and badly later. The callers read
 * back what they write, and so notice that nothing has happened. */
static bool _may_write(void)
{
    static bool was_low;
    bool low = CONFIG_SPHINX_FLASH_MIN_MV > 0 && sphinx_supply_is_below(CONFIG_SPHINX_FLASH_MIN_MV);

    if (low && !was_low) {
        puts("sphinx: error: the supply is too low to write the flash");
    }
    was_low = low;
    return !low;
}

void sphinx_flash_erase(const uint8_t *page)
{
    if (_may_write()) {
        flashpage_erase(flashpage_page(page));
    }
}

void sphinx_flash_program(const uint8_t *at, const uint32_t block[SPHINX_FLASH_BLOCK / 4])
{
    /* after an erasure that was left out, a write would only spoil what is there */
    if (sphinx_area_is_blank((sphinx_area_t){ at, SPHINX_FLASH_BLOCK }) && _may_write()) {
        flashpage_write((void *)at, block, SPHINX_FLASH_BLOCK);
    }
}
