/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @ingroup     sphinx
 * @{
 * @file
 * @brief       The sizes of a node's tables, which an application may set
 *
 * The table sizes are what the RIOT port gives the engine. Other hosts bring their own.
 */

/** @brief  Largest `data_size` that a directory may have */
#ifndef CONFIG_SPHINX_DATA_MAX
#  define CONFIG_SPHINX_DATA_MAX 128
#endif

/** @brief  Largest `max_mixes` that a directory may have */
#ifndef CONFIG_SPHINX_MIXES_MAX
#  define CONFIG_SPHINX_MIXES_MAX 4
#endif

/**
 * @brief   Most clients of a cascade in which the node is a mix or a server
 *
 * A cascade sizes its tables by this alone. With more than two mixes, fewer clients fit.
 */
#ifndef CONFIG_SPHINX_CLIENTS_MAX
#  define CONFIG_SPHINX_CLIENTS_MAX CONFIG_PKI_NODES_MAX
#endif

/** @brief  With free routes: packets that a mix or a server holds at once */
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
#ifndef CONFIG_SPHINX_REPLY_KEYS_MAX
#  define CONFIG_SPHINX_REPLY_KEYS_MAX 6
#endif

/** @brief  With `sphinx_parts`: most bytes in a long message or answer */
#ifndef CONFIG_SPHINX_MESSAGE_SIZE_MAX
#  define CONFIG_SPHINX_MESSAGE_SIZE_MAX 1024
#endif

/** @brief  With `sphinx_parts`: how many of those a client has under way, and how many a server */
#ifndef CONFIG_SPHINX_TRANSFERS_MAX
#  define CONFIG_SPHINX_TRANSFERS_MAX 2
#endif

/** @brief  Shortest time from one packet to the next on a radio, which leaves room for a receipt */
#ifndef CONFIG_SPHINX_PACE_MS
#  define CONFIG_SPHINX_PACE_MS 40
#endif

/** @brief  How long sphinx_console() waits for a line, once the node runs */
#ifndef CONFIG_SPHINX_CONSOLE_MS
#  define CONFIG_SPHINX_CONSOLE_MS 10000
#endif

/** @brief  Below this supply, in mV, a sensor says that its battery is low; 0 turns that off */
#ifndef CONFIG_SPHINX_BATTERY_LOW_MV
#  define CONFIG_SPHINX_BATTERY_LOW_MV 2500
#endif

/** @brief  Below this supply, in mV, `sphinx_flash` writes nothing; 0 turns that off */
#ifndef CONFIG_SPHINX_FLASH_MIN_MV
#  define CONFIG_SPHINX_FLASH_MIN_MV 2200
#endif

/** @brief  Exponent of a sensor's first back-off; it sends in a turn of its own, so this is low */
#ifndef CONFIG_SPHINX_SENSOR_MIN_BE
#  define CONFIG_SPHINX_SENSOR_MIN_BE 1
#endif

/** @} */
