/* SPDX-License-Identifier: LGPL-2.1-only */

#include "button.h"

#include "atomic_utils.h"
#include "board.h"
#include "periph/gpio.h"

#if defined(BOARD_NRF52840DK)

/* RIOT's pin interrupts would draw several times the current of the whole sensor on this chip. Its
 * port can latch a press for nothing, and the tick only has to look. */
#  define BUTTON (1UL << BTN0_PIN)

void button_init(void)
{
    gpio_init(BTN0_PIN, BTN0_MODE);
    NRF_P0->PIN_CNF[BTN0_PIN] |= GPIO_PIN_CNF_SENSE_Low << GPIO_PIN_CNF_SENSE_Pos;
    NRF_P0->LATCH = BUTTON;
}

bool button_was_pressed(void)
{
    uint32_t pressed = NRF_P0->LATCH & BUTTON;

    NRF_P0->LATCH = pressed; /* a 1 clears its bit */
    return pressed;
}

#else

static uint8_t _pressed;

#  if defined(CPU_NATIVE)
#    include <signal.h>

#    include "native_internal.h"

static void _on_signal(void)
{
    _pressed = 1;
}

void button_init(void)
{
    native_register_interrupt(SIGUSR2, _on_signal);
}

#  elif defined(BTN0_PIN)

static void _on_edge(void *arg)
{
    (void)arg;
    _pressed = 1;
}

void button_init(void)
{
    gpio_init_int(BTN0_PIN, BTN0_MODE, GPIO_FALLING, _on_edge, NULL);
}

#  else

void button_init(void)
{
}

#  endif

bool button_was_pressed(void)
{
    return atomic_fetch_and_u8(&_pressed, 0);
}

#endif
