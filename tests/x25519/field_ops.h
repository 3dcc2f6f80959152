/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @file
 * @brief       The requests that backends.py sends
 */

#include <stdint.h>

#define SLOTS 4 /**< numbers in a request */

/**
 * @brief   The operations, in the order of `Op` in backends.py
 */
enum {
    OP_SCALARMULT,
    OP_BUILD,
    OP_TABLED,
    OP_BASE,
    OP_DECODE,
    OP_RATIO,
    OP_REDUCE,
    OP_ADD,
    OP_SUB,
    OP_MUL,
    OP_SQR,
    OP_ADD_A24,
    OP_INVERT,
    OP_NEGATE,
    OP_LOOKUP,
    OP_KEEP,
    OP_TAKE,
};

/**
 * @brief   One operation on the first slots. Its size leaves the slots at every alignment in turn.
 */
typedef struct {
    uint8_t operation;       /**< what to compute */
    uint8_t target;          /**< the slot for the result */
    uint8_t parameter;       /**< a number of combs, an entry or a bit */
    uint8_t slot[SLOTS][32]; /**< little-endian numbers */
} request_t;

/**
 * @brief   Carry out each request in place
 */
void run_requests(request_t *requests, uint32_t count);
