/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @ingroup     sys_x25519
 * @{
 *
 * @file
 * @brief       Calls into the Cortex-M assembly (internal; include fe.h)
 *
 * The routines take their arguments in r0 to r2 and overwrite every register except r7, which
 * may be the frame pointer, and sp. The compiler thus saves its registers once around the whole
 * ladder. Under the standard calling convention each of some 4,800 calls would save them.
 */

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef X25519_IN_RAM
/* RAM is out of the reach of "bl", and the linker's detour would wait for the flash. */
#  define FE_ARM_BRANCH(routine, ...)                                 \
      extern void x25519_arm_##routine(void);                         \
      register void (*r3)(void) __asm__("r3") = x25519_arm_##routine; \
      __asm__ volatile("blx r3" : __VA_ARGS__, "+r"(r3) : : FE_ARM_CLOBBERED)
#else
#  define FE_ARM_BRANCH(routine, ...) \
      __asm__ volatile("bl x25519_arm_" #routine:__VA_ARGS__ : : "r3", FE_ARM_CLOBBERED)
#endif

#define FE_ARM_CLOBBERED "r4", "r5", "r6", "r8", "r9", "r10", "r11", "r12", "lr", "cc", "memory"

/**
 * @brief   Call x25519_arm_<routine> with three arguments
 */
#define FE_ARM_CALL(routine, first, second, third)                 \
    do {                                                           \
        register uintptr_t r0 __asm__("r0") = (uintptr_t)(first);  \
        register uintptr_t r1 __asm__("r1") = (uintptr_t)(second); \
        register uintptr_t r2 __asm__("r2") = (uintptr_t)(third);  \
        FE_ARM_BRANCH(routine, "+r"(r0), "+r"(r1), "+r"(r2));      \
    } while (0)

FE_PRIMITIVE void x25519_fe_add(fe_t *r, const fe_t *a, const fe_t *b)
{
    FE_ARM_CALL(add, r, a, b);
}

FE_PRIMITIVE void x25519_fe_sub(fe_t *r, const fe_t *a, const fe_t *b)
{
    FE_ARM_CALL(sub, r, a, b);
}

FE_PRIMITIVE void x25519_fe_mul(fe_t *r, const fe_t *a, const fe_t *b)
{
    FE_ARM_CALL(mul, r, a, b);
}

FE_PRIMITIVE void x25519_fe_sqr(fe_t *r, const fe_t *a)
{
    FE_ARM_CALL(sqr, r, a, a);
}

FE_PRIMITIVE void x25519_fe_add_a24(fe_t *r, const fe_t *a, const fe_t *b)
{
    FE_ARM_CALL(add_a24, r, a, b);
}

FE_PRIMITIVE void x25519_fe_select(fe_t r[2], const fe_t a[2], uint32_t bit)
{
    FE_ARM_CALL(select, r, a, bit);
}

FE_PRIMITIVE void x25519_fe_lookup(fe_t r[3], const x25519_comb_t *comb, uint32_t index)
{
    FE_ARM_CALL(lookup, r, comb, index);
}

FE_PRIMITIVE void x25519_fe_wipe_stack(void)
{
    FE_ARM_CALL(wipe_stack, 0, 0, 0);
}

#ifdef __cplusplus
}
#endif

/** @} */
