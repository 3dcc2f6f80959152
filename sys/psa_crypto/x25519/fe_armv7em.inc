/* SPDX-License-Identifier: LGPL-2.1-only */

/*
 * The accumulator of ARMv7E-M (Cortex-M4)
 *
 * r0-r7 hold one element, the accumulator, so that a result feeds the next operation without a trip
 * through memory. An operand in memory is an offset and a base register, by default sp. All of
 * these macros may overwrite r8-r12 and the N, Z, C and V flags, and the two products lr.
 *
 * Keeping results in registers, and using "umaal" for sums as well, are ideas of Lenngren's.
 */

.macro load at, base=sp
    transfer ldr, \at, \base, r0, r1, r2, r3, r4, r5, r6, r7
.endm

.macro store at, base=sp
    transfer str, \at, \base, r0, r1, r2, r3, r4, r5, r6, r7
.endm

/* Single transfers in a row cost no more than "ldm" or "stm", and need no address in a register. */
.macro transfer op, at, base, word, rest:vararg
    \op     \word, [\base, #\at]
  .ifnb \rest
    transfer \op, \at + 4, \base, \rest
  .endif
.endm

/* accumulator *= operand; both are loose and the result is tight */
.macro multiply at, base=sp
    add     r8, \base, #\at
    bl      x25519_arm_accumulator_mul
.endm

/* The same with the accumulator itself */
.macro square
    bl      x25519_arm_accumulator_sqr
.endm

/* accumulator -= r8, which is small */
.macro subtract_word
    subs    r0, r8
  .irp word, r1, r2, r3, r4, r5, r6, r7
    sbcs    \word, \word, #0
  .endr
.endm

/* Ends a subtraction: if that wrapped, it added 2^256 = 38. */
.macro unwrap
    sbc     r8, r8, r8
    and     r8, r8, #38
    subtract_word
.endm

/* accumulator -= a tight operand */
.macro subtract at, base=sp
  .if \at == 0
    ldm     \base, {r8-r11}
  .else
    transfer ldr, \at, \base, r8, r9, r10, r11
  .endif
    subs    r0, r8
    sbcs    r1, r9
    sbcs    r2, r10
    sbcs    r3, r11
    transfer ldr, \at + 16, \base, r8, r9, r10, r11
    sbcs    r4, r8
    sbcs    r5, r9
    sbcs    r6, r10
    sbcs    r7, r11
    unwrap
.endm

/* accumulator = -accumulator if the mask is all ones, as x25519_fe_negate_if() does it */
.macro negate_if mask
  .irp word, r0, r1, r2, r3, r4, r5, r6, r7
    eor     \word, \mask
  .endr
    and     r8, \mask, #37
    subtract_word
    unwrap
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

/* accumulator += k * a loose operand. The result is below 2^255 + (k + 1) * 2^224. The top word
 * goes first, as in a reduction. */
.macro add_times k, at, base=sp
    ldr     r8, [\base, #\at + 28]
    transfer ldr, \at, \base, r9, r10
  .if \k < 256
    mov     r11, #\k
  .else
    movw    r11, #\k & 0xffff
    movt    r11, #\k >> 16
  .endif
    split_top r7, r8, r11, r12
    umaal   r0, r12, r9, r11
    umaal   r1, r12, r10, r11
    transfer ldr, \at + 8, \base, r8, r9, r10
    umaal   r2, r12, r8, r11
    umaal   r3, r12, r9, r11
    umaal   r4, r12, r10, r11
    transfer ldr, \at + 20, \base, r8, r9
    umaal   r5, r12, r8, r11
    umaal   r6, r12, r9, r11
    add     r7, r12, r7, lsr #1
.endm

/* Stores accumulator - a tight operand at `to`, and leaves accumulator + operand. */
.macro subtract_and_add at, to, base=sp
    subtract \at, \base
    store   \to, \base
    add_times 2, \at, \base
.endm
