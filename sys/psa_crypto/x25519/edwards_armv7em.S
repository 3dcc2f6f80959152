/* SPDX-License-Identifier: LGPL-2.1-only */

/*
 * The formulas of edwards.c for ARMv7E-M (Cortex-M4), on the accumulator
 *
 * Registers   As in fe_armv7em.inc. lr is the point's address, and is fetched again after each
 *             multiplication. Both functions follow the standard calling convention.
 */

#include "asm.inc"

#ifdef X25519_ARMV7EM

#include "fe_armv7em.inc"

/* edwards_t and an entry */
#define E           0
#define F           32
#define G           64
#define H           96
#define SCRATCH     128
#define PLUS        0
#define MINUS       32
#define PRODUCT     64

/* Leaves the addresses of the point and of the entry at sp. */
.macro enter
    push    {r0, r1, r4-r11, lr}
    mov     lr, r0
.endm

.macro leave
    add     sp, #8
    pop     {r4-r11, pc}
.endm

.macro times at
    multiply \at, lr
    ldr     lr, [sp]
.endm

.macro times_entry at
    ldr     lr, [sp, #4]
    times   \at
.endm

.macro squared
    square
    ldr     lr, [sp]
.endm

global_function x25519_edwards_double
    enter
    load    E, lr
    times   F
    store   E, lr                       /* X */
    load    F, lr
    times   G
    squared
    store   F, lr                       /* Z^2 */
    load    H, lr
    times   G
    store   H, lr                       /* Y */
    add_times 1, E, lr
    squared
    store   SCRATCH, lr
    load    H, lr
    squared
    store   H, lr
    load    E, lr
    squared
    subtract_and_add H, G, lr
    store   H, lr
    subtract SCRATCH, lr
    store   E, lr
    load    G, lr
    add_times 2, F, lr
    store   F, lr
    leave
end_function x25519_edwards_double

global_function x25519_edwards_add
    enter
    rsb     r12, r2, #0
    load    E, lr
    negate_if r12
    store   E, lr
    times   F
    store   SCRATCH, lr                 /* X */
    load    E, lr
    times   H
    times_entry PRODUCT
    store   E, lr
    load    H, lr
    times   G
    subtract_and_add SCRATCH, H, lr     /* Y - X */
    store   SCRATCH, lr                 /* Y + X */
    load    F, lr
    times   G
    subtract_and_add E, F, lr
    store   G, lr
    load    H, lr
    times_entry MINUS
    store   H, lr
    load    SCRATCH, lr
    times_entry PLUS
    subtract_and_add H, E, lr
    store   H, lr
    leave
end_function x25519_edwards_add

#endif
