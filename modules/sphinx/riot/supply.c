/* SPDX-License-Identifier: LGPL-2.1-only */

/* Compares the supply with a level, for a few microseconds. RIOT has no driver for these
 * comparators. A level that a chip lacks becomes its nearest. This has not run on hardware. */

#include "busy_wait.h"
#include "cpu.h"
#include "internal.h"
#include "macros/utils.h"

#define SETTLE_US 20

/* the setting of a comparator that has the levels first_mv + step_mv * (0 to `last`) */
MAYBE_UNUSED static uint32_t _level(unsigned mv, unsigned first_mv, unsigned step_mv, unsigned last)
{
    return MIN((MAX(mv, first_mv) - first_mv + step_mv / 2) / step_mv, last);
}

#if defined(CPU_NRF52)

/* The event also comes if the supply is low already when the comparator starts. */
bool sphinx_supply_is_below(unsigned mv)
{
    const uint32_t before = NRF_POWER->POFCON;
    const uint32_t level = POWER_POFCON_THRESHOLD_V17 + _level(mv, 1700, 100, 11);

    NRF_POWER->POFCON = 0;
    NRF_POWER->EVENTS_POFWARN = 0;
    NRF_POWER->POFCON = level << POWER_POFCON_THRESHOLD_Pos | POWER_POFCON_POF_Msk;
    busy_wait_us(SETTLE_US);
    bool below = NRF_POWER->EVENTS_POFWARN;

    NRF_POWER->POFCON = before;
    NRF_POWER->EVENTS_POFWARN = 0;
    return below;
}

#elif defined(CPU_COMMON_SAMD21)

/* Its level may only change while it is off, or it could reset the chip. */
static void _configure(uint32_t setting)
{
    const uint32_t steps[] = { SYSCTRL->BOD33.reg & ~SYSCTRL_BOD33_ENABLE,
                               setting & ~SYSCTRL_BOD33_ENABLE, setting };

    for (unsigned i = 0; i < ARRAY_SIZE(steps); i++) {
        SYSCTRL->BOD33.reg = steps[i];
        while (!(SYSCTRL->PCLKSR.reg & SYSCTRL_PCLKSR_B33SRDY)) {
        }
    }
}

/* This borrows the brown-out detector, and takes its action away meanwhile. */
bool sphinx_supply_is_below(unsigned mv)
{
    const uint32_t before = SYSCTRL->BOD33.reg;

    _configure(SYSCTRL_BOD33_LEVEL(_level(mv, 1436, 34, 63)) | SYSCTRL_BOD33_ENABLE);
    busy_wait_us(SETTLE_US);
    bool below = SYSCTRL->PCLKSR.reg & SYSCTRL_PCLKSR_BOD33DET;

    _configure(before);
    return below;
}

#elif defined(CPU_FAM_STM32F1)

bool sphinx_supply_is_below(unsigned mv)
{
    const uint32_t before = PWR->CR;

    PWR->CR = (before & ~PWR_CR_PLS) | _level(mv, 2200, 100, 7) << PWR_CR_PLS_Pos | PWR_CR_PVDE;
    busy_wait_us(SETTLE_US);
    bool below = PWR->CSR & PWR_CSR_PVDO;

    PWR->CR = before;
    return below;
}

#else

bool sphinx_supply_is_below(unsigned mv)
{
    (void)mv;
    return false;
}

#endif
