/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @defgroup    watchdog Restarts a board that hangs
 * @brief       The chip's watchdog, with minutes of patience on any chip
 *
 * It runs from the boot. The board restarts at a panic, within about two minutes if interrupts
 * stop, and within six if watchdog_feed() is no longer called.
 * @{
 * @file
 */

#ifdef __cplusplus
extern "C" {
#endif

#define WATCHDOG_FEED_MS 120000U /**< the longest pause between two calls of watchdog_feed() */

/** @brief  Says that the thread on which the board's work depends is alive */
void watchdog_feed(void);

#ifdef __cplusplus
}
#endif

/** @} */
