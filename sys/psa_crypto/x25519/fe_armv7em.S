/* SPDX-License-Identifier: LGPL-2.1-only */

/*
 * Arithmetic for ARMv7E-M (Cortex-M4)
 *
 * Numbers     Eight 32-bit words, least significant first. t0 to t15 are the words of a product.
 * Method      Schoolbook. "umaal lo, hi, x, y" sets hi:lo = x * y + lo + hi, which cannot overflow,
 *             takes one cycle for any operands and leaves the flags alone.
 * Bounds      Reduction computes t0..t7 + 38 * t8..t15. It starts with the top word, so that what
 *             lies at bit 255 and above, times 19, can enter the one carry chain at the bottom.
 *             The chain's last carry is at most 38: the result is below 2^255 + 39 * 2^224.
 * Registers   r0-r7 are the accumulator of fe_armv7em.inc, which is one factor and then the result.
 *             Four words of a factor stay put while the other's words pass by. Finished low words
 *             wait on the stack. No FPU register is used.
 */

#include "asm.inc"

#ifdef X25519_ARMV7EM

#define LADDER_SECTION .text.x25519_arm_ladder

#include "fe_armv7em.inc"
#include "ladder_armv7em.inc"

/* carry:w3:w2:w1:w0 = w3:w2:w1:w0 + carry + x * r3:r2:r1:r0 */
.macro muladd_row w0, w1, w2, w3, carry, x
    umaal   \w0, \carry, \x, r0
    umaal   \w1, \carry, \x, r1
    umaal   \w2, \carry, \x, r2
    umaal   \w3, \carry, \x, r3
.endm

/* The same with nothing in carry yet */
.macro extend_row w0, w1, w2, w3, carry, x
    movs    \carry, #0
    muladd_row \w0, \w1, \w2, \w3, \carry, \x
.endm

/* x2:x1:x0:w4:w3:w2:w1:w0 = w3:w2:w1:w0 + x3:x2:x1:x0 * r3:r2:r1:r0 */
.macro muladd_128 w0, w1, w2, w3, w4, x0, x1, x2, x3
    extend_row \w0, \w1, \w2, \w3, \w4, \x0
    extend_row \w1, \w2, \w3, \w4, \x0, \x1
    extend_row \w2, \w3, \w4, \x0, \x1, \x2
    extend_row \w3, \w4, \x0, \x1, \x2, \x3
.endm

/* The multiplication's frame */
#define MUL_LOW     0                   /* t0..t6 */
#define MUL_PART    28                  /* the low half of a's share in t8..t11 */
#define MUL_HIGH    44                  /* the high half of a, and then the return address */

