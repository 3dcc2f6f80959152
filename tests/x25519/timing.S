/* SPDX-License-Identifier: LGPL-2.1-only */

/* Routines that are short enough to count by hand. The comments give cycles: M0+, M3 and M4. */

    .syntax unified
    .thumb

.macro function name
    .global \name
    .type   \name, %function
\name:
.endm

function loop
    movs    r0, #10             /* 1 */
1:  subs    r0, #1              /* 1 */
    bne     1b                  /* 2, 3, 3; the last time 1 */
    bx      lr                  /* 2, 3, 3 */

function calls
    push    {r4, r5, lr}        /* 4 */
    bl      1f                  /* 3 */
    pop     {r4, r5, pc}        /* 6 */
1:  bx      lr                  /* 2, 3, 3 */

function transfers
    str     r0, [r0]            /* 2 */
    ldr     r1, [r0, #4]        /* 2, 1, 1 */
    ldr     r1, [r0]            /* 2, 1, 1 */
    ldr     r2, [r1]            /* 2, as it waits for its address */
    ldm     r0!, {r1-r3}        /* 4 */
    bx      lr                  /* 2, 3, 3 */

function sixth_argument
    ldr     r0, [sp, #4]
    bx      lr

/* mla r0, r0, r1, r2, which the M0+ does not have */
function multiply_add
    .inst.w 0xfb002001          /* -, 2, 1 */
    bx      lr                  /* -, 3, 3 */

/* umaal r0, r1, r2, r3, which only the M4 has */
function long_multiply_add
    .inst.w 0xfbe20163
    bx      lr

/* Returns 7, after a load from flash in an IT block, which the M0+ does not have. */
function conditional_load
    cmp     r0, r0
    .inst.n 0xbf08              /* it eq */
    ldr     r1, 2f
    movs    r0, #1
    b       1f
1:  movs    r0, #7
    bx      lr
    .align  2
2:  .word   0
