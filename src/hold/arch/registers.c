#include "hold/arch/registers.h"

#include <errno.h>
#include <sys/procfs.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "os/elf/library.h"

static struct error *transfer(int request, pid_t thread, unsigned set, struct iovec place)
{
	if (ptrace(request, thread, (uintptr_t)set, &place) == 0)
		return NULL;
	return error_from_errno(EXIT_FAILED, errno, "cannot reach the registers of thread %d",
				thread);
}

struct error *registers_get(pid_t thread, unsigned set, void *to, size_t size)
{
	return transfer(PTRACE_GETREGSET, thread, set, (struct iovec){ to, size });
}

struct error *registers_put(pid_t thread, unsigned set, const void *from, size_t size)
{
	return transfer(PTRACE_SETREGSET, thread, set, (struct iovec){ (void *)from, size });
}

bool registers_read(pid_t thread, struct thread_registers *ret)
{
	elf_gregset_t general = { 0 };
	elf_fpregset_t vectors = { 0 };
	struct error *error =
		error_first(registers_get(thread, NT_PRSTATUS, general, sizeof(general)),
			    registers_get(thread, NT_FPREGSET, &vectors, sizeof(vectors)));
	error_discard(error);
	return !error && cpu_decode_registers(cpu_of(OWN_MACHINE), general, sizeof(general),
					      &vectors, sizeof(vectors), ret);
}
