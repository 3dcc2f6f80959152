/* SPDX-License-Identifier: LGPL-2.1-only */

/* RIOT keeps all of the nRF52840's RAM powered, which is half of what the chip draws asleep. An
 * image that sleeps powers only what lies below the top of its heap. This has not run on hardware.
 *
 * Blocks 0 to 7 have two sections of 4 kB each, and block 8 has six of 32 kB. */

#include <reent.h>

#include "auto_init_utils.h"
#include "cpu.h"
#include "modules.h"
#include "wrap.h"

#define RAM_START    0x20000000
#define RAM_END      0x20040000
#define SMALL_BLOCKS 8

static void _power_below(uintptr_t top)
{
    uintptr_t at = RAM_START;

    for (unsigned block = 0; block <= SMALL_BLOCKS; block++) {
        const bool small = block < SMALL_BLOCKS;

        for (unsigned section = 0; section < (small ? 2 : 6); section++) {
            if (at < top) {
                NRF_POWER->RAM[block].POWERSET = 1UL << section;
            }
            else {
                NRF_POWER->RAM[block].POWERCLR = 1UL << section;
            }
            at += small ? 4096 : 32768;
        }
    }
}

/* A soft reset leaves the sections as they are, and this may be a new and larger image. */
void pre_startup(void)
{
    _power_below(RAM_END);
}

#if IS_USED(MODULE_RIOT_FIXES_SLEEP) && IS_USED(MODULE_NEWLIB)
WRAP(_sbrk_r);

void *__wrap__sbrk_r(struct _reent *context, ptrdiff_t increment)
{
    void *old_top = __real__sbrk_r(context, increment);

    _power_below((uintptr_t)__real__sbrk_r(context, 0));
    return old_top;
}

static void _power_down(void)
{
    __wrap__sbrk_r(_REENT, 0);
}

AUTO_INIT(_power_down, 1605);
#endif
