/* SPDX-License-Identifier: LGPL-2.1-only */

/* The STM32F1's RTT, which only a board that sleeps uses. RIOT's driver
 *
 * - reads the counter in two halves, so that time can jump by three days when the lower one wraps;
 * - waits for each write to cross into the slow clock, about 90 us with interrupts masked, while a
 *   byte at 500 kbaud takes 20 us;
 * - does not route the alarm to EXTI line 17, which alone ends STOP.
 *
 * Here no write waits. One that cannot start is tried again from the microsecond clock, which also
 * serves an alarm that is too near for a write. This has not run on hardware. */

#include "cpu.h"
#include "irq.h"
#include "periph/rtt.h"
#include "pm_layered.h"
#include "wrap.h"
#include "ztimer.h"

#define ALARM_LINE (1UL << 17)
#define RETRY_US   100
#define NEAR_TICKS 4
#define KEEP_FLAGS (RTC_CRL_SECF | RTC_CRL_ALRF | RTC_CRL_OWF | RTC_CRL_RSF) /* a 1 leaves each */

WRAP(rtt_init);
WRAP(rtt_get_counter);
WRAP(rtt_set_alarm);
WRAP(rtt_clear_alarm);
WRAP(pm_set);

static void _check(void *arg);

static ztimer_t _retry = { .callback = _check };
static rtt_cb_t _callback;
static void *_arg;
static uint32_t _since; /* the alarm is due _span ticks after this */
static uint32_t _span;

uint32_t __wrap_rtt_get_counter(void)
{
    uint32_t high;
    uint32_t low;

    while (!(RTC->CRL & RTC_CRL_RSF)) {
    }
    do {
        high = RTC->CNTH;
        low = RTC->CNTL;
    } while (high != RTC->CNTH);
    return high << 16 | low;
}

static void _arm(uint32_t elapsed)
{
    if (_span - elapsed < NEAR_TICKS || !(RTC->CRL & RTC_CRL_RTOFF)) {
        ztimer_set(ZTIMER_USEC, &_retry, RETRY_US);
        return;
    }
    RTC->CRL = KEEP_FLAGS | RTC_CRL_CNF;
    RTC->ALRH = (_since + _span) >> 16;
    RTC->ALRL = (_since + _span) & 0xffff;
    RTC->CRL = KEEP_FLAGS;
}

/* in an interrupt, which may be that of an alarm that has been replaced */
static void _check(void *arg)
{
    uint32_t elapsed = __wrap_rtt_get_counter() - _since;
    rtt_cb_t callback = _callback;

    (void)arg;
    if (callback && elapsed < _span) {
        _arm(elapsed);
    }
    else if (callback) {
        _callback = NULL;
        callback(_arg);
    }
}

void isr_rtc_alarm(void)
{
    EXTI->PR = ALARM_LINE;
    _check(NULL);
    cortexm_isr_end();
}

void __wrap_rtt_set_alarm(uint32_t alarm, rtt_cb_t callback, void *arg)
{
    unsigned state = irq_disable();

    _callback = callback;
    _arg = arg;
    _since = __wrap_rtt_get_counter();
    _span = alarm - _since;
    _arm(0);
    irq_restore(state);
}

void __wrap_rtt_clear_alarm(void)
{
    _callback = NULL;
}

void __wrap_rtt_init(void)
{
    __real_rtt_init();
    /* enables the alarm once and for all; RIOT's handler only clears its flag */
    __real_rtt_set_alarm(RTT_MAX_VALUE, NULL, NULL);
    EXTI->RTSR |= ALARM_LINE;
    EXTI->IMR |= ALARM_LINE;
    NVIC_EnableIRQ(RTC_Alarm_IRQn);
}

/* STOP halts the microsecond clock, whose driver does not block it, and the bus to the RTT. */
void __wrap_pm_set(unsigned mode)
{
    if (mode != STM32_PM_STOP || ZTIMER_USEC->users > 0) {
        __real_pm_set(mode == STM32_PM_STOP ? STM32_PM_IDLE : mode);
        return;
    }
    while (!(RTC->CRL & RTC_CRL_RTOFF)) {
    }
    __real_pm_set(mode);
    RTC->CRL = KEEP_FLAGS & ~RTC_CRL_RSF; /* the counter reads stale until this is set again */
}
