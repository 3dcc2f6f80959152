/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @ingroup     sphinx
 * @{
 * @file
 * @brief       The replay tags of the current and the previous epoch (internal)
 *
 * Tags are short, as a collision can only drop a good packet, which its sender replaces. Nobody can
 * aim at another sender's tag, since it comes from a secret.
 */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** @brief  Two tables, one for even and one for odd epochs */
typedef struct {
    uint32_t *tags;       /**< 2 * @p capacity */
    size_t capacity;      /**< tags in a table */
    size_t count[2];      /**< tags stored */
    uint32_t epoch;       /**< the latest epoch that the node has been in; it never falls */
    uint32_t first_epoch; /**< the tags of earlier epochs may have been lost */
} sphinx_replay_t;

/** @brief  Moves on to @p epoch, if that is later, and forgets what has expired */
void sphinx_replay_advance(sphinx_replay_t *replay, uint32_t epoch);

/**
 * @brief   Stores the tag of an authenticated packet
 *
 * @retval  0           the packet is new
 * @retval  -EALREADY   it is a replay
 * @retval  -ENOSPC     the table is full
 * @retval  -EPERM      the tags of @p epoch may have been lost
 * @retval  -ETIME      @p epoch is not the current one or the one before
 */
int sphinx_replay_add(sphinx_replay_t *replay, uint32_t epoch, uint32_t tag);

#ifdef __cplusplus
}
#endif

/** @} */
