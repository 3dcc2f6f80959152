/* SPDX-License-Identifier: LGPL-2.1-only */

/*
 * What every assembly file of the module starts with.
 *
 * fe.h says what each x25519_arm_<operation> computes, and fe_arm.h how it is called: the result's
 * address in r0, the operands' in r1 and r2, and no register kept but r7.
 */

#include "x25519_arch.h"

#if defined(__linux__) && defined(__ELF__)
/* Without this note even an empty object makes the program's stack executable. */
    .section .note.GNU-stack, "", %progbits
#endif

#ifndef X25519_PORTABLE

    .syntax unified
    .thumb

#define ENTRY_BYTES 96                  /* of a comb */

.macro function name, section
  .ifb \section
    .section .text.\name, "ax", %progbits
  .else
    .section \section, "ax", %progbits
  .endif
    .balign 4
    .type   \name, %function
\name:
.endm

.macro global_function name, section
    .global \name
    function \name, \section
.endm

/* The section of the routines in which ARMv6-M spends its time. RIOT copies .ramfunc to RAM. */
#ifdef X25519_IN_RAM
#  define HOT .ramfunc.x25519
#else
#  define HOT
#endif

.macro end_function name
    .size   \name, . - \name
.endm

#endif
