/* SPDX-License-Identifier: LGPL-2.1-only */

/*
 * SHA-256's compression for Cortex-M, as hmac_sha256.c has it in C
 *
 * It takes the state in r0, the schedule in r1 and the round constants in r2, under the standard
 * calling convention. The whole schedule is expanded first, and then the rounds read it.
 */

#include "sha256_arch.h"

#if defined(__linux__) && defined(__ELF__)
/* Without this note even an empty object makes the program's stack executable. */
    .section .note.GNU-stack, "", %progbits
#endif

#ifdef SHA256_ARM

#define EXPANDED_BYTES  192
#define SCHEDULE_BYTES  256

    .syntax unified
    .thumb
    .section .text.symmetric_sha256_compress, "ax", %progbits
    .balign 4
    .global symmetric_sha256_compress
    .type   symmetric_sha256_compress, %function

#if __ARM_ARCH_ISA_THUMB == 2

/*
 * Registers   r12 walks the schedule and lr the constants. In the rounds r4-r11 hold a to h, which
 *             change their names in place of moving, and r2 and r3 take turns as b ^ c.
 */

/* newest = w16 from w0 and w14, which it replaces. Leaves w1, the next word's w0, in `next`. */
.macro expand index, w0, next, newest
    ldr     \next, [r12, #4 * (\index + 1)]
    ldr     r0, [r12, #4 * (\index + 9)]
    adds    \w0, r0
    ror     r0, \next, #7
    eor     r0, r0, \next, ror #18
    eor     r0, r0, \next, lsr #3
    adds    \w0, r0
    ror     r0, \newest, #17
    eor     r0, r0, \newest, ror #19
    eor     r0, r0, \newest, lsr #10
    adds    \newest, r0, \w0
    str     \newest, [r12, #4 * (\index + 16)]
.endm

.macro round a, b, c, d, e, f, g, h, b_xor_c, a_xor_b
    ldr     r0, [r12], #4
    ldr     r1, [lr], #4
    add     \h, r0
    add     \h, r1
    eor     r0, \e, \e, ror #5
    eor     r0, r0, \e, ror #19
    add     \h, \h, r0, ror #6
    eor     r0, \f, \g
    and     r0, \e
    eor     r0, \g
    add     \h, r0
    add     \d, \h
    eor     r0, \a, \a, ror #11
    eor     r0, r0, \a, ror #20
    add     \h, \h, r0, ror #2
    eor     \a_xor_b, \a, \b
    ands    \b_xor_c, \a_xor_b
    eor     \b_xor_c, \b
    add     \h, \b_xor_c
.endm

symmetric_sha256_compress:
    add     r3, r1, #SCHEDULE_BYTES
    push    {r0, r3, r4-r11, lr}
    mov     r12, r1
    mov     lr, r2

    add     r6, r1, #EXPANDED_BYTES
    ldr     r2, [r1]
    ldrd    r4, r5, [r1, #4 * 14]
1:  expand  0, r2, r3, r4
    expand  1, r3, r2, r5
    add     r12, #8
    cmp     r12, r6
    bne     1b

    mov     r12, r1
    ldr     r0, [sp]
    ldm     r0, {r4-r11}
    eor     r2, r5, r6
2:  round   r4, r5, r6, r7, r8, r9, r10, r11, r2, r3
    round   r11, r4, r5, r6, r7, r8, r9, r10, r3, r2
    round   r10, r11, r4, r5, r6, r7, r8, r9, r2, r3
    round   r9, r10, r11, r4, r5, r6, r7, r8, r3, r2
    round   r8, r9, r10, r11, r4, r5, r6, r7, r2, r3
    round   r7, r8, r9, r10, r11, r4, r5, r6, r3, r2
    round   r6, r7, r8, r9, r10, r11, r4, r5, r2, r3
    round   r5, r6, r7, r8, r9, r10, r11, r4, r3, r2
    ldr     r0, [sp, #4]
    cmp     r12, r0
    bne     2b

    pop     {r12, lr}
    ldm     r12!, {r0-r3}
    add     r4, r0
    add     r5, r1
    add     r6, r2
    add     r7, r3
    ldm     r12!, {r0-r3}
    add     r8, r0
    add     r9, r1
    add     r10, r2
    add     r11, r3
    stmdb   r12, {r4-r11}
    pop     {r4-r11, pc}

#else

/*
 * Registers   r2 walks the schedule and r3 the constants. In the rounds r0 is a, r1 is e and r7 is
 *             b ^ c. The other six variables move through the high registers.
 */
#define B r8
#define C r9
#define D r10
#define F r11
#define G r12
#define H lr

/* x = x rotated right; a rotation takes its count from a register */
.macro rotate x, count
    movs    r6, #\count
    rors    \x, r6
.endm

/* sum += x rotated by `first` + `second`, by `second`, and shifted by `shift`, all XORed */
.macro add_sigma sum, x, first, second, shift
    movs    r5, \x
    rotate  r5, \first
    eors    r5, \x
    rotate  r5, \second
    lsrs    r6, \x, #\shift
    eors    r5, r6
    adds    \sum, r5
.endm

/* x = the XOR of x rotated by `third`, by `second` more, and by `first` more than that */
.macro big_sigma x, first, second, third
    movs    r5, \x
    rotate  r5, \first
    eors    r5, \x
    rotate  r5, \second
    eors    \x, r5
    rotate  \x, \third
.endm

/* The next word of the state += a variable */
.macro add_to_state variable
    ldr     r4, [r2]
    add     r4, \variable
    stm     r2!, {r4}
.endm

symmetric_sha256_compress:
    push    {r4-r7, lr}
    mov     r4, r8
    mov     r5, r9
    mov     r6, r10
    mov     r7, r11
    movs    r3, r2
    movs    r2, r1
    adds    r1, #SCHEDULE_BYTES - 1
    push    {r0, r1, r4-r7}

    movs    r7, #EXPANDED_BYTES
    adds    r7, r2
    ldm     r2!, {r0}
1:  ldr     r4, [r2, #4 * 8]
    adds    r4, r0
    ldr     r1, [r2, #4 * 13]
    add_sigma r4, r1, 2, 17, 10
    ldm     r2!, {r0}
    add_sigma r4, r0, 11, 7, 3
    str     r4, [r2, #4 * 14]
    cmp     r2, r7
    bls     1b

    subs    r2, #EXPANDED_BYTES + 4
    ldr     r1, [sp]
    ldm     r1!, {r0, r4, r5, r7}
    mov     B, r4
    mov     C, r5
    mov     D, r7
    movs    r7, r4
    eors    r7, r5
    ldm     r1, {r1, r4-r6}
    mov     F, r4
    mov     G, r5
    mov     H, r6
2:
  .rept 2
    ldm     r2!, {r4}
    ldm     r3!, {r5}
    adds    r4, r5
    add     r4, H
    mov     r5, G
    mov     r6, F
    mov     H, r5
    mov     G, r6
    mov     F, r1
    eors    r6, r5
    ands    r6, r1
    eors    r6, r5
    adds    r4, r6                      /* the choice */
    big_sigma r1, 14, 5, 6
    adds    r4, r1
    mov     r1, D
    adds    r1, r4

    mov     r5, B
    mov     D, C
    mov     C, r5
    mov     B, r0
    movs    r6, r7
    movs    r7, r0
    eors    r7, r5
    ands    r6, r7
    eors    r6, r5
    adds    r4, r6                      /* the majority */
    big_sigma r0, 9, 11, 2
    adds    r0, r4
  .endr
    ldr     r4, [sp, #4]
    cmp     r2, r4
    bls     2b

    pop     {r2, r3}
  .irp variable, r0, B, C, D, r1, F, G, H
    add_to_state \variable
  .endr
    pop     {r4-r7}
    mov     r8, r4
    mov     r9, r5
    mov     r10, r6
    mov     r11, r7
    pop     {r4-r7, pc}

#endif

    .size   symmetric_sha256_compress, . - symmetric_sha256_compress

#endif
