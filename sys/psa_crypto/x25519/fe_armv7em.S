/* SPDX-License-Identifier: LGPL-2.1-only */

/*
 * Multiplication for ARMv7E-M (Cortex-M4)
 *
 * Numbers     Eight 32-bit words, least significant first. t0 to t15 are the words of a product.
 * Method      Schoolbook. "umaal lo, hi, x, y" sets hi:lo = x * y + lo + hi, which cannot overflow,
 *             takes one cycle for any operands and leaves the flags alone.
 * Bounds      Reduction computes t0..t7 + 38 * t8..t15. It starts with the top word, so that what
 *             lies at bit 255 and above, times 19, can enter the one carry chain at the bottom.
 *             The chain's last carry is at most 38: the result is below 2^255 + 39 * 2^224.
 * Registers   r8-r11 hold four words of one factor. The others hold the part of the product that
 *             is being summed, and the words of the other factor until each is used up. Finished
 *             low words wait on the stack. No FPU register is used.
 */

#include "asm.inc"

#ifdef X25519_ARMV7EM

/* carry:w3:w2:w1:w0 = w3:w2:w1:w0 + carry + x * r11:r10:r9:r8 */
.macro muladd_row w0, w1, w2, w3, carry, x
    umaal   \w0, \carry, \x, r8
    umaal   \w1, \carry, \x, r9
    umaal   \w2, \carry, \x, r10
    umaal   \w3, \carry, \x, r11
.endm

/* The same with nothing in carry yet; it starts as zero or as a word popped off the stack. */
.macro muladd_row_from source, w0, w1, w2, w3, carry, x
  .ifc \source, zero
    movs    \carry, #0
  .else
    pop     {\carry}
  .endif
    muladd_row \w0, \w1, \w2, \w3, \carry, \x
.endm

/* x2:x1:x0:w4:w3:w2:w1:w0 = w3:w2:w1:w0 + x3:x2:x1:x0 * r11:r10:r9:r8 + four words of source */
.macro muladd_128 source, w0, w1, w2, w3, w4, x0, x1, x2, x3
    muladd_row_from \source, \w0, \w1, \w2, \w3, \w4, \x0
    muladd_row_from \source, \w1, \w2, \w3, \w4, \x0, \x1
    muladd_row_from \source, \w2, \w3, \w4, \x0, \x1, \x2
    muladd_row_from \source, \w3, \w4, \x0, \x1, \x2, \x3
.endm

/* x2:x1:x0:w4:w3:w2:w1:w0 = x3:x2:x1:x0 * r11:r10:r9:r8 */
.macro mul_128 w0, w1, w2, w3, w4, x0, x1, x2, x3
    umull   \w0, \w1, \x0, r8
    movs    \w2, #0
    umlal   \w1, \w2, \x0, r9
    movs    \w3, #0
    umlal   \w2, \w3, \x0, r10
    movs    \w4, #0
    umlal   \w3, \w4, \x0, r11
    muladd_row_from zero, \w1, \w2, \w3, \w4, \x0, \x1
    muladd_row_from zero, \w2, \w3, \w4, \x0, \x1, \x2
    muladd_row_from zero, \w3, \w4, \x0, \x1, \x2, \x3
.endm

/* Of top + k * high, leaves twice the low 31 bits in top and 19 times the rest in carry.
 * Overwrites high. */
.macro split_top top, high, k, carry
    movs    \carry, #0
    umlal   \top, \carry, \high, \k
    adds    \top, \top
    adcs    \carry, \carry
    movs    \high, #19
    mul     \carry, \carry, \high
.endm

