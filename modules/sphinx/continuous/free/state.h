/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* What a client keeps with free routes. A mix or a server needs nothing of its own. */

#include <stdint.h>

#include "continuous/limits.h"

/** @brief  What steers a client's decoys */
typedef struct {
    uint8_t ranks[SPHINX_LEVELS];  /**< secret; the highest is kept level first */
    uint8_t behind[SPHINX_LEVELS]; /**< packets that each has had fewer than the busiest */
} sphinx_decoys_t;

/** @brief  A client's use of its channel */
typedef struct {
    uint64_t used_until; /**< its packets so far fill its share until then */
    uint64_t free_at;    /**< when it may make the next one */
    uint8_t crowding;    /**< how crowded the channel seems */
} sphinx_share_t;

/** @brief  All of it */
typedef struct {
    sphinx_decoys_t decoys;   /**< with cover */
    sphinx_share_t share;     /**< without */
    uint64_t cover_due;       /**< the next slot, with cover on; 0 if none is drawn */
    uint64_t unsettled_until; /**< until then, other nodes may follow the routes before these */
} sphinx_free_t;
