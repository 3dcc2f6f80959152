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
#if !defined(__ARM_ARCH_PROFILE) || __ARM_ARCH_PROFILE != 'M' || !defined(__ARMEL__)
#  define X25519_PORTABLE
#  define X25519_IMPLEMENTATION "portable"
#elif __ARM_ARCH_ISA_THUMB == 1 /* Cortex-M0, M0+ and M23 */
#  define X25519_ARMV6M
#  define X25519_IMPLEMENTATION "armv6-m"
#elif !defined(__ARM_FEATURE_DSP) /* Cortex-M3, and M33 without the DSP extension */
#  define X25519_ARMV7M
#  define X25519_IMPLEMENTATION "armv7-m"
#else /* Cortex-M4, M7 and M33 */
#  define X25519_ARMV7EM
#  define X25519_IMPLEMENTATION "armv7e-m"
#endif

/**
 * @def     X25519_IN_RAM
 * @brief   The field arithmetic of ARMv6-M runs from RAM, with the module `x25519_ram`
 */
#if defined(X25519_ARMV6M) && defined(MODULE_X25519_RAM)
#  define X25519_IN_RAM
#endif

/** @} */
