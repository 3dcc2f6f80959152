/* SPDX-License-Identifier: LGPL-2.1-only */

/*
 * Multiplication for ARMv7-M (Cortex-M3)
 *
 * The long multiplies of this core end early on small operands, so only MUL is used, on 16-bit
 * digits. It takes one cycle and leaves the flags alone: a product costs a MUL and an ADCS.
 *
 * Numbers     Eight 32-bit words, least significant first.
 * Method      One level of Karatsuba over 128-bit halves. A half x is e(x) + 2^16 * o(x), where
 *             e(x) has the low digit of each word of x and o(x) the high one. Either of them
 *             times one digit is four words that do not overlap: one carry chain adds them up.
 * Bounds      A product of digits is at most 2^32 - 2^17 + 1, so adding a carry to it cannot
 *             overflow. The reduced result is below 2^255 + 39 * 2^224.
 * Registers   In the 128-bit routines r0-r7 hold the product, r8-r11 the digits of e(a) or o(a),
 *             r12 a digit of the other factor and lr the product of two digits.
 */

#include "asm.inc"

#ifdef X25519_ARMV7M

/* Where the 128-bit routines find the digits of their factors, from sp */
#define A_EVEN  0
#define A_ODD   2
#define B_EVEN  16
#define B_ODD   18

