/* SPDX-License-Identifier: LGPL-2.1-only */

/*
 * Wiping for every Cortex-M core
 *
 * Unlike a function in C, this leaves no gap below the caller's frame, and clears the registers.
 */

#include "asm.inc"

#ifndef X25519_PORTABLE

/* Covers the deepest call, a multiplication within a comb, and below it the registers that an
 * interrupt and a thread switch save (68 bytes in RIOT). A multiple of 16. */
#ifndef WIPED_BYTES
#  ifdef __OPTIMIZE__
#    define WIPED_BYTES 624
#  else
#    define WIPED_BYTES 1280
#  endif
#endif

global_function x25519_arm_wipe_stack
  .irp register, r0, r1, r2, r3
    movs    \register, #0
  .endr
  .irp register, r5, r6, r8, r9, r10, r11, r12
    mov     \register, r0
  .endr
    movs    r4, #WIPED_BYTES / 16
1:  push    {r0-r3}
    subs    r4, #1
    bne     1b
  .rept 4                               /* ARMv6-M adds at most 508 */
    add     sp, #WIPED_BYTES / 4
  .endr
    bx      lr
end_function x25519_arm_wipe_stack

#endif
