/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @ingroup     sphinx
 * @{
 * @file
 * @brief       Every limit of a node, and the roles that it is built with
 *
 * The table sizes are what the RIOT port gives the engine. Other hosts bring their own.
 */

#include "pki/cbor.h"

/** @brief  Largest `data_size` that a directory may have */
#ifndef CONFIG_SPHINX_DATA_MAX
#  define CONFIG_SPHINX_DATA_MAX 128
#endif

/** @brief  Largest `max_mixes` that a directory may have */
#ifndef CONFIG_SPHINX_MIXES_MAX
#  define CONFIG_SPHINX_MIXES_MAX 4
#endif

/** @brief  Packets that a mix or a server holds at once */
#ifndef CONFIG_SPHINX_POOL_SIZE
#  define CONFIG_SPHINX_POOL_SIZE 16
#endif

/** @brief  The same for a node that is neither */
#ifndef CONFIG_SPHINX_CLIENT_POOL_SIZE
#  define CONFIG_SPHINX_CLIENT_POOL_SIZE 2
#endif

/** @brief  Packets that a mix or a server accepts in one epoch */
#ifndef CONFIG_SPHINX_TAGS_MAX
#  define CONFIG_SPHINX_TAGS_MAX 256
#endif

/** @brief  Latest packets whose repeats are recognised without cryptography */
#ifndef CONFIG_SPHINX_RECENT_MAX
#  define CONFIG_SPHINX_RECENT_MAX 32
#endif

/** @brief  Latest messages that a server will not deliver again */
#ifndef CONFIG_SPHINX_IDS_MAX
#  define CONFIG_SPHINX_IDS_MAX 256
#endif

/** @brief  Latest answers that a server repeats to a copy */
#ifndef CONFIG_SPHINX_ANSWERS_MAX
#  define CONFIG_SPHINX_ANSWERS_MAX 4
#endif

/** @brief  Messages that a client has in flight */
#ifndef CONFIG_SPHINX_MESSAGES_MAX
#  define CONFIG_SPHINX_MESSAGES_MAX 4
#endif

/** @brief  Transmissions whose replies a client can read; at least the messages in flight */
#ifndef CONFIG_SPHINX_TICKETS_MAX
#  define CONFIG_SPHINX_TICKETS_MAX 6
#endif

/** @brief  With `sphinx_parts`: most bytes in a long message or answer */
#ifndef CONFIG_SPHINX_MESSAGE_SIZE_MAX
#  define CONFIG_SPHINX_MESSAGE_SIZE_MAX 1024
#endif

/** @brief  With `sphinx_parts`: how many of those a client has under way, and how many a server */
#ifndef CONFIG_SPHINX_TRANSFERS_MAX
#  define CONFIG_SPHINX_TRANSFERS_MAX 2
#endif

/** @brief  Most bytes that the shell's `send` joins from several words, on its stack */
#ifndef CONFIG_SPHINX_WORDS_MAX
#  define CONFIG_SPHINX_WORDS_MAX CONFIG_SPHINX_DATA_MAX
#endif

/** @brief  Shortest time from one packet to the next on a radio, which leaves room for a receipt */
#ifndef CONFIG_SPHINX_PACE_MS
#  define CONFIG_SPHINX_PACE_MS 40
#endif

/** @brief  How long sphinx_console() waits for a line, once the node runs */
#ifndef CONFIG_SPHINX_CONSOLE_MS
#  define CONFIG_SPHINX_CONSOLE_MS 10000
#endif

#define SPHINX_CLOCK_GAP_MS 200   /**< shortest time between two answers of a clock */
#define SPHINX_LOG_GAP_MS   10000 /**< shortest time between two log lines about drops */

/** @cond */
#ifdef MODULE_SPHINX_CLIENT
#  define SPHINX_BUILT_CLIENT PKI_ROLE_CLIENT
#else
#  define SPHINX_BUILT_CLIENT 0
#endif
#ifdef MODULE_SPHINX_MIX
#  define SPHINX_BUILT_MIX PKI_ROLE_MIX
#else
#  define SPHINX_BUILT_MIX 0
#endif
#ifdef MODULE_SPHINX_SERVER
#  define SPHINX_BUILT_SERVER PKI_ROLE_SERVER
#else
#  define SPHINX_BUILT_SERVER 0
#endif
#ifdef MODULE_SPHINX_CLOCK
#  define SPHINX_BUILT_CLOCK PKI_ROLE_CLOCK
#else
#  define SPHINX_BUILT_CLOCK 0
#endif
#if defined(MODULE_SPHINX_CLIENT) || defined(MODULE_SPHINX_MIX) || \
    defined(MODULE_SPHINX_SERVER) || defined(MODULE_SPHINX_CLOCK)
#  define SPHINX_BUILT_CONTINUOUS 1
#else
#  define SPHINX_BUILT_CONTINUOUS 0
#endif
#ifdef MODULE_SPHINX_SENSOR
#  define SPHINX_BUILT_SENSOR 1
#else
#  define SPHINX_BUILT_SENSOR 0
#endif
#ifdef MODULE_SPHINX_PARTS
#  define SPHINX_BUILT_PARTS 1
#else
#  define SPHINX_BUILT_PARTS 0
#endif
#ifdef MODULE_SPHINX_P256
#  define SPHINX_BUILT_P256 1
#else
#  define SPHINX_BUILT_P256 0
#endif
#ifdef MODULE_SPHINX_FLASH
#  define SPHINX_BUILT_FLASH 1
#else
#  define SPHINX_BUILT_FLASH 0
#endif
#ifdef MODULE_SPHINX_KEYGEN
#  define SPHINX_BUILT_KEYGEN 1
#else
#  define SPHINX_BUILT_KEYGEN 0
#endif
/** @endcond */

/** @brief  The roles that are compiled in, as PKI_ROLE_* bits */
#define SPHINX_ROLES \
    (SPHINX_BUILT_CLIENT | SPHINX_BUILT_MIX | SPHINX_BUILT_SERVER | SPHINX_BUILT_CLOCK)

/** @brief  Whether the build is a sensor in rounds and nothing else */
#define SPHINX_SENSOR_ALONE (SPHINX_BUILT_SENSOR && !SPHINX_BUILT_CONTINUOUS)

/** @brief  Most bytes in a signed directory that a board takes */
#ifndef CONFIG_SPHINX_STAGE_SIZE
#  ifndef MODULE_PKI_CBOR
#    define CONFIG_SPHINX_STAGE_SIZE PKI_AUTHORITY_SIZE
#  elif SPHINX_SENSOR_ALONE
#    define CONFIG_SPHINX_STAGE_SIZE PKI_EXTRACT_SIZE_MAX
#  else
#    define CONFIG_SPHINX_STAGE_SIZE PKI_PAIR_SIZE_MAX(CONFIG_PKI_NODES_MAX)
#  endif
#endif

/** @} */