/* accumulator a *= b, which is at r8 */
global_function x25519_arm_accumulator_mul, LADDER_SECTION
    push    {r4-r7, lr}
    sub     sp, #MUL_HIGH

    /* The low halves. The four separate products of the first row leave a word in each column for
     * the later rows to take as their carry, so no register has to be cleared. */
    ldm     r8, {r4, r5}
    umull   r6, r7, r4, r0
    umull   r9, r10, r4, r1
    umull   r11, r12, r4, r2
    umull   lr, r4, r4, r3
    muladd_row r9, r11, lr, r4, r7, r5
    transfer str, MUL_LOW, sp, r6, r9
    transfer ldr, 8, r8, r5, r6
    muladd_row r11, lr, r4, r7, r10, r5
    muladd_row lr, r4, r7, r10, r12, r6
    transfer str, MUL_LOW + 8, sp, r11, lr

    /* The low half of a, times the high half of b */
    transfer ldr, 16, r8, r6, r9, r11, lr
    muladd_128 r4, r7, r10, r12, r5, r6, r9, r11, lr
    transfer str, MUL_PART, sp, r5, r6, r9, r11

    /* The high half of a, times the low half of b */
    transfer ldr, MUL_HIGH, sp, r0, r1, r2, r3
    transfer ldr, 0, r8, r6, r9, r11, lr
    muladd_128 r4, r7, r10, r12, r5, r6, r9, r11, lr
    transfer str, MUL_LOW + 16, sp, r4, r7, r10

    /* The high halves. r12 keeps t7. */
    transfer ldr, 16, r8, r7, r10, lr, r8
    ldr     r4, [sp, #MUL_PART]
    muladd_row r5, r6, r9, r11, r4, r7
    ldr     r7, [sp, #MUL_PART + 4]
    muladd_row r6, r9, r11, r4, r7, r10
    ldr     r10, [sp, #MUL_PART + 8]
    muladd_row r9, r11, r4, r7, r10, lr
    ldr     lr, [sp, #MUL_PART + 12]
    muladd_row r11, r4, r7, r10, lr, r8

    /* t8..t15 are in r5, r6, r9, r11, r4, r7, r10 and lr. */
    mov     r8, #38
    movs    r0, #0
    umlal   r12, r0, lr, r8
    adds    r12, r12
    adcs    r0, r0
    movs    r1, #19
    mul     lr, r0, r1
    pop     {r0-r3}
    umaal   r0, lr, r5, r8
    umaal   r1, lr, r6, r8
    umaal   r2, lr, r9, r8
    umaal   r3, lr, r11, r8
    mov     r9, r4
    pop     {r4-r6}
    umaal   r4, lr, r9, r8
    umaal   r5, lr, r7, r8
    umaal   r6, lr, r10, r8
    add     r7, lr, r12, lsr #1
    add     sp, #MUL_HIGH + 16 - MUL_PART
    pop     {pc}
end_function x25519_arm_accumulator_mul

/* Turns two words of the sum of the products a_i * a_j, i < j, into words of the square:
 * odd:even = 2 * odd:even + x * x. The C flag carries the doubling, and lr the addition. */
.macro double_add_square even, odd, x, zero
    adcs    \even, \even
    umaal   \even, lr, \x, \x
    adcs    \odd, \odd
    umaal   \odd, lr, \zero, \zero
.endm

/* carry:w3:w2:w1:w0 = w3:w2:w1:w0 + carry + x * r7:r6:r5:r4 */
.macro cross_row w0, w1, w2, w3, carry, x
    umaal   \w0, \carry, \x, r4
    umaal   \w1, \carry, \x, r5
    umaal   \w2, \carry, \x, r6
    umaal   \w3, \carry, \x, r7
.endm

/* Each pair of words is finished as soon as its products are in, to free registers. A register
 * cleared for the next word serves as zero until then. */
global_function x25519_arm_accumulator_sqr, LADDER_SECTION
    str     lr, [sp, #-4]!

    /* Products within a0..a3 */
    umull   r8, lr, r0, r0
    umull   r9, r10, r0, r1
    mov     r11, #0
    adds    r9, r9
    umaal   r9, lr, r11, r11
    strd    r8, r9, [sp, #-24]!         /* t0, t1 */
    umlal   r10, r11, r0, r2
    mov     r8, #0
    umlal   r11, r8, r0, r3
    mov     r9, #0
    umlal   r11, r9, r1, r2
    umaal   r8, r9, r1, r3
    mov     r12, #0
    double_add_square r10, r11, r1, r12
    strd    r10, r11, [sp, #8]          /* t2, t3 */
    umlal   r9, r12, r2, r3

    /* a0..a3 times a4..a7 */
    mov     r10, #0
    mov     r11, #0
    cross_row r8, r9, r12, r10, r11, r0
    movs    r0, #0
    cross_row r9, r12, r10, r11, r0, r1
    movs    r1, #0
    double_add_square r8, r9, r2, r1
    strd    r8, r9, [sp, #16]           /* t4, t5 */
    cross_row r12, r10, r11, r0, r1, r2
    movs    r2, #0
    cross_row r10, r11, r0, r1, r2, r3
    mov     r8, #0
    double_add_square r12, r10, r3, r8  /* t6, t7 */

    /* Products within a4..a7 */
    umlal   r0, r8, r4, r5
    umaal   r1, r8, r4, r6
    umaal   r2, r8, r4, r7
    movs    r3, #0
    umlal   r2, r3, r5, r6
    umaal   r8, r3, r5, r7
    mov     r9, #0
    double_add_square r11, r0, r4, r9   /* t8, t9 */
    adcs    r4, r1, r1
    umaal   r4, lr, r5, r5              /* t10 */
    adcs    r5, r2, r2
    umaal   r5, lr, r9, r9              /* t11 */
    umlal   r3, r9, r6, r7
    movs    r2, #0
    adcs    r8, r8
    umaal   r8, lr, r6, r6              /* t12 */
    adcs    r6, r3, r3
    umaal   r6, lr, r2, r2              /* t13 */
    adcs    r9, r9
    umaal   r9, lr, r7, r7              /* t14 */
    adc     r1, lr, #0                  /* t15 */

    movs    r7, #38
    split_top r10, r1, r7, lr
    mov     r3, r0
    pop     {r0-r2}
    umaal   r0, lr, r11, r7
    umaal   r1, lr, r3, r7
    umaal   r2, lr, r4, r7
    mov     r11, r5
    pop     {r3-r5}
    umaal   r3, lr, r11, r7
    umaal   r4, lr, r8, r7
    umaal   r5, lr, r6, r7
    umaal   r12, lr, r9, r7
    mov     r6, r12
    add     r7, lr, r10, lsr #1
    pop     {pc}
end_function x25519_arm_accumulator_sqr

/* An operation of fe.h, with the second operand's address in the register `second` */
.macro from_memory name, second, operation:vararg
global_function x25519_arm_\name
    push    {r0, r7, lr}
    mov     \second, r2
    ldm     r1, {r0-r7}
    \operation
    pop     {r8}
    stm     r8, {r0-r7}
    pop     {r7, pc}
end_function x25519_arm_\name
.endm

from_memory mul, r8, bl x25519_arm_accumulator_mul
from_memory sqr, r8, square
from_memory add, lr, add_times 1, 0, lr
from_memory sub, lr, subtract 0, lr
from_memory add_a24, lr, add_times 121665, 0, lr

#endif
