// For a CPU whose frames we cannot read. Its JVMs go to the method jvm, so none of this runs.
#include "hold/arch/inject.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

const uint8_t fork_stub[1], fork_stub_return[1], fork_stub_calls[1], fork_stub_end[1];

static struct error *refuse(void)
{
	return error_create(EXIT_NO_JVM, "use --method jvm",
			    "a JVM on this CPU cannot be held still");
}

struct error *inject_read_call(pid_t thread, struct system_call *ret)
{
	return refuse();
}

struct error *inject_replace_call(pid_t thread, long number, uint64_t first, uint64_t second)
{
	return refuse();
}

bool inject_read_registers(pid_t thread, struct thread_registers *ret)
{
	return false;
}

struct error *inject_find_free_stack(pid_t thread, uint64_t *ret)
{
	return refuse();
}

struct error *inject_call_list(pid_t child, uint64_t stub, uint64_t list)
{
	return refuse();
}

struct error *inject_fork(pid_t thread, const struct memory *memory, uint64_t stub,
			  bool tries_close_range)
{
	return refuse();
}

struct error *inject_ask_handler(pid_t thread, const struct memory *memory, uint64_t stub,
				 int signal, uint64_t *ret)
{
	return refuse();
}

void inject_rehearse(void)
{
}

size_t inject_list_calls(enum stub_use use, const struct seccomp_data **ret)
{
	return 0;
}

// NOLINTEND(misc-unused-parameters)
