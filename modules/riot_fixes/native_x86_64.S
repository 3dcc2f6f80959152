/* SPDX-License-Identifier: LGPL-2.1-only */

/* An interrupt on native64 saves only the general registers, and pushes them over the 128 bytes
 * below the stack pointer, which a leaf function may be using. Now and then that corrupts a copy or
 * a hash. The linker puts this in front of RIOT's trampoline, and it preserves both.
 *
 * RIOT's signal handler jumps here with interrupts off and the thread's registers live. The
 * trampoline returns, with interrupts on, to the address in _native_user_fptr. */

#if defined(__x86_64__) && defined(__linux__)

#define RED_ZONE   128
#define COMPONENTS 0xe7 /* x87, SSE, AVX and AVX-512, as far as the CPU has them */
#define AREA       2688 /* bytes that xsave needs for those */
#define HEADER     512  /* where the area's 64-byte header is, which must start out zero */

    .text
    .globl  __wrap__native_sig_leave_tramp
__wrap__native_sig_leave_tramp:
    lea     -RED_ZONE(%rsp), %rsp
    pushq   _native_user_fptr(%rip)
    pushfq
    push    %rax
    push    %rdx
    push    %rbp
    mov     %rsp, %rbp
    sub     $AREA, %rsp
    and     $-64, %rsp

    .irp    offset, 0, 8, 16, 24, 32, 40, 48, 56
    movq    $0, HEADER + \offset(%rsp)
    .endr
    mov     $COMPONENTS, %eax
    xor     %edx, %edx
    xsave64 (%rsp)

    /* the trampoline pushes 17 words before it calls C, which wants the stack aligned to 16 */
    push    %rax
    lea     1f(%rip), %rax
    mov     %rax, _native_user_fptr(%rip)
    jmp     __real__native_sig_leave_tramp

1:  pop     %rax
    xrstor64 (%rsp)
    mov     %rbp, %rsp
    pop     %rbp
    pop     %rdx
    pop     %rax
    popfq
    ret     $RED_ZONE

    .section .note.GNU-stack, "", @progbits

#endif
