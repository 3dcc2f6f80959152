/* SPDX-License-Identifier: LGPL-2.1-only */

/*
 * Multiplication for ARMv6-M (Cortex-M0 and M0+)
 *
 * The only multiply gives 32 bits, so it works on 16-bit digits. MULS, MOVS and EORS leave the C
 * flag alone, and may stand within a carry chain: a product costs a MOV, a MULS and an ADCS.
 *
 * Numbers     Eight 32-bit words, least significant first.
 * Method      One level of Karatsuba over 128-bit halves. A half x is e(x) + 2^16 * o(x), where
 *             e(x) has the low digit of each word of x and o(x) the high one. Either of them
 *             times one digit is four words that do not overlap: one carry chain adds them up.
 * Bounds      A product of digits is at most 2^32 - 2^17 + 1, so adding a few carries to it cannot
 *             overflow. The reduced result is below 2^255 + 2^11.
 * Registers   In the 128-bit routines the high registers, which only MOV can read, hold digits of
 *             a: r8-r11 those of e(a), and r12 and lr the first two of o(a). r6 holds a digit of
 *             the other factor and r7 the product of two digits. The rest sum up the result.
 */

#include "asm.inc"

#ifdef X25519_ARMV6M

/* The frame of the 128-bit routines, from sp. The caller makes the room for the product. */
#define DIGIT_O2    0                   /* the third digit of o(a) */
#define DIGIT_O3    4                   /* the fourth */
#define PRODUCT     12                  /* after the return address */

