/* SPDX-License-Identifier: LGPL-2.1-only */

/*
 * Addition, subtraction and selection for ARMv7-M and ARMv7E-M
 *
 * Numbers     Eight 32-bit words, least significant first.
 * Bounds      Operands are tight, so a result that wraps around 2^256 ends up far from the edge
 *             that it crossed. Making up for the wrap with 2^256 = 38 (mod p) cannot wrap again.
 * Registers   r3-r6 and r8-r11 hold the result. The second operand passes through r1 and r12.
 */

#include "asm.inc"

#if defined(X25519_ARMV7M) || defined(X25519_ARMV7EM)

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

#endif
