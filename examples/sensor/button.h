/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* The board's first button. On native, the signal SIGUSR2 presses it. */

#include <stdbool.h>

void button_init(void);

/* whether it has been pressed since the last call */
bool button_was_pressed(void);
