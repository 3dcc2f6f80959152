/* SPDX-License-Identifier: LGPL-2.1-only */

/*
 * The Montgomery ladder of x25519.c for ARMv7E-M (Cortex-M4), on the accumulator
 *
 * Numbers     A, B, C, D and E are those of RFC 7748.
 * Registers   As in fe_armv7em.inc. The GE flags say which point to double.
 * Size        The loop and the two products follow each other within 2 kB, which is the nRF52840's
 *             instruction cache. So fe_armv7em.S includes this, and the loop reads with "ldm".
 */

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
#define SWAPS       196                 /* the address of the scalar's bits, each XOR the one above */
#define RATIO       200                 /* holds x1 until the end */

#define Z2          A
#define E           B
#define DA          D
#define DIFFERENCE  A
#define Z3          B

/* As "store", in a quarter of the bytes, for the frame's first place */
.macro store_first at
  .if \at
    .error "that is not the first place"
  .endif
    stm     sp, {r0-r7}
.endm

/* accumulator = the operand, if the GE flags are set */
.macro select at
    add     lr, sp, #\at
    ldm     lr!, {r8-r11}
    sel     r0, r8, r0
    sel     r1, r9, r1
    sel     r2, r10, r2
    sel     r3, r11, r3
    ldm     lr, {r8-r11}
    sel     r4, r8, r4
    sel     r5, r9, r5
    sel     r6, r10, r6
    sel     r7, r11, r7
.endm

/* Takes the point at r0 and the scalar after it, and leaves x2 and z2 in their places. */
global_function x25519_arm_ladder, LADDER_SECTION
    push    {r0, r7, lr}
    sub     sp, #RATIO
    mov     lr, r0

    add     r9, lr, #32
    ldm     r9, {r0-r7}
    bic     r0, #(1 << LOWEST_BIT) - 1
    orr     r7, #1 << (HIGHEST_BIT % 32)
  .irp word, r7, r6, r5, r4, r3, r2, r1, r0
    rrxs    r8, \word
    eor     \word, r8
  .endr
    stm     r9, {r0-r7}

    /* The highest bit is set: the first sum is the point itself, and that is doubled. */
    movs    r0, #1
    movs    r1, #HIGHEST_BIT
    transfer str, POSITION, sp, r1, r9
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

.Lend:
    ldr     r8, [sp, #RATIO]
    stm     r8!, {r0-r7}
    ldm     sp, {r0-r7}
    stm     r8, {r0-r7}
    add     sp, #RATIO + 4
    pop     {r7, pc}

.Lstep:
    /* The accumulator holds x2, r8 the position and r9 the address of the swaps. */
    lsr     r10, r8, #5
    str     r8, [sp, #POSITION]
    ldr     r9, [r9, r10, lsl #2]
    ror     r9, r9, r8
    sbfx    r9, r9, #0, #1
    uadd8   r9, r9, r9

    subtract_and_add Z2, B
    store_first A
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
    store_first DIFFERENCE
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
    store_first Z2
    load    AA
    multiply BB

    transfer ldr, POSITION, sp, r8, r9
    subs    r8, #1
    bpl     .Lstep
    b       .Lend
end_function x25519_arm_ladder
