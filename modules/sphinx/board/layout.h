/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* The end of a board's flash. A new image finds what an old one has left, so these places are part
 * of the stored format. riot/flash.ld repeats the total for the linker.
 *
 * | journal | parsed directory, twice | stage | directory | history | key | */

#include "flash.h"

#define SPHINX_FLASH_UNIT 4096 /* a multiple of every supported chip's page */
#define SPHINX_FLASH_SIZE (12 * SPHINX_FLASH_UNIT)

/* the chip: the first of the SPHINX_FLASH_SIZE bytes that follow the journal */
const uint8_t *sphinx_flash_start(void);
/* the chip: the journal, which is larger on a larger chip */
sphinx_area_t sphinx_flash_journal(void);

#define SPHINX_AREA(first, units)                                         \
    ((sphinx_area_t){ sphinx_flash_start() + (first) * SPHINX_FLASH_UNIT, \
                      (units) * SPHINX_FLASH_UNIT })

#define SPHINX_AREA_PARSED(half) SPHINX_AREA(half, 1)
#define SPHINX_AREA_STAGE        SPHINX_AREA(2, 2)
#define SPHINX_AREA_DIRECTORY    SPHINX_AREA(4, 4)
#define SPHINX_AREA_HISTORY      SPHINX_AREA(8, 2)
#define SPHINX_AREA_KEY          SPHINX_AREA(10, 2)