global_function x25519_arm_mul
    push    {r0, r2, r7, lr}
    sub     sp, #12                     /* for t4..t6 */

    /* The low half of b, times each half of a */
    ldm     r2, {r8-r11}
    ldm     r1!, {r2-r5}
    mul_128 r6, r7, r12, lr, r0, r2, r3, r4, r5
    push    {r6, r7, r12, lr}           /* t0..t3 */
    ldm     r1, {r6, r7, r12, lr}
    muladd_128 zero, r0, r2, r3, r4, r5, r6, r7, r12, lr
    push    {r5-r7, r12}                /* a part of t8..t11 */

    /* The high half of b, times each half of a */
    ldr     r5, [sp, #48]
    adds    r5, #16
    ldm     r5, {r8-r11}
    ldmdb   r1, {r6, r7, r12, lr}
    muladd_128 zero, r0, r2, r3, r4, r5, r6, r7, r12, lr
    add     lr, sp, #32
    stm     lr, {r0, r2, r3}            /* t4..t6 */
    mov     lr, r4                      /* t7 */
    ldm     r1, {r1-r4}
    muladd_128 stack, r5, r6, r7, r12, r0, r1, r2, r3, r4

    /* t8..t15 are in r5, r6, r7, r12 and r0-r3. */
    movs    r4, #38
    split_top lr, r3, r4, r11
    pop     {r3, r8-r10}
    umaal   r3, r11, r5, r4
    umaal   r8, r11, r6, r4
    umaal   r9, r11, r7, r4
    umaal   r10, r11, r12, r4
    pop     {r5-r7, r12}                /* t4..t6 and the result's address */
    umaal   r5, r11, r0, r4
    umaal   r6, r11, r1, r4
    umaal   r7, r11, r2, r4
    add     r11, r11, lr, lsr #1
    stm     r12!, {r3, r8-r10}
    stm     r12, {r5-r7, r11}
    pop     {r2, r7, pc}
end_function x25519_arm_mul

/* Turns two words of the sum of the products a_i * a_j, i < j, into words of the square:
 * odd:even = 2 * odd:even + x * x. The C flag carries the doubling, and lr the addition. */
.macro double_add_square even, odd, x, zero
    adcs    \even, \even
    umaal   \even, lr, \x, \x
    adcs    \odd, \odd
    umaal   \odd, lr, \zero, \zero
.endm

/* a0..a3 are in r0-r3 and a4..a7 in r8-r11. Each pair of words is finished as soon as its products
 * are in, to free registers. A register cleared for the next word serves as zero until then. */
global_function x25519_arm_sqr
    push    {r0, r7, lr}
    ldm     r1, {r0-r3, r8-r11}

    /* Products within a0..a3 */
    umull   r4, lr, r0, r0
    umull   r5, r6, r0, r1
    movs    r7, #0
    adds    r5, r5
    umaal   r5, lr, r7, r7
    strd    r4, r5, [sp, #-24]!         /* t0, t1 */
    umlal   r6, r7, r0, r2
    movs    r4, #0
    umlal   r7, r4, r0, r3
    movs    r5, #0
    umlal   r7, r5, r1, r2
    umaal   r4, r5, r1, r3
    movs    r12, #0
    double_add_square r6, r7, r1, r12
    strd    r6, r7, [sp, #8]            /* t2, t3 */
    umlal   r5, r12, r2, r3

    /* a0..a3 times a4..a7 */
    movs    r6, #0
    muladd_row_from zero, r4, r5, r12, r6, r7, r0
    muladd_row_from zero, r5, r12, r6, r7, r0, r1
    movs    r1, #0
    double_add_square r4, r5, r2, r1
    strd    r4, r5, [sp, #16]           /* t4, t5 */
    muladd_row r12, r6, r7, r0, r1, r2
    muladd_row_from zero, r6, r7, r0, r1, r2, r3
    movs    r4, #0
    double_add_square r12, r6, r3, r4   /* t6, t7 */

    /* Products within a4..a7 */
    umlal   r0, r4, r8, r9
    umaal   r1, r4, r8, r10
    umaal   r2, r4, r8, r11
    movs    r3, #0
    umlal   r2, r3, r9, r10
    umaal   r4, r3, r9, r11
    movs    r5, #0
    double_add_square r7, r0, r8, r5    /* t8, t9 */
    double_add_square r1, r2, r9, r5    /* t10, t11 */
    umlal   r3, r5, r10, r11
    movs    r8, #0
    double_add_square r4, r3, r10, r8   /* t12, t13 */
    adcs    r5, r5
    umaal   r5, lr, r11, r11            /* t14 */
    adc     lr, lr, #0                  /* t15 */

    mov     r11, #38
    split_top r6, lr, r11, r8
    pop     {r9, r10, lr}
    umaal   r9, r8, r7, r11
    umaal   r10, r8, r0, r11
    umaal   lr, r8, r1, r11
    pop     {r0, r1, r7}
    umaal   r0, r8, r2, r11
    umaal   r1, r8, r4, r11
    umaal   r7, r8, r3, r11
    umaal   r12, r8, r5, r11
    pop     {r2}
    stm     r2!, {r9, r10, lr}
    add     lr, r8, r6, lsr #1
    stm     r2, {r0, r1, r7, r12, lr}
    pop     {r7, pc}
end_function x25519_arm_sqr

/* A reduction with 121665 in place of 38 */
global_function x25519_arm_add_a24
    ldr     r12, [r1, #28]
    ldr     r3, [r2, #28]
    movw    r11, #:lower16:121665
    movt    r11, #:upper16:121665
    split_top r12, r3, r11, r10
  .rept 2
    ldm     r1!, {r3-r5}
    ldm     r2!, {r6, r8, r9}
    umaal   r3, r10, r6, r11
    umaal   r4, r10, r8, r11
    umaal   r5, r10, r9, r11
    stm     r0!, {r3-r5}
  .endr
    ldr     r3, [r1]
    ldr     r6, [r2]
    umaal   r3, r10, r6, r11
    add     r4, r10, r12, lsr #1
    stm     r0!, {r3, r4}
    bx      lr
end_function x25519_arm_add_a24

#endif
