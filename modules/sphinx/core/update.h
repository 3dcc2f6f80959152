/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @ingroup     sphinx
 * @{
 * @file
 * @brief       Directories over the air, for the engines of both kinds of network (private)
 *
 * An engine only moves blocks. Once the last has come, the node checks and stores the directory in
 * a step of its own, and changes over at the time that it states.
 */

#include "core/engine.h"

#ifdef __cplusplus
extern "C" {
#endif

/** @brief  As `after`: the whole file, with the chain, which a node needs to serve others */
#define SPHINX_UPDATE_WHOLE UINT32_MAX

/** @brief  A piece of what pki_serve() gives */
typedef struct {
    uint32_t serial;     /**< the latest that the serving node has */
    uint32_t size;       /**< bytes in the whole; 0 if it has nothing to serve */
    uint32_t offset;     /**< of @p data in the whole */
    const uint8_t *data; /**< the bytes */
    size_t length;       /**< how many */
} sphinx_block_t;

/** @brief  A gateway or a clock has this serial: of the routes in rounds, else of the directory */
void sphinx_update_heard(sphinx_core_t *core, uint32_t serial);

/**
 * @brief   What to ask for next
 *
 * @return  false if nothing is wanted. That is so while a directory is being checked, and from a
 *          refusal until sphinx_update_heard() is called again
 */
bool sphinx_update_next(const sphinx_core_t *core, uint32_t *after, uint32_t *offset);

/**
 * @brief   Takes a block of any length. Does no public-key work
 *
 * @retval  0           it is taken
 * @retval  -EAGAIN     it is not the one that is wanted now: ask again
 * @retval  -EFBIG      the directory is refused, as the host has no room for it
 */
int sphinx_update_take(sphinx_core_t *core, const sphinx_block_t *block);

/** @brief  Fills in @p block with at most @p room bytes; with none if @p offset is past the end */
void sphinx_update_serve(const sphinx_core_t *core, uint32_t after, uint32_t offset, size_t room,
                         sphinx_block_t *block);

#ifdef __cplusplus
}
#endif

/** @} */
