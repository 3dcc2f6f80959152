/* SPDX-License-Identifier: LGPL-2.1-only */

/* A sensor's radio, which is on only for the exchanges with its gateway. */

#include <errno.h>

#include "internal.h"
#include "riot_fixes.h"
#include "time_units.h"
#include "ztimer.h"

#define BUSY_TRIES 500 /* a frame with all its back-offs and repeats takes less than as many ms */

static bool _exchanging;
static uint32_t _since_us;
static uint64_t _on_us;
static unsigned _wakes;

static void _set(netopt_state_t state)
{
    const gnrc_netif_t *netif = sphinx_netif_radio();

    for (unsigned i = 0; netif && i < BUSY_TRIES; i++) {
        if (gnrc_netapi_set(netif->pid, NETOPT_STATE, 0, &state, sizeof(state)) != -EBUSY) {
            return;
        }
        ztimer_sleep(ZTIMER_MSEC, 1);
    }
}

/* Nothing that it has heard stays: two parts of long datagrams would fill the packet buffer. */
static void _switch_off(void)
{
    _set(NETOPT_STATE_SLEEP);
    if (IS_USED(MODULE_RIOT_FIXES_REASSEMBLY)) {
        riot_fixes_drop_fragments();
    }
}

static uint32_t _open_us(void)
{
    return _exchanging ? ztimer_now(ZTIMER_USEC) - _since_us : 0;
}

void sphinx_radio_doze(void)
{
    riot_fixes_set_min_backoff(CONFIG_SPHINX_SENSOR_MIN_BE);
    _switch_off();
}

void sphinx_radio_exchange(bool begins)
{
    if (begins == _exchanging) {
        return;
    }
    if (begins) {
        /* GNRC's reassembly reads this clock, and while it runs, the chip answers interrupts at
         * once */
        ztimer_acquire(ZTIMER_USEC);
        _since_us = ztimer_now(ZTIMER_USEC);
        _wakes++;
        _set(NETOPT_STATE_IDLE);
    }
    else {
        _switch_off();
        _on_us += _open_us();
        ztimer_release(ZTIMER_USEC);
    }
    _exchanging = begins;
}

void sphinx_radio_release(void)
{
    sphinx_radio_exchange(false);
    if (!SPHINX_SENSOR_ALONE) {
        riot_fixes_set_min_backoff(0);
        _set(NETOPT_STATE_IDLE);
    }
}

void sphinx_radio_report(void (*report)(const char *name, unsigned count))
{
    report("radio_on_ms", (unsigned)((_on_us + _open_us()) / US_PER_MS));
    report("radio_wakes", _wakes);
}
