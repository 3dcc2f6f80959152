/* SPDX-License-Identifier: LGPL-2.1-only */

/* The chip's own flash. This has not run on hardware. */

#include "board/layout.h"
#include "periph/flashpage.h"

_Static_assert(SPHINX_FLASH_UNIT % FLASHPAGE_SIZE == 0 && FLASHPAGE_ERASE_STATE == 0xff &&
                   SPHINX_FLASH_BLOCK % FLASHPAGE_WRITE_BLOCK_SIZE == 0 &&
                   FLASHPAGE_WRITE_BLOCK_ALIGNMENT <= sizeof(uint32_t),
               "sphinx_flash does not suit this chip: use sphinx_storage");

const size_t sphinx_flash_page_size = FLASHPAGE_SIZE;

const uint8_t *sphinx_flash_start(void)
{
    return flashpage_addr(FLASHPAGE_NUMOF - SPHINX_FLASH_SIZE / FLASHPAGE_SIZE);
}

void sphinx_flash_erase(const uint8_t *page)
{
    flashpage_erase(flashpage_page(page));
}

void sphinx_flash_program(const uint8_t *at, const uint32_t block[SPHINX_FLASH_BLOCK / 4])
{
    flashpage_write((void *)at, block, SPHINX_FLASH_BLOCK);
}
