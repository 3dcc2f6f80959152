/* SPDX-License-Identifier: LGPL-2.1-only */

/*
 * Addition and subtraction for ARMv7-M, and selection and lookup for ARMv7E-M as well
 *
 * Numbers     Eight 32-bit words, least significant first.
 * Bounds      The second operand is tight, so a result that wraps around 2^256 ends up far from the edge
 *             that it crossed. Making up for the wrap with 2^256 = 38 (mod p) cannot wrap again.
 * Registers   r3-r6 and r8-r11 hold the result. The second operand passes through r1 and r12.
 */

#include "asm.inc"

#if defined(X25519_ARMV7M) || defined(X25519_ARMV7EM)

#ifdef X25519_ARMV7M

/* result = [r1] + [r2] or [r1] - [r2], by the instructions for the first word and for the rest */
.macro combine_operands first, rest
    ldm     r1, {r3-r6, r8-r11}
    ldm     r2!, {r1, r12}
    \first  r3, r1
    \rest   r4, r12
    ldm     r2!, {r1, r12}
    \rest   r5, r1
    \rest   r6, r12
    ldm     r2!, {r1, r12}
    \rest   r8, r1
    \rest   r9, r12
    ldm     r2, {r1, r2}
    \rest   r10, r1
    \rest   r11, r2
.endm

/* [r0] = result + r1 or result - r1 */
.macro store_corrected first, rest
    \first  r3, r1
  .irp word, r4, r5, r6, r8, r9, r10, r11
    \rest   \word, \word, #0
  .endr
    stm     r0, {r3-r6, r8-r11}
.endm

global_function x25519_arm_add
    combine_operands adds, adcs
    sbcs    r1, r1                      /* all ones unless it wrapped */
    movs    r2, #38
    bic     r1, r2, r1
    store_corrected adds, adcs
    bx      lr
end_function x25519_arm_add

global_function x25519_arm_sub
    combine_operands subs, sbcs
    sbcs    r1, r1                      /* all ones if it wrapped */
    and     r1, r1, #38
    store_corrected subs, sbcs
    bx      lr
end_function x25519_arm_sub

#endif

/* kept = offered where the mask is set. The mask is in r2, or with SEL in the GE flags. */
.macro select_word kept, offered
#ifdef X25519_ARMV7EM
    sel     \kept, \offered, \kept
#else
    eors    \offered, \kept
    ands    \offered, r2
    eors    \kept, \offered
#endif
.endm

global_function x25519_arm_select
    negs    r2, r2
#ifdef X25519_ARMV7EM
    uadd8   r2, r2, r2
#endif
  .rept 4
    ldm     r0, {r3-r6}
    ldm     r1!, {r8-r11}
    select_word r3, r8
    select_word r4, r9
    select_word r5, r10
    select_word r6, r11
    stm     r0!, {r3-r6}
  .endr
    bx      lr
end_function x25519_arm_select

/* Keeps the offered word if its entry is the wanted one: by the GE flags, or by r12 = 1 or 0 */
.macro gather kept, offered
#ifdef X25519_ARMV7EM
    sel     \kept, \offered, \kept
#else
    mla     \kept, \offered, r12, \kept
#endif
.endm

/* Gathers one element a turn in r3-r10. lr has a bit for each entry, set for the wanted one. */
global_function x25519_arm_lookup
    add     r3, r0, #ENTRY_BYTES
    push    {r0, r3, r7, lr}
    movs    r3, #1
    lsl     lr, r3, r2
1:
  .irp word, r3, r4, r5, r6, r7, r8, r9, r10
    movs    \word, #0
  .endr
  .irp entry, 0, 1, 2, 3, 4, 5, 6, 7
#ifdef X25519_ARMV7EM
    sbfx    r12, lr, #\entry, #1
    uadd8   r12, r12, r12
    ldm     r1!, {r0, r2, r11, r12}
    gather  r3, r0
    gather  r4, r2
    gather  r5, r11
    gather  r6, r12
    ldm     r1, {r0, r2, r11, r12}
    gather  r7, r0
    gather  r8, r2
    gather  r9, r11
    gather  r10, r12
    adds    r1, #ENTRY_BYTES - 16
#else
    ubfx    r12, lr, #\entry, #1
    ldm     r1!, {r0, r2, r11}
    gather  r3, r0
    gather  r4, r2
    gather  r5, r11
    ldm     r1!, {r0, r2, r11}
    gather  r6, r0
    gather  r7, r2
    gather  r8, r11
    ldm     r1, {r0, r2}
    gather  r9, r0
    gather  r10, r2
    adds    r1, #ENTRY_BYTES - 24
#endif
  .endr
    sub     r1, #8 * ENTRY_BYTES - 32
    ldm     sp, {r0, r2}
    stm     r0!, {r3-r10}
    str     r0, [sp]
    cmp     r0, r2
    bne     1b
    pop     {r0, r3, r7, pc}
end_function x25519_arm_lookup

#endif
