// See inject.h. The stub is copied into the JVM, so it refers to nothing outside itself.
// At entry the stack holds struct stub_frame of x86_64.c.
#include <sys/syscall.h>

#include "hold/arch/stub_flags.h"

	.text
	.globl inject_rehearse, fork_stub, fork_stub_return, fork_stub_calls, fork_stub_end

// Builds a frame that returns to our caller.
inject_rehearse:
	pop %r11
	sub $RED_ZONE_SIZE, %rsp
	push %r11
	push %rax
	pushfq
	sub $64, %rsp
	push $-1
	jmp .Lfork

// The first call is for a thread that was about to make none.
fork_stub:
	syscall
.Lfork:
	mov %rsp, %rsi
	lea 8(%rsp), %rdx
	mov $SYS_rt_sigprocmask, %eax
	mov $STUB_SIG_SETMASK, %edi
	mov $8, %r10d
	syscall

	mov $SYS_clone, %eax
	mov $STUB_HELPER_FLAGS, %edi
	xor %esi, %esi
	xor %edx, %edx
	xor %r10d, %r10d
	xor %r8d, %r8d
	syscall
	test %eax, %eax
	jz .Lhelper

	lea 8(%rsp), %rsi
	mov $SYS_rt_sigprocmask, %eax
	mov $STUB_SIG_SETMASK, %edi
	mov $8, %r10b
	syscall
fork_stub_return:
	add $16, %rsp
	pop %rdi
	pop %rsi
	pop %rdx
	pop %r10
	pop %r8
	pop %rcx
	pop %r11
	popfq
	pop %rax
	ret $RED_ZONE_SIZE

.Lhelper:
	mov $SYS_clone, %eax
	mov $STUB_CHILD_FLAGS, %edi
	syscall
	mov %eax, %edi
	test %eax, %eax
	js .Lexit
	jz .Lchild
	mov $SYS_wait4, %eax
	mov $STUB_WAIT_ALL, %edx
	syscall
	jmp .Lexit

.Lchild:
	mov $SYS_close_range, %eax
	dec %esi
	mov $STUB_CLOSE_UNSHARE, %edx
	syscall

.Lexit:
	mov $SYS_exit, %eax
	xor %edi, %edi
	syscall
	jmp .Lexit

// Only a tracer sends the child here. Its stack holds a list of struct listed_call.
fork_stub_calls:
	pop %rdi
	pop %rsi
	pop %rdx
	pop %r10
	pop %rax
	test %eax, %eax
	jz .Llast
	syscall
	push %rax
	pop %rax
	jmp fork_stub_calls
.Llast:
	int3
fork_stub_end:

	.section .note.GNU-stack, "", @progbits
