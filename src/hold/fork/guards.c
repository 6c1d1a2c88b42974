#include "hold/fork/guards.h"

#include "hold/ptrace/stub.h"
#include "os/proc/direct_io.h"
#include "os/proc/spare.h"

// The fork and its guards take up to 13; the rest is left for threads that the JVM starts.
#define SPARE_TASKS 24

struct error *guards_check_fork(const struct vm *vm)
{
	TRY(stub_check(vm));
	uint64_t tasks;
	if (!spare_tasks_of(vm->process, &tasks))
		return error_create(EXIT_FAILED, NULL, "the JVM's limit of tasks cannot be seen");
	if (tasks < SPARE_TASKS)
		return error_create(EXIT_FAILED, NULL, "the JVM is near its limit of tasks");
	return direct_io_check_fork(vm->process);
}
