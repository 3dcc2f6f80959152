/* SPDX-License-Identifier: LGPL-2.1-only */

/* Each access to the SAM D21's RTT waits about 180 us for the slow clock, and ztimer makes several
 * in a row with interrupts masked. The UART holds three bytes, or 260 us, and loses the rest. So
 * these waits empty it. This has not run on hardware. */

#include "irq.h"
#include "modules.h"
#include "periph/rtt.h"
#include "periph_conf.h"
#include "wrap.h"

#if IS_USED(MODULE_STDIO_UART_RX)
#  include "periph/uart.h"
#  include "stdio_base.h"
#  include "stdio_uart.h"
#endif

WRAP(rtt_get_counter);
WRAP(rtt_set_alarm);

static void _serve_stdin(void)
{
#if IS_USED(MODULE_STDIO_UART_RX)
    SercomUsart *uart = uart_config[STDIO_UART_DEV].dev;
    unsigned state = irq_disable();

    if (uart->INTFLAG.reg & uart->INTENSET.reg & SERCOM_USART_INTFLAG_RXC) {
        isrpipe_write_one(&stdin_isrpipe, (uint8_t)uart->DATA.reg);
    }
    irq_restore(state);
#endif
}

static void _wait(void)
{
    while (RTC->MODE0.STATUS.reg & RTC_STATUS_SYNCBUSY) {
        _serve_stdin();
    }
}

uint32_t __wrap_rtt_get_counter(void)
{
    _wait(); /* a request during a write would stall the bus */
    RTC->MODE0.READREQ.reg = RTC_READREQ_RREQ;
    _wait();
    return RTC->MODE0.COUNT.reg;
}

void __wrap_rtt_set_alarm(uint32_t alarm, rtt_cb_t callback, void *arg)
{
    _wait();
    __real_rtt_set_alarm(alarm, callback, arg);
}
