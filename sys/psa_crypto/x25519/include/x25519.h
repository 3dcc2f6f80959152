/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @defgroup    sys_x25519 X25519
 * @ingroup     sys_crypto
 * @brief       The X25519 function of RFC 7748, in constant time
 *
 * No branch and no address depends on the scalar or on the point. The portable C also relies on
 * the compiler's widening multiplication to take constant time. That does not hold on ARMv6-M or
 * on the Cortex-M3, whose assembly uses the 32-bit `MUL` alone.
 *
 * The module has no state and depends on no library.
 *
 * @{
 *
 * @file
 * @brief       X25519 scalar multiplication
 */

#include <stdbool.h>
#include <stdint.h>

#include "x25519_arch.h"

#ifdef __cplusplus
extern "C" {
#endif

#define X25519_COMB_ENTRIES 8 /**< multiples of the point in a comb */
#define X25519_COMBS_MAX    4 /**< combs in the largest table */
#define X25519_BASE_COMBS   2 /**< combs in @ref x25519_base_table */

/**
 * @brief   A number of 256 bits
 */
typedef struct {
    uint32_t limb[8]; /**< least significant first */
} x25519_fe_t;

/**
 * @brief   768 bytes of a point's table, which is an array of these and holds nothing secret
 *
 * More combs make a multiplication faster. edwards.h defines the entries.
 */
typedef struct {
    x25519_fe_t entry[X25519_COMB_ENTRIES][3]; /**< the multiples */
} x25519_comb_t;

/**
 * @brief   The table of the base point, u = 9
 */
extern const x25519_comb_t x25519_base_table[X25519_BASE_COMBS];

/**
 * @brief   Multiply a point of Curve25519 by a scalar
 *
 * All three values are little-endian and need no alignment. Intermediate values are wiped from
 * the stack before the function returns.
 *
 * @warning A point of small order gives a result of all zeros, whatever the scalar. A key
 *          agreement must refuse that result.
 *
 * @param[out]  out     u-coordinate of the product, below 2^255 - 19; may overlap the inputs
 * @param[in]   scalar  the secret, which is read as if it were clamped
 * @param[in]   u       u-coordinate of the point; the top bit is ignored
 */
void x25519_scalarmult(uint8_t out[32], const uint8_t scalar[32], const uint8_t u[32]);

/**
 * @brief   Build the table of a public point, for a little less than x25519_scalarmult() costs
 *
 * @warning The time depends on the point.
 *
 * @param[out]  table   an array of @p combs
 * @param[in]   combs   1 to @ref X25519_COMBS_MAX
 * @param[in]   u       u-coordinate of the point; the top bit is ignored
 *
 * @return  false if the point has no table: it is zero, or lies on the curve's twist
 */
__attribute__((warn_unused_result)) bool x25519_table_build(x25519_comb_t *table, unsigned combs,
                                                            const uint8_t u[32]);

/**
 * @brief   x25519_scalarmult() of the point whose table this is, in about a third of the time
 *
 * @param[out]  out     u-coordinate of the product; may overlap @p scalar
 * @param[in]   scalar  the secret, which is read as if it were clamped
 * @param[in]   table   from x25519_table_build()
 * @param[in]   combs   as given there
 */
void x25519_scalarmult_table(uint8_t out[32], const uint8_t scalar[32], const x25519_comb_t *table,
                             unsigned combs);

#ifdef __cplusplus
}
#endif

/** @} */
