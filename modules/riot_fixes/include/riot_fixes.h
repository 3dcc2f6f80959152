/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @defgroup    riot_fixes Workarounds for RIOT 2026.07
 * @brief       Mends RIOT from outside, mostly with the linker's `--wrap`
 *
 * Each file opens with the fault that it mends, and can go once RIOT has lost that fault. Most need
 * no call. docs/contributing/riot.md lists them.
 * @{
 * @file
 */

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/** @brief  Calls @p report with each cause of loss in GNRC (module `riot_fixes_gnrc_drops`) */
void riot_fixes_report_drops(void (*report)(const char *name, unsigned count));

/** @brief  Names the socket's `mbox_t` whose overflows riot_fixes_report_drops() counts */
void riot_fixes_watch_queue(const void *mbox);

/** @brief  While set, GNRC does no neighbour discovery at all (module `riot_fixes_gnrc_leaf`) */
extern bool riot_fixes_is_leaf;

/**
 * @brief   Sets the exponent of a radio's first back-off, for which RIOT's drivers have no option
 *
 * 0 stands for `CONFIG_IEEE802154_DEFAULT_CSMA_CA_MIN_BE`, with which a board starts.
 */
void riot_fixes_set_min_backoff(unsigned exponent);

/** @brief  The exponent that is in force */
unsigned riot_fixes_min_backoff(void);

/**
 * @brief   Drops the datagrams of which only some fragments have come (module `riot_fixes_sleep`)
 *
 * Nothing else does so on a board that sleeps, so call it after switching the radio off.
 */
void riot_fixes_drop_fragments(void);

/**
 * @brief   Stops the reception on the standard input's UART, for good (module `riot_fixes_sleep`)
 *
 * Output still works.
 */
void riot_fixes_close_stdin(void);

#ifdef __cplusplus
}
#endif

/** @} */
