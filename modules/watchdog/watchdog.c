/* SPDX-License-Identifier: LGPL-2.1-only */

/* Some chips' watchdogs wait only 16 s, and a command or a callback may take longer. So a timer's
 * interrupt serves the chip, for as long as it is fed itself. This has not run on hardware. */

#include "watchdog.h"
#include "auto_init_utils.h"
#include "macros/utils.h"
#include "modules.h"
#include "periph/wdt.h"
#include "time_units.h"
#include "ztimer.h"

#if IS_USED(MODULE_PM_LAYERED)
#  include "pm_layered.h"
#endif

/* as long as can be, since each kick wakes the board; the nRF52's driver overflows at 131 s */
#define TIMEOUT_MS MIN(128000U, NWDT_TIME_UPPER_LIMIT / 1000 * 1000)
/* The STM32's watchdog has an RC oscillator, which may run 1.5 times too fast. */
#define KICK_MS     (TIMEOUT_MS / 2)
#define PATIENCE_MS (WATCHDOG_FEED_MS + 60000)

static void _kick(void *arg);

static ztimer_t _timer = { .callback = _kick };
static volatile uint32_t _hungry_ms;

void watchdog_feed(void)
{
    _hungry_ms = 0;
}

static void _kick(void *arg)
{
    (void)arg;
    if (_hungry_ms < PATIENCE_MS) {
        _hungry_ms += KICK_MS;
        wdt_kick();
        ztimer_set(ZTIMER_MSEC, &_timer, KICK_MS);
    }
}

static void _arm(void)
{
    wdt_setup_reboot(0, TIMEOUT_MS);
    wdt_start();
#if defined(CPU_COMMON_SAMD21) && IS_USED(MODULE_PM_LAYERED)
    /* The driver blocks standby, although RIOT keeps this watchdog's clock running there. */
    pm_unblock(SAMD21_PM_IDLE_2);
#endif
    ztimer_set(ZTIMER_MSEC, &_timer, KICK_MS);
}

/* after the timers, and before the drivers, which may hang */
AUTO_INIT(_arm, 1015);
