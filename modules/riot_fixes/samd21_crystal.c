/* SPDX-License-Identifier: LGPL-2.1-only */

/* samr21-xpro derives its timers from an RC oscillator, which is some 0.5 % off. Its RTT is on the
 * crystal, but each read masks interrupts for two bytes' time on the serial line, so only a board
 * that sleeps uses that. Here the DFLL locks to the crystal, and drives the core and the timers.
 * 1465 x 32768 Hz is 0.011 % above 48 MHz. This has not run on hardware. */

#include "auto_init_utils.h"
#include "cpu.h"
#include "periph_conf.h"

#define CRYSTAL_HZ 32768
#define MULTIPLIER ((CLOCK_CORECLOCK + CRYSTAL_HZ / 2) / CRYSTAL_HZ)

_Static_assert(CLOCK_CORECLOCK == 48000000 && !GEN2_ULP32K, "the board's clocks have changed");

static void _await(uint32_t flags)
{
    while ((SYSCTRL->PCLKSR.reg & flags) != flags) {
    }
}

static void _settle(void)
{
    while (GCLK->STATUS.reg & GCLK_STATUS_SYNCBUSY) {
    }
}

static void _drive(unsigned generator, unsigned divider)
{
    GCLK->GENDIV.reg = GCLK_GENDIV_ID(generator) | GCLK_GENDIV_DIV(divider);
    _settle();
    GCLK->GENCTRL.reg = GCLK_GENCTRL_ID(generator) | GCLK_GENCTRL_SRC_DFLL48M | GCLK_GENCTRL_GENEN;
    _settle();
}

static void _use_crystal(void)
{
    _await(SYSCTRL_PCLKSR_XOSC32KRDY);
    /* the DFLL's reference is generic clock 0 */
    GCLK->CLKCTRL.reg = GCLK_CLKCTRL_ID(0) | GCLK_CLKCTRL_GEN(SAM0_GCLK_32KHZ) | GCLK_CLKCTRL_CLKEN;
    _settle();
    /* an erratum: a write to the DFLL while it runs on demand freezes the chip */
    SYSCTRL->DFLLCTRL.reg = SYSCTRL_DFLLCTRL_ENABLE;
    _await(SYSCTRL_PCLKSR_DFLLRDY);
    /* steps of half of each range, the largest that the data sheet allows */
    SYSCTRL->DFLLMUL.reg =
        SYSCTRL_DFLLMUL_CSTEP(31) | SYSCTRL_DFLLMUL_FSTEP(511) | SYSCTRL_DFLLMUL_MUL(MULTIPLIER);
    _await(SYSCTRL_PCLKSR_DFLLRDY);
    SYSCTRL->DFLLCTRL.reg = SYSCTRL_DFLLCTRL_ENABLE | SYSCTRL_DFLLCTRL_MODE |
                            SYSCTRL_DFLLCTRL_WAITLOCK | SYSCTRL_DFLLCTRL_QLDIS;
    _await(SYSCTRL_PCLKSR_DFLLRDY | SYSCTRL_PCLKSR_DFLLLCKC | SYSCTRL_PCLKSR_DFLLLCKF);

    /* the core first, as the PLL that it leaves hangs on the timers' clock */
    _drive(SAM0_GCLK_MAIN, 1);
    SYSCTRL->DPLLCTRLA.reg = 0;
    _drive(SAM0_GCLK_1MHZ, CLOCK_CORECLOCK / 1000000);
}

/* before the timers */
AUTO_INIT(_use_crystal, 1001);
