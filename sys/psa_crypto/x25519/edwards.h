/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @ingroup     sys_x25519
 * @{
 *
 * @file
 * @brief       The curve's Edwards form, and the layout of a table (internal)
 *
 * The curve is -x^2 + y^2 = 1 + d x^2 y^2, with u = (1 + y) / (1 - y). The formulas are those of
 * Hisil, Wong, Carter and Dawson (2008), and hold for all points.
 *
 * A table holds signed combs, after Hamburg ("Fast and compact elliptic-curve cryptography", 2012).
 * Clamped scalars are multiples of 8, so it is made of Q = 8 P, whose order is the prime l, or 1.
 * The rest of the scalar is written in 252 digits that are all 1 or -1. Column j has the digits
 * j, j + 63, j + 126 and j + 189, its *teeth*. Each comb serves n = ceil(63 / combs) columns in a
 * row, so one doubling is shared by as many columns as there are combs. Entry i of comb c is
 *
 *     2^(c n) (1 +- 2^63 +- 2^126 +- 2^189) Q
 *
 * with a plus for each set bit of i, lowest first. It is kept as the tight elements (y + x) / 2,
 * (y - x) / 2 and d x y.
 */

#include "fe.h"

#ifdef __cplusplus
extern "C" {
#endif

#define EDWARDS_TEETH   4  /**< digits in a column */
#define EDWARDS_COLUMNS 63 /**< columns in a scalar */

/** @brief  The elements of an entry */
enum {
    EDWARDS_PLUS,
    EDWARDS_MINUS,
    EDWARDS_PRODUCT,
};

/**
 * @brief   The point x = e / g, y = h / f
 *
 * Both formulas end in this form, so each begins with just the products that it needs.
 */
typedef struct {
    fe_t e, f, g, h; /**< loose */
    fe_t scratch;    /**< working space */
} edwards_t;

/** @brief  The columns that each comb serves */
static inline unsigned x25519_edwards_span(unsigned combs)
{
    static const uint8_t spans[X25519_COMBS_MAX] = { 63, 32, 21, 16 };

    return spans[combs - 1];
}

/** @brief  p = 2 p */
void x25519_edwards_double(edwards_t *p);

/** @brief  p = @p entry + p, or @p entry - p if the secret bit @p negate is 1 */
void x25519_edwards_add(edwards_t *p, const fe_t entry[3], uint32_t negate);

#ifdef __cplusplus
}
#endif

/** @} */
