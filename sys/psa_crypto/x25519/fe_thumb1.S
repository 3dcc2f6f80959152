/* SPDX-License-Identifier: LGPL-2.1-only */

/*
 * Addition, subtraction, selection and lookup for ARMv6-M
 *
 * Numbers     Eight 32-bit words, least significant first.
 * Bounds      The second operand is tight, so a result that wraps around 2^256 ends up far from the edge
 *             that it crossed. Making up for the wrap with 2^256 = 38 (mod p) cannot wrap again.
 * Registers   r8-r11 hold the low half of the result, r1 and r3-r5 the high half, and r12 its
 *             address.
 */

#include "asm.inc"

#ifdef X25519_ARMV6M

/* w1:w0 = the next two words of [r1] + [r2] or of [r1] - [r2] */
.macro combine_pair first, rest, w0, w1
    ldm     r1!, {r3, r4}
    ldm     r2!, {r5, r6}
    \first  r3, r5
    \rest   r4, r6
    mov     \w0, r3
    mov     \w1, r4
.endm

/* result = [r1] + [r2] or [r1] - [r2], by the instructions for the first word and for the rest */
.macro combine_operands first, rest
    mov     r12, r0
    combine_pair \first, \rest, r8, r9
    combine_pair \rest, \rest, r10, r11
    ldm     r1, {r1, r3-r5}
    ldm     r2!, {r0, r6}
    \rest   r1, r0
    \rest   r3, r6
    ldm     r2, {r2, r6}
    \rest   r4, r2
    \rest   r5, r6
.endm

/* [r12] = result + r6 or result - r6 */
.macro store_corrected first, rest
    mov     r0, r12
    mov     r2, r8
    \first  r2, r6
    stm     r0!, {r2}
    movs    r6, #0
  .irp word, r9, r10, r11
    mov     r2, \word
    \rest   r2, r6
    stm     r0!, {r2}
  .endr
  .irp word, r1, r3, r4, r5
    \rest   \word, r6
  .endr
    stm     r0!, {r1, r3-r5}
.endm

global_function x25519_arm_add, HOT
    combine_operands adds, adcs
    sbcs    r2, r2                      /* all ones unless it wrapped */
    movs    r6, #38
    bics    r6, r2
    store_corrected adds, adcs
    bx      lr
end_function x25519_arm_add

global_function x25519_arm_sub, HOT
    combine_operands subs, sbcs
    sbcs    r2, r2                      /* all ones if it wrapped */
    movs    r6, #38
    ands    r6, r2
    store_corrected subs, sbcs
    bx      lr
end_function x25519_arm_sub

/* kept = offered where the mask in r2 is set */
.macro select_word kept, offered
    eors    \offered, \kept
    ands    \offered, r2
    eors    \kept, \offered
.endm

global_function x25519_arm_select
    negs    r2, r2
    movs    r3, #64
    adds    r3, r0
    mov     r12, r3
1:
  .rept 2
    ldr     r3, [r0]
    ldr     r4, [r0, #4]
    ldm     r1!, {r5, r6}
    select_word r3, r5
    select_word r4, r6
    stm     r0!, {r3, r4}
  .endr
    cmp     r0, r12
    bne     1b
    bx      lr
end_function x25519_arm_select

/* r2-r4 |= the three words at r1, under the mask of that entry. Moves r1 to the next entry. */
.macro gather entry
    ldm     r1!, {r5-r7}
    ldr     r0, [sp, #4 * \entry]
    ands    r5, r0
    ands    r6, r0
    ands    r7, r0
    orrs    r2, r5
    orrs    r3, r6
    orrs    r4, r7
    adds    r1, #ENTRY_BYTES - 12
.endm

/* Gathers three words a turn in r2-r4, under the entries' masks, which lie on the stack. r8 is the
 * result's next address and r9 its end. r10 leads from the last entry back to the first. */
global_function x25519_arm_lookup, HOT
    mov     r11, r7
    mov     r8, r0
    adds    r0, #ENTRY_BYTES
    mov     r9, r0
    movs    r0, #(8 * ENTRY_BYTES - 12) / 4
    lsls    r0, r0, #2
    negs    r0, r0
    mov     r10, r0
    movs    r0, #1
    adds    r2, #24
    lsls    r0, r2
  .rept 2
    .irp mask, r5, r4, r3, r2
    adds    r0, r0
    sbcs    \mask, \mask                /* all ones for the entries that are not wanted */
    mvns    \mask, \mask
    .endr
    push    {r2-r5}
  .endr

1:  ldm     r1!, {r2-r4}
    ldr     r0, [sp]
    ands    r2, r0
    ands    r3, r0
    ands    r4, r0
    adds    r1, #ENTRY_BYTES - 12
  .irp entry, 1, 2, 3, 4, 5, 6, 7
    gather  \entry
  .endr
    add     r1, r10
    mov     r0, r8
    stm     r0!, {r2-r4}
    mov     r8, r0
    cmp     r0, r9
    bne     1b
    add     sp, #32
    mov     r7, r11
    bx      lr
end_function x25519_arm_lookup

#endif