/* to = from, which is a register, DIGIT_O2 or DIGIT_O3 */
.macro load_digit to, from
  .ifc \from, DIGIT_O2
    ldr     \to, [sp, #DIGIT_O2]
  .else
  .ifc \from, DIGIT_O3
    ldr     \to, [sp, #DIGIT_O3]
  .else
    mov     \to, \from
  .endif
  .endif
.endm

/* Spreads the digits of r0-r3 to their places, and leaves a copy of DIGIT_O3 in r3. */
.macro enter_with_digits
    uxth    r6, r2
    mov     r10, r6
    uxth    r6, r3
    mov     r11, r6
    lsrs    r2, r2, #16
    lsrs    r3, r3, #16
    push    {r2, r3, lr}
    uxth    r6, r0
    mov     r8, r6
    uxth    r6, r1
    mov     r9, r6
    lsrs    r0, r0, #16
    mov     r12, r0
    lsrs    r1, r1, #16
    mov     lr, r1
.endm

/* word = digit * r6 */
.macro set_product word, digit
    load_digit \word, \digit
    muls    \word, r6
.endm

/* word += digit * r6, by adds at the start of a carry chain and by adcs within one */
.macro add_product add, word, digit
    set_product r7, \digit
    \add    \word, r7
.endm

/* Takes the carry through the given words. */
.macro propagate words:vararg
    movs    r7, #0
  .irp word, \words
    adcs    \word, r7
  .endr
.endm

/* Shifts the words, most significant first, left by one digit. The first is shifted already. */
.macro shift_digit high, low, rest:vararg
    lsrs    r7, \low, #16
    orrs    \high, r7
    lsls    \low, \low, #16
  .ifnb \rest
    shift_digit \low, \rest
  .endif
.endm

/* w3:w2:w1:w0 = e(a) * r6 */
.macro mul_even w0, w1, w2, w3
    set_product \w0, r8
    set_product \w1, r9
    set_product \w2, r10
    set_product \w3, r11
.endm

/* C:w3:w2:w1:w0 = w3:w2:w1:w0 + e(a) * the digit at r5 + at */
.macro muladd_even at, w0, w1, w2, w3
    ldrh    r6, [r5, #\at]
    add_product adds, \w0, r8
    add_product adcs, \w1, r9
    add_product adcs, \w2, r10
    add_product adcs, \w3, r11
.endm

/* The same with o(a), whose last digit is in r4 */
.macro muladd_odd at, w0, w1, w2, w3
    ldrh    r6, [r5, #\at]
    add_product adds, \w0, r12
    add_product adcs, \w1, lr
    add_product adcs, \w2, DIGIT_O2
    muls    r6, r4
    adcs    \w3, r6
.endm

/* Stores a finished word. Its register becomes the new top word, and starts with the carry. */
.macro retire word, index
    str     \word, [sp, #PRODUCT + 4 * \index]
    movs    \word, #0
    adcs    \word, \word
.endm

/* The eight words at sp = r0-r3 * the four words at r5. r0-r3 are a window on the sum that moves
 * up a word after every second row. The first row of two cannot overflow the new top word. */
function mul_128, HOT
    enter_with_digits
    movs    r4, r3

    /* e(a) * o(b) + o(a) * e(b) */
    ldrh    r6, [r5, #2]
    mul_even r0, r1, r2, r3
    muladd_odd 0, r0, r1, r2, r3
    retire  r0, 0
    muladd_even 6, r1, r2, r3, r0
    muladd_odd 4, r1, r2, r3, r0
    retire  r1, 1
    muladd_even 10, r2, r3, r0, r1
    muladd_odd 8, r2, r3, r0, r1
    retire  r2, 2
    muladd_even 14, r3, r0, r1, r2
    muladd_odd 12, r3, r0, r1, r2

    /* Times 2^16. The high half waits on the stack, and the low half starts the next sum. */
    movs    r6, #0
    adcs    r6, r6
    lsls    r6, r6, #16
    shift_digit r6, r2, r1, r0, r3
    add     r7, sp, #PRODUCT + 16
    stm     r7!, {r0-r2, r6}
    add     r0, sp, #PRODUCT
    ldm     r0, {r0-r2}
    shift_digit r3, r2, r1, r0

    /* + e(a) * e(b) + 2^32 * o(a) * o(b) */
    muladd_even 0, r0, r1, r2, r3
    retire  r0, 0
    muladd_odd 2, r1, r2, r3, r0
    muladd_even 4, r1, r2, r3, r0
    retire  r1, 1
    muladd_odd 6, r2, r3, r0, r1
    muladd_even 8, r2, r3, r0, r1
    retire  r2, 2
    muladd_odd 10, r3, r0, r1, r2
    muladd_even 12, r3, r0, r1, r2
    retire  r3, 3
    muladd_odd 14, r0, r1, r2, r3

    add     r4, sp, #PRODUCT + 16
    ldm     r4, {r4-r7}
    adds    r0, r4
    adcs    r1, r5
    adcs    r2, r6
    adcs    r3, r7
    add     r4, sp, #PRODUCT + 16
    stm     r4!, {r0-r3}
    add     sp, #8
    pop     {pc}
end_function mul_128

/* w3:w2:w1:w0 = w2:w1:w0 + e(a) * digit */
.macro extend_row digit, w0, w1, w2, w3
    load_digit r6, \digit
    add_product adds, \w0, r8
    add_product adcs, \w1, r9
    add_product adcs, \w2, r10
    set_product \w3, r11
    propagate \w3
.endm

/* word += digit * digit, by way of temp */
.macro add_square add, word, digit, temp
    load_digit \temp, \digit
    muls    \temp, \temp
    \add    \word, \temp
.endm

/* The eight words at sp = the square of r0-r3. Words 2 to 7 are summed in r0-r5. */
function sqr_128, HOT
    enter_with_digits

    /* 2^16 * e(a) * o(a) */
    movs    r6, r0
    mul_even r4, r5, r0, r1
    str     r4, [sp, #PRODUCT]
    extend_row lr, r5, r0, r1, r2
    extend_row DIGIT_O2, r0, r1, r2, r3
    extend_row DIGIT_O3, r1, r2, r3, r4
    movs    r6, r5
    lsrs    r5, r4, #16
    lsls    r4, r4, #16
    shift_digit r4, r3, r2, r1, r0, r6
    ldr     r7, [sp, #PRODUCT]
    lsrs    r7, r7, #16
    orrs    r6, r7

    /* + each product of two different digits of e(a), and 2^32 times those of o(a) */
    str     r6, [sp, #PRODUCT + 4]
    mov     r6, r8
    set_product r7, r9
    ldr     r6, [sp, #PRODUCT + 4]
    adds    r7, r6
    str     r7, [sp, #PRODUCT + 4]
    mov     r6, r10
    add_product adcs, r0, r8
    add_product adcs, r1, r9
    mov     r6, r11
    add_product adcs, r2, r9
    add_product adcs, r3, r10
    propagate r4, r5

    mov     r6, r12
    add_product adds, r0, lr
    add_product adcs, r1, DIGIT_O2
    ldr     r6, [sp, #DIGIT_O3]
    add_product adcs, r2, r12
    add_product adcs, r3, lr
    add_product adcs, r4, DIGIT_O2
    propagate r5

    mov     r6, r11
    add_product adds, r1, r8
    mov     r6, lr
    add_product adcs, r2, DIGIT_O2
    propagate r3, r4, r5

    /* Twice their sum */
    ldr     r6, [sp, #PRODUCT]
    ldr     r7, [sp, #PRODUCT + 4]
    lsls    r6, r6, #17
  .irp word, r7, r0, r1, r2, r3, r4, r5
    adcs    \word, \word
  .endr

    /* + the squares of the digits. Word 1 lends its register for the first. */
    str     r7, [sp, #PRODUCT + 4]
    add_square adds, r6, r8, r7
    str     r6, [sp, #PRODUCT]
    ldr     r6, [sp, #PRODUCT + 4]
    add_square adcs, r6, r12, r7
    str     r6, [sp, #PRODUCT + 4]
    add_square adcs, r0, r9, r7
    add_square adcs, r1, lr, r7
    add_square adcs, r2, r10, r7
    pop     {r6, r7}                    /* DIGIT_O2 and DIGIT_O3 */
    muls    r6, r6
    adcs    r3, r6
    add_square adcs, r4, r11, r6
    muls    r7, r7
    adcs    r5, r7
    add     r7, sp, #PRODUCT
    stm     r7!, {r0-r5}
    pop     {pc}
end_function sqr_128

/* r0-r3 = |r0-r3 - r4-r7|; r4 = all ones if the difference is negative */
.macro abs_difference
    subs    r0, r4
    sbcs    r1, r5
    sbcs    r2, r6
    sbcs    r3, r7
    sbcs    r4, r4
  .irp word, r0, r1, r2, r3
    eors    \word, r4
  .endr
    subs    r0, r4
    sbcs    r1, r4
    sbcs    r2, r4
    sbcs    r3, r4
.endm

/*
 * With a = a0 + 2^128 * a1 and b likewise, let L = a0 * b0, H = a1 * b1 and
 * M = (a0 - a1) * (b1 - b0). Then a * b = (L + 2^128 * H) * (1 + 2^128) + 2^128 * M.
 *
 * Multiplication and squaring both end in karatsuba_reduce, with this frame:
 */
#define FRAME_M         0               /* |M| */
#define FRAME_H         32
#define FRAME_L         64
#define FRAME_B_DIFF    96              /* |b0 - b1| */
#define FRAME_SIGN      112             /* all ones if M counts as negative, else zero */
#define FRAME_RESULT    116             /* then the addresses of a and b, r7 and lr */
#define FRAME_A         120
#define FRAME_B         124

global_function x25519_arm_mul, HOT
    push    {r0-r2, r7, lr}
    ldm     r2, {r0-r7}
    abs_difference
    push    {r0-r4}

    sub     sp, #32
    ldr     r0, [sp, #FRAME_A - FRAME_L]
    ldr     r5, [sp, #FRAME_B - FRAME_L]
    ldm     r0, {r0-r3}
    bl      mul_128

    sub     sp, #32
    ldr     r0, [sp, #FRAME_A - FRAME_H]
    ldr     r5, [sp, #FRAME_B - FRAME_H]
    adds    r0, #16
    adds    r5, #16
    ldm     r0, {r0-r3}
    bl      mul_128

    sub     sp, #32
    ldr     r0, [sp, #FRAME_A]
    ldm     r0, {r0-r7}
    abs_difference
    ldr     r5, [sp, #FRAME_SIGN]
    eors    r4, r5
    mvns    r4, r4                      /* b0 - b1 has the opposite sign of b1 - b0 */
    str     r4, [sp, #FRAME_SIGN]
    add     r5, sp, #FRAME_B_DIFF
    bl      mul_128
    bl      karatsuba_reduce            /* does not return here; B may not reach that far */
end_function x25519_arm_mul

global_function x25519_arm_sqr, HOT
    push    {r0-r2, r7, lr}
    movs    r0, #0
    mvns    r0, r0
    push    {r0}

    sub     sp, #FRAME_SIGN - FRAME_L
    ldm     r1, {r0-r3}
    bl      sqr_128

    sub     sp, #32
    ldr     r0, [sp, #FRAME_A - FRAME_H]
    adds    r0, #16
    ldm     r0, {r0-r3}
    bl      sqr_128

    sub     sp, #32
    ldr     r0, [sp, #FRAME_A]
    ldm     r0, {r0-r7}
    abs_difference
    bl      sqr_128
    bl      karatsuba_reduce
end_function x25519_arm_sqr

/* r4-r7 = the four words at sp + at */
.macro load_half at
    add     r4, sp, #\at
    ldm     r4, {r4-r7}
.endm

/* C:r0-r3 = r0-r3 + r4-r7, and with adcs + C */
.macro add_half add
    \add    r0, r4
    adcs    r1, r5
    adcs    r2, r6
    adcs    r3, r7
.endm

/* C:r0-r3 = r0-r3 + C + the next four words of |M|, flipped by the sign in r7 */
.macro add_half_of_m
    pop     {r4-r6}
    eors    r4, r7
    adcs    r0, r4
    eors    r5, r7
    adcs    r1, r5
    eors    r6, r7
    adcs    r2, r6
    pop     {r4}
    eors    r4, r7
    adcs    r3, r4
.endm

/* to = C - 1. Overwrites r4. */
.macro save_carry to
    sbcs    r4, r4
    mov     \to, r4
.endm

/* C = from + 1. Overwrites r4. */
.macro restore_carry from
    movs    r4, #0
    cmp     r4, \from
.endm

/*
 * word = the low word of 38 * word + carry, where r7 = 38 and r6 = -carry, before and after.
 *
 * 38 * (word >> 8) falls short of bits 8 and up of the whole sum by less than 2^24. Subtracting
 * it from bits 8 to 31 leaves that shortfall minus 2^24 times the high word.
 */
.macro times_38 word
    lsrs    r5, \word, #8
    muls    r5, r7
    muls    \word, r7
    subs    \word, r6
    lsrs    r6, \word, #8
    subs    r6, r5
    asrs    r6, r6, #24
.endm

/* C:r0-r3 = the four words at sp + at, plus the low words of 38 * r0-r3 - r6 */
.macro fold_half at
  .irp word, r0, r1, r2, r3
    times_38 \word
  .endr
    ldr     r5, [sp, #\at]
    adds    r0, r5
    ldr     r5, [sp, #\at + 4]
    adcs    r1, r5
    ldr     r5, [sp, #\at + 8]
    adcs    r2, r5
    ldr     r5, [sp, #\at + 12]
    adcs    r3, r5
.endm

/* r8-r11 = r0-r3 */
.macro park_half
    mov     r8, r0
    mov     r9, r1
    mov     r10, r2
    mov     r11, r3
.endm

/* The product is summed 128 bits at a time, in r0-r3. L + 2^128 * H has the three halves L0, T
 * and U, so the product has the four L0, L0 + T + M0, T + U + M1 and U, before carries. */
function karatsuba_reduce, HOT
    add     r0, sp, #FRAME_H
    ldm     r0, {r0-r3}
    load_half FRAME_L + 16
    add_half adds
    park_half                           /* T */
    load_half FRAME_H + 16
    movs    r0, #0
  .irp word, r4, r5, r6, r7
    adcs    \word, r0
  .endr
    add     r0, sp, #FRAME_H + 16
    stm     r0!, {r4-r7}                /* U */
    mov     r0, r8

    /* The second half. r12 and lr keep the carries of its two chains, less one. */
    load_half FRAME_L
    add_half adds
    save_carry r12
    ldr     r7, [sp, #FRAME_SIGN]
    cmp     r7, #1                      /* the carry that completes a negation */
    add_half_of_m
    save_carry lr
    add     r4, sp, #FRAME_L + 16 - 16  /* here and below, less what has been popped */
    stm     r4!, {r0-r3}

    /* The third */
    mov     r0, r8
    mov     r1, r9
    mov     r2, r10
    mov     r3, r11
    restore_carry r12
    load_half FRAME_H + 16 - 16
    add_half adcs
    save_carry r12
    restore_carry lr
    ldr     r7, [sp, #FRAME_SIGN - 16]
    add_half_of_m
    movs    r4, #1
    adcs    r4, r7
    add     r12, r4                     /* what carries into the fourth: -1 to 2 */

    /* Reduce by 2^256 = 38: the first half plus 38 times the third, */
    movs    r7, #38
    movs    r6, #0
    fold_half FRAME_L - 32
    movs    r5, #0
    adcs    r5, r5
    subs    r6, r5
    park_half

    /* and the second plus 38 times the fourth. */
    add     sp, #16
    pop     {r0-r3}
    mov     r4, r12
    asrs    r5, r4, #31
    adds    r0, r4
    adcs    r1, r5
    adcs    r2, r5
    adcs    r3, r5
    fold_half FRAME_L + 16 - 64

    /* What lies at bit 255 and above goes to the bottom, times 19. */
    movs    r4, #0
    adcs    r4, r4
    subs    r4, r6
    adds    r3, r3
    adcs    r4, r4
    lsrs    r3, r3, #1
    movs    r5, #19
    muls    r4, r5
    mov     r5, r8
    adds    r4, r5
    mov     r5, r9
    mov     r6, r10
    propagate r5, r6
    ldr     r7, [sp, #FRAME_RESULT - 64]
    stm     r7!, {r4-r6}
    mov     r4, r11
    movs    r5, #0
  .irp word, r4, r0, r1, r2, r3
    adcs    \word, r5
  .endr
    stm     r7!, {r4}
    stm     r7!, {r0-r3}
    add     sp, #FRAME_B + 4 - 64
    pop     {r7, pc}
end_function karatsuba_reduce

/* r6:r3 = 121665 * r4 + r6 + the word that load_a puts in r5, where r7 = 121665 - 2^16 and r6 is
 * below 2^24 */
.macro muladd_a24 load_a:vararg
    uxth    r3, r4
    lsrs    r4, r4, #16
    movs    r5, r4
    muls    r5, r7
    adds    r5, r3
    muls    r3, r7
    adds    r3, r6
    lsrs    r6, r5, #16
    lsls    r5, r5, #16
    adds    r3, r5
    adcs    r6, r4
    \load_a
    movs    r4, #0
    adds    r3, r5
    adcs    r6, r4
.endm

/* The top word goes first, so that what lies at bit 255 and above, times 19, can enter the one
 * carry chain at the bottom. */
global_function x25519_arm_add_a24
    mov     r8, r7
    movs    r7, #(121665 - 65536) >> 8
    lsls    r7, r7, #8
    adds    r7, #121665 & 0xff
    movs    r6, #0
    ldr     r4, [r2, #28]
    muladd_a24 ldr r5, [r1, #28]
    adds    r3, r3
    adcs    r6, r6
    mov     r9, r3
    movs    r3, #19
    muls    r6, r3

    movs    r3, #28
    adds    r3, r0
    mov     r10, r3
1:  ldm     r2!, {r4}
    muladd_a24 ldm r1!, {r5}
    stm     r0!, {r3}
    cmp     r0, r10
    bne     1b

    mov     r3, r9
    lsrs    r3, r3, #1
    adds    r3, r6
    str     r3, [r0]
    mov     r7, r8
    bx      lr
end_function x25519_arm_add_a24

#endif
