/* SPDX-License-Identifier: LGPL-2.1-only */

/*
 * The two inner loops of fe_invert.c for ARMv6-M, where the compiler runs out of registers
 *
 * That file has the same in C, and the layouts. Both follow the standard calling convention.
 */

#include "asm.inc"

#ifdef X25519_ARMV6M

#define BITS 15

/* to += from * r6, or from & r6 */
.macro add_scaled op, to, from
    movs    r0, \from
    \op     r0, r6
    adds    \to, r0
.endm

/* r1-r5 are f, g, their rows and zeta. r6 is `times` and then `swap`, and r7 counts. */
global_function x25519_arm_divsteps
    push    {r0, r4-r7, lr}
    ldm     r0!, {r1-r5}
    movs    r7, #BITS / 3
1:
  .rept 3
    asrs    r6, r5, #31
    adds    r6, r6
    adds    r6, #1
    lsls    r0, r2, #31
    asrs    r0, r0, #31
    ands    r6, r0
    add_scaled muls, r2, r1
    add_scaled muls, r4, r3
    asrs    r6, r6, #31
    eors    r5, r6
    subs    r5, #1
    add_scaled ands, r1, r2
    ands    r6, r4
    adds    r3, r6
    lsrs    r2, r2, #1
    lsls    r3, r3, #1
  .endr
    subs    r7, #1
    bne     1b
    pop     {r0}
    stm     r0!, {r1-r5}
    pop     {r4-r7, pc}
end_function x25519_arm_divsteps

/* sum += factor * limb, by way of r6 */
.macro add_product sum, factor, limb
    mov     r6, \factor
    muls    r6, \limb
    adds    \sum, r6
.endm

/* r8-r10 and lr hold the matrix, r2 and r3 the two sums, r7 the mask and r12 the end. */
global_function x25519_arm_apply
    push    {r4-r7, lr}
    mov     r4, r8
    mov     r5, r9
    mov     r6, r10
    push    {r4-r6}
    lsls    r2, r2, #3
    adds    r2, r1
    mov     r12, r2
    ldm     r3!, {r4-r7}
    mov     r8, r4
    mov     r9, r5
    mov     r10, r6
    mov     lr, r7
    movs    r2, #0
    movs    r3, #0
    mvns    r7, r2
    lsrs    r7, r7, #32 - BITS

1:  ldm     r1!, {r4, r5}
    add_product r2, r8, r4
    add_product r2, r9, r5
    add_product r3, r10, r4
    add_product r3, lr, r5
    movs    r4, r2
    movs    r5, r3
    ands    r4, r7
    ands    r5, r7
    stm     r0!, {r4, r5}
    asrs    r2, r2, #BITS
    asrs    r3, r3, #BITS
    cmp     r1, r12
    bne     1b

    stm     r0!, {r2, r3}
    pop     {r4-r6}
    mov     r8, r4
    mov     r9, r5
    mov     r10, r6
    pop     {r4-r7, pc}
end_function x25519_arm_apply

#endif
