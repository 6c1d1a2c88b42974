// See inject.h. The stub is copied into the JVM, so it refers to nothing outside itself.
// At entry the stack holds struct stub_frame of aarch64.c.
#include <sys/syscall.h>

#include "hold/arch/stub_flags.h"

	.text
	.globl inject_rehearse_in_handler, fork_stub, fork_stub_return, fork_stub_calls, fork_stub_end

	.balign 4
inject_rehearse_in_handler:
	hint #34 // a landing pad
	mov sp, x1
	mov x0, #-1
	str x0, [sp]
	mov x0, #0
	b .Lfork

fork_stub:
	svc #0
.Lfork:
	cmp x0, #0
	mov x9, #STUB_CHILD_FLAGS
	csel x9, x9, xzr, eq

	mov x8, #SYS_rt_sigprocmask
	mov x0, #STUB_SIG_SETMASK
	mov x1, sp
	mov x2, #0
	mov x3, #KERNEL_SIGSET_SIZE
	svc #0

	mov x8, #SYS_clone
	mov x0, #(STUB_HELPER_FLAGS & 0xffff)
	movk x0, #(STUB_HELPER_FLAGS >> 16), lsl #16
	mov x1, #0
	svc #0
	cbnz x0, fork_stub_return

	// The helper
	mov x0, x9
	svc #0
	tbnz x0, #63, .Lexit
	cbz x0, .Lchild
	mov x8, #SYS_wait4
	mov x2, #STUB_WAIT_ALL
	mov x3, #0
	svc #0
	b .Lexit

.Lchild:
	mov x8, #SYS_close_range
	mov w1, #-1
	mov x2, #STUB_CLOSE_UNSHARE
	svc #0

.Lexit:
	mov x8, #SYS_exit
	mov x0, #0
	svc #0
	b .Lexit

	// For a thread that only asks something
	svc #0
fork_stub_return:
	mov x8, #SYS_rt_sigreturn
	svc #0

// Only a tracer sends the child here. x9 points to a list of struct listed_call.
fork_stub_calls:
	ldp x0, x1, [x9]
	ldp x2, x3, [x9, #16]
	ldr x8, [x9, #32]!
	cbz x8, .Llast
	svc #0
	str x0, [x9], #8
	b fork_stub_calls
.Llast:
	brk #0
fork_stub_end:

	.section .note.GNU-stack, "", %progbits