/* r8-r11 = e(a) or o(a) */
.macro load_digits at
    ldrh    r8, [sp, #\at]
    ldrh    r9, [sp, #\at + 4]
    ldrh    r10, [sp, #\at + 8]
    ldrh    r11, [sp, #\at + 12]
.endm

/* word += x * y, by adds at the start of a carry chain and by adcs within one */
.macro add_product add, word, x, y
    mul     lr, \x, \y
    \add    \word, lr
.endm

/* Takes the carry through the given words. */
.macro propagate words:vararg
  .irp word, \words
    adcs    \word, \word, #0
  .endr
.endm

/* w2:w1:w0 += r10:r9:r8 * the digit at sp + at, which stays in r12 */
.macro muladd_3 at, w0, w1, w2
    ldrh    r12, [sp, #\at]
    add_product adds, \w0, r8, r12
    add_product adcs, \w1, r9, r12
    add_product adcs, \w2, r10, r12
.endm

/* w3:w2:w1:w0 = w2:w1:w0 + r11:r10:r9:r8 * digit */
.macro extend_row at, w0, w1, w2, w3
    muladd_3 \at, \w0, \w1, \w2
    mul     \w3, r11, r12
    adc     \w3, \w3, #0
.endm

/* above:w3:w2:w1:w0 += r11:r10:r9:r8 * digit */
.macro muladd_row at, w0, w1, w2, w3, above:vararg
    muladd_3 \at, \w0, \w1, \w2
    add_product adcs, \w3, r11, r12
  .ifnb \above
    propagate \above
  .endif
.endm

/* r0-r6 = e(r0-r3) * the four digits from sp + at on. Leaves e(r0-r3) in r8-r11. */
.macro mul_even_digits at
    uxth    r8, r0
    uxth    r9, r1
    uxth    r10, r2
    uxth    r11, r3
    ldrh    r12, [sp, #\at]
    mul     r0, r8, r12
    mul     r1, r9, r12
    mul     r2, r10, r12
    mul     r3, r11, r12
    extend_row \at + 4, r1, r2, r3, r4
    extend_row \at + 8, r2, r3, r4, r5
    extend_row \at + 12, r3, r4, r5, r6
.endm

/* Shifts the words, most significant first, left by one digit. The first is shifted already. */
.macro shift_digit high, low, rest:vararg
    orr     \high, \high, \low, lsr #16
    lsls    \low, \low, #16
  .ifnb \rest
    shift_digit \low, \rest
  .endif
.endm

/* r0-r7 = r0-r3 * r4-r7 */
function mul_128
    push    {r0-r7, lr}

    /* 2^16 * (e(a) * o(b) + o(a) * e(b)) */
    mul_even_digits B_ODD
    movs    r7, #0
    load_digits A_ODD
    muladd_row B_EVEN, r0, r1, r2, r3, r4, r5, r6, r7
    muladd_row B_EVEN + 4, r1, r2, r3, r4, r5, r6, r7
    muladd_row B_EVEN + 8, r2, r3, r4, r5, r6, r7
    muladd_row B_EVEN + 12, r3, r4, r5, r6, r7
    lsls    r7, r7, #16
    shift_digit r7, r6, r5, r4, r3, r2, r1, r0

    /* + 2^32 * o(a) * o(b) */
    muladd_row B_ODD, r1, r2, r3, r4, r5, r6, r7
    muladd_row B_ODD + 4, r2, r3, r4, r5, r6, r7
    muladd_row B_ODD + 8, r3, r4, r5, r6, r7
    muladd_row B_ODD + 12, r4, r5, r6, r7

    /* + e(a) * e(b) */
    load_digits A_EVEN
    muladd_row B_EVEN, r0, r1, r2, r3, r4, r5, r6, r7
    muladd_row B_EVEN + 4, r1, r2, r3, r4, r5, r6, r7
    muladd_row B_EVEN + 8, r2, r3, r4, r5, r6, r7
    muladd_row B_EVEN + 12, r3, r4, r5, r6, r7

    add     sp, #32
    pop     {pc}
end_function mul_128

/* w1..w5 += the products of two different digits of r8-r11, all but r9 * r10 */
.macro add_cross_products w1, w2, w3, w4, w5
    add_product adds, \w1, r8, r9
    add_product adcs, \w2, r8, r10
    add_product adcs, \w3, r8, r11
    add_product adcs, \w4, r9, r11
    add_product adcs, \w5, r10, r11
.endm

/* odd:even += the squares of the digit at sp + at and of the digit in x */
.macro add_squares add, even, odd, at, x
    ldrh    r12, [sp, #\at]
    add_product \add, \even, r12, r12
    add_product adcs, \odd, \x, \x
.endm

/* r0-r7 = the square of r0-r3 */
function sqr_128
    push    {r0-r3, lr}

    /* Each product of two different digits, once */
    mul_even_digits A_ODD
    lsrs    r7, r6, #16
    lsls    r6, r6, #16
    shift_digit r6, r5, r4, r3, r2, r1, r0
    add_cross_products r1, r2, r3, r4, r5
    propagate r6, r7
    mul     r12, r9, r10
    load_digits A_ODD
    add_cross_products r2, r3, r4, r5, r6
    propagate r7
    adds    r3, r12
    add_product adcs, r4, r9, r10
    propagate r5, r6, r7

    /* Twice their sum, plus the squares of the digits */
    adds    r0, r0
  .irp word, r1, r2, r3, r4, r5, r6, r7
    adcs    \word, \word
  .endr
    add_squares adds, r0, r1, A_EVEN, r8
    add_squares adcs, r2, r3, A_EVEN + 4, r9
    add_squares adcs, r4, r5, A_EVEN + 8, r10
    add_squares adcs, r6, r7, A_EVEN + 12, r11

    add     sp, #16
    pop     {pc}
end_function sqr_128

/* w3:w2:w1:w0 = |w3:w2:w1:w0 - r11:r10:r9:r8|; sign = all ones if the difference is negative */
.macro abs_difference w0, w1, w2, w3, sign
    subs    \w0, r8
    sbcs    \w1, r9
    sbcs    \w2, r10
    sbcs    \w3, r11
    sbc     \sign, \sign, \sign
  .irp word, \w0, \w1, \w2, \w3
    eor     \word, \word, \sign
  .endr
    subs    \w0, \sign
    sbcs    \w1, \sign
    sbcs    \w2, \sign
    sbcs    \w3, \sign
.endm

/*
 * With a = a0 + 2^128 * a1 and b likewise, let L = a0 * b0, H = a1 * b1 and
 * M = (a0 - a1) * (b1 - b0). Then a * b = (L + 2^128 * H) * (1 + 2^128) + 2^128 * M.
 *
 * Multiplication and squaring both end in karatsuba_reduce, with H in r0-r7 and this frame:
 */
#define FRAME_L         0               /* L */
#define FRAME_M         32              /* |M|, with all bits flipped if M counts as negative */
#define FRAME_SIGN      64              /* all ones if it does, else zero */
#define FRAME_RESULT    68              /* then the addresses of a and b, r7 and lr */
#define FRAME_A         72
#define FRAME_B         76

global_function x25519_arm_mul
    push    {r0-r2, r7, lr}
    mov     lr, r2
    ldm     r1, {r0-r3, r8-r11}
    abs_difference r0, r1, r2, r3, r12
    ldm     lr, {r4-r11}
    abs_difference r4, r5, r6, r7, lr
    eor     r12, r12, lr
    mvn     r12, r12                    /* b0 - b1 has the opposite sign of b1 - b0 */
    push    {r12}
    bl      mul_128
    ldr     r12, [sp]
  .irp word, r0, r1, r2, r3, r4, r5, r6, r7
    eor     \word, \word, r12
  .endr
    push    {r0-r7}

    ldrd    r0, r4, [sp, #FRAME_A - FRAME_M]
    ldm     r0, {r0-r3}
    ldm     r4, {r4-r7}
    bl      mul_128
    push    {r0-r7}

    ldrd    r0, r4, [sp, #FRAME_A]
    adds    r0, #16
    adds    r4, #16
    ldm     r0, {r0-r3}
    ldm     r4, {r4-r7}
    bl      mul_128
    b       karatsuba_reduce
end_function x25519_arm_mul

global_function x25519_arm_sqr
    push    {r0-r2, r7, lr}
    ldm     r1, {r0-r3, r8-r11}
    abs_difference r0, r1, r2, r3, r12
    bl      sqr_128
  .irp word, r0, r1, r2, r3, r4, r5, r6, r7
    mvns    \word, \word
  .endr
    mov     r8, #-1
    push    {r0-r8}

    ldr     r0, [sp, #FRAME_A - FRAME_M]
    ldm     r0, {r0-r3}
    bl      sqr_128
    push    {r0-r7}

    ldr     r0, [sp, #FRAME_A]
    adds    r0, #16
    ldm     r0, {r0-r3}
    bl      sqr_128
    b       karatsuba_reduce
end_function x25519_arm_sqr

/* w1:w0 += the two words at sp + at, by way of r12 and lr */
.macro add_stacked add, w0, w1, at
    ldrd    r12, lr, [sp, #\at]
    \add    \w0, r12
    adcs    \w1, lr
.endm

/*
 * word = the low word of 38 * word + carry, where lr = 38. The new carry is minus (r7 asr 24).
 *
 * 38 * (word >> 8) falls short of bits 8 and up of the whole sum by less than 2^24. Subtracting
 * it from bits 8 to 31 leaves that shortfall minus 2^24 times the high word.
 */
.macro times_38 word, take_carry:vararg
    lsr     r12, \word, #8
    mul     r12, r12, lr
    mul     \word, \word, lr
    \take_carry
    rsb     r7, r12, \word, lsr #8
.endm

function karatsuba_reduce
    /* r0-r7 = (L + 2^128 * H) >> 128 */
    add     r12, sp, #FRAME_L + 16
    ldm     r12, {r8-r11}
    adds    r0, r8
    adcs    r1, r9
    adcs    r2, r10
    adcs    r3, r11
    propagate r4, r5, r6, r7

    /* Times 1 + 2^128: words 4 to 15 of the product are r8-r11 and r0-r7. */
    ldm     sp, {r8-r11}
    adds    r8, r0
    adcs    r9, r1
    adcs    r10, r2
    adcs    r11, r3
    adcs    r0, r4
    adcs    r1, r5
    adcs    r2, r6
    adcs    r3, r7
    propagate r4, r5, r6, r7

    /* + 2^128 * M, in two's complement */
    ldr     r12, [sp, #FRAME_SIGN]
    cmp     r12, #1                     /* the carry that completes a negation */
    add_stacked adcs, r8, r9, FRAME_M
    add_stacked adcs, r10, r11, FRAME_M + 8
    add_stacked adcs, r0, r1, FRAME_M + 16
    add_stacked adcs, r2, r3, FRAME_M + 24
    ldr     r12, [sp, #FRAME_SIGN]
  .irp word, r4, r5, r6, r7
    adcs    \word, r12
  .endr

    /* The result is words 0 to 7 plus 38 times words 8 to 15. Its top word goes first, so that
     * what lies at bit 255 and above, times 19, can enter the one carry chain at the bottom. */
    mov     lr, #38
    lsr     r12, r7, #8
    mul     r12, r12, lr
    mul     r7, r7, lr
    adds    r11, r7
    rsb     r7, r12, r7, lsr #8
    mvn     r7, r7, asr #24
    adc     r7, r7, #1
    adds    r11, r11
    adcs    r7, r7
    mov     r12, #19
    mul     r7, r7, r12

    times_38 r0, add r0, r7
  .irp word, r1, r2, r3, r4, r5, r6
    times_38 \word, sub \word, \word, r7, asr #24
  .endr
    add_stacked adds, r0, r1, FRAME_L
    add_stacked adcs, r2, r3, FRAME_L + 8
    adcs    r4, r8
    adcs    r5, r9
    adcs    r6, r10
    mvn     r7, r7, asr #24
    adc     r7, r7, r11, lsr #1
    adds    r7, #1

    ldr     r12, [sp, #FRAME_RESULT]
    stm     r12, {r0-r7}
    add     sp, #FRAME_B + 4
    pop     {r7, pc}
end_function karatsuba_reduce

/* r6:r3 = r3 + 121665 * r4 + r6, where r8 = 121665 - 2^16 and r6 is below 2^24 */
.macro muladd_a24
    uxth    r5, r4
    lsrs    r4, r4, #16
    mla     r6, r5, r8, r6
    mla     r5, r4, r8, r5
    adds    r3, r6
    adc     r6, r4, r5, lsr #16
    adds    r3, r3, r5, lsl #16
    adc     r6, r6, #0
.endm

/* The top word goes first, as in the reduction. */
global_function x25519_arm_add_a24
    movw    r8, #121665 - 65536
    movs    r6, #0
    ldr     r3, [r1, #28]
    ldr     r4, [r2, #28]
    muladd_a24
    adds    r9, r3, r3
    adcs    r6, r6
    movs    r3, #19
    muls    r6, r3

    add     r10, r0, #28
1:  ldr     r3, [r1], #4
    ldr     r4, [r2], #4
    muladd_a24
    str     r3, [r0], #4
    cmp     r0, r10
    bne     1b

    add     r6, r6, r9, lsr #1
    str     r6, [r0]
    bx      lr
end_function x25519_arm_add_a24

#endif
