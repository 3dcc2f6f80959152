/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @ingroup     sys_x25519
 * @{
 *
 * @file
 * @brief       Choice of the field arithmetic, from the compiler's CPU macros
 *
 * The assembly files include this header too, so it holds nothing but macros.
 */

/**
 * @def     X25519_IMPLEMENTATION
 * @brief   Name of the field arithmetic in this build
 */
#define X25519_PORTABLE
#define X25519_IMPLEMENTATION "portable"

/** @} */
