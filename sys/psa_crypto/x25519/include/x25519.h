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
 * The module has no state and depends on nothing but `<stdint.h>`.
 *
 * @{
 *
 * @file
 * @brief       X25519 scalar multiplication
 */

#include <stdint.h>

#include "x25519_arch.h"

#ifdef __cplusplus
extern "C" {
#endif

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

#ifdef __cplusplus
}
#endif

/** @} */
