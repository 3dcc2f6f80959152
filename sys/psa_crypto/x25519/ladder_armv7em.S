/* SPDX-License-Identifier: LGPL-2.1-only */

/*
 * The Montgomery ladder of x25519.c for ARMv7E-M (Cortex-M4), on the accumulator
 *
 * Numbers     A, B, C, D and E are those of RFC 7748.
 * Registers   As in fe_armv7em.inc. The GE flags say which point to double.
 */

#include "asm.inc"

#ifdef X25519_ARMV7EM

#include "fe_armv7em.inc"

#define HIGHEST_BIT 254
#define LOWEST_BIT  3

/* The frame. Other values borrow the places of those that are used up. */
#define A           0
#define B           32
#define C           64
#define D           96
#define AA          128
#define BB          160
#define POSITION    192
#define PREVIOUS    196                 /* the scalar's bit at the position before */
#define RATIO       200                 /* holds x1 until the end */
#define SCALAR      204

#define Z2          A
#define E           B
#define DA          D
#define DIFFERENCE  A
#define Z3          B

/* accumulator = the operand, if the GE flags are set */
.macro select at
    transfer ldr, \at, sp, r8, r9, r10, r11
    sel     r0, r8, r0
    sel     r1, r9, r1
    sel     r2, r10, r2
    sel     r3, r11, r3
    transfer ldr, \at + 16, sp, r8, r9, r10, r11
    sel     r4, r8, r4
    sel     r5, r9, r5
    sel     r6, r10, r6
    sel     r7, r11, r7
.endm

/* Takes the point at r0 and the scalar at r1, and leaves x2 and z2 at r0. */
global_function x25519_arm_ladder
    push    {r0, r1, r7, lr}
    sub     sp, #RATIO

    /* The highest bit is set: the first sum is the point itself, and that is doubled. */
    mov     lr, r0
    movs    r0, #1
    movs    r1, #HIGHEST_BIT
    transfer str, POSITION, sp, r1, r0
  .irp word, r1, r2, r3, r4, r5, r6, r7
    movs    \word, #0
  .endr
    store   Z2
    ldm     lr, {r0-r7}
    subtract_and_add Z2, D
    store   C
    square
    store   AA
    load    D
    square
    store   BB
    b       .Ldouble

.Lstep:
    /* The accumulator holds x2, and r8 the position. Of r9, only bit 0 counts. */
    mov     r9, #0
    cmp     r8, #LOWEST_BIT
    blo     1f
    ldr     r9, [sp, #SCALAR]
    lsr     r10, r8, #3
    and     r11, r8, #7
    ldrb    r9, [r9, r10]
    lsr     r9, r9, r11
1:  ldr     r10, [sp, #PREVIOUS]
    transfer str, POSITION, sp, r8, r9
    eor     r9, r9, r10
    sbfx    r9, r9, #0, #1
    uadd8   r9, r9, r9

    subtract_and_add Z2, B
    store   A
    select  C
    square
    store   AA
    load    B
    select  D
    square
    store   BB

    /* The trailing zero bits need no sum. */
    ldr     r8, [sp, #POSITION]
    load    D
    cmp     r8, #LOWEST_BIT
    blo     .Ldouble
    multiply A
    store   DA
    load    C
    multiply B
    subtract DA
    store   DIFFERENCE
    square
    ldr     r8, [sp, #RATIO]
    bl      x25519_arm_accumulator_mul
    store   Z3
    load    DIFFERENCE
    add_times 2, DA
    square
    subtract_and_add Z3, D
    store   C

.Ldouble:
    load    AA
    subtract BB
    store   E
    load    AA
    add_times 121665, E
    multiply E
    store   Z2
    load    AA
    multiply BB

    ldr     r8, [sp, #POSITION]
    subs    r8, #1
    bpl     .Lstep

    ldr     r8, [sp, #RATIO]
    stm     r8!, {r0-r7}
    ldm     sp, {r0-r7}
    stm     r8, {r0-r7}
    add     sp, #SCALAR + 4
    pop     {r7, pc}
end_function x25519_arm_ladder

#endif
