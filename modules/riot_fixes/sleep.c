/* SPDX-License-Identifier: LGPL-2.1-only */

/* What keeps a board awake although no thread runs. This has not run on hardware. */

#include "auto_init_utils.h"
#include "board.h"
#include "irq.h"
#include "modules.h"
#include "periph_conf.h"
#include "riot_fixes.h"

#if IS_USED(MODULE_PM_LAYERED)
#  include "pm_layered.h"
#endif
#if IS_USED(MODULE_STDIO_UART)
#  include "periph/uart.h"
#  include "stdio_uart.h"
#endif

#if IS_USED(MODULE_STDIO_UART) && defined(UARTE_PRESENT)
#  define STOP_POLLS 100000 /* it takes four bytes' time */

/* The nRF52's uart_poweroff() leaves the shortcut that restarts the reception as soon as it ends,
 * and does not wait for that end. The fast clock then stays on. */
static void _stop_receiver(void)
{
    NRF_UARTE_Type *uart = uart_config[STDIO_UART_DEV].dev;

    uart->INTENCLR = UARTE_INTENCLR_ENDRX_Msk;
    uart->SHORTS = 0;
    uart->EVENTS_RXTO = 0;
    uart->TASKS_STOPRX = 1;
    for (unsigned i = 0; i < STOP_POLLS && !uart->EVENTS_RXTO; i++) {
    }
}
#endif

void riot_fixes_close_stdin(void)
{
#if IS_USED(MODULE_STDIO_UART)
    unsigned state = irq_disable(); /* a write to a UART that is off may never end */
#  ifdef UARTE_PRESENT
    _stop_receiver();
#  endif
    uart_poweroff(STDIO_UART_DEV);
    uart_init(STDIO_UART_DEV, STDIO_UART_BAUDRATE, NULL, NULL);
    irq_restore(state);
#endif
}

/* RIOT boots with the deepest mode that keeps the RAM blocked. */
static void _allow_deep_sleep(void)
{
#if IS_USED(MODULE_RIOT_FIXES_STM32F1_RTT)
    pm_unblock(STM32_PM_STOP);
#elif defined(CPU_SAMD21) && IS_USED(MODULE_PM_LAYERED)
    pm_unblock(SAMD21_PM_STANDBY);
#endif
}

/* after the drivers */
AUTO_INIT(_allow_deep_sleep, 1605);
