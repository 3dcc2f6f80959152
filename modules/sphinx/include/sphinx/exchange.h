/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @ingroup     sphinx
 * @{
 * @file
 * @brief       Sizes of the datagrams between a sensor and its gateway (internal)
 */

#include "sphinx/rounds.h"

#define SPHINX_ANSWER_KEY_SIZE 24  /**< bytes in the key of the answer to one request */
#define SPHINX_JOIN_SIZE       59  /**< bytes in a join */
#define SPHINX_UPLOAD_EXTRA    24  /**< bytes of an upload that are not its packet */
#define SPHINX_RESPONSE_EXTRA  23  /**< bytes of a response that are not its reply */
#define SPHINX_BLOCK_EXTRA     15  /**< bytes of a block that are not its data */
#define SPHINX_BLOCK_MAX       168 /**< most data in a block, which then fills two frames */

/** @brief  Bytes in a fetch, and so most bytes in its answer */
#define SPHINX_FETCH_SIZE (SPHINX_BLOCK_EXTRA + SPHINX_BLOCK_MAX)

/** @brief  Most bytes in any request or answer */
#define SPHINX_EXCHANGE_MAX                                            \
    (SPHINX_UPLOAD_EXTRA + SPHINX_ROUND_PACKET_MAX > SPHINX_FETCH_SIZE \
         ? SPHINX_UPLOAD_EXTRA + SPHINX_ROUND_PACKET_MAX               \
         : SPHINX_FETCH_SIZE)

/** @} */
