#include "unit.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/proc/process.h"

// The tracer keeps the child between the kill and its exit, where the kernel's reaper finds it.
TEST(a_killed_process_is_dying_before_it_exits)
{
	pid_t child = fork();
	if (child == 0)
		_exit((int)sleep(60));
	struct process process;
	int status;
	assert_succeeds(process_open(child, &process));
	assert_int_equal(ptrace(PTRACE_SEIZE, child, 0L, (long)PTRACE_O_TRACEEXIT), 0);
	assert_false(process_is_dying(&process));

	assert_int_equal(kill(child, SIGKILL), 0);
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_true(process_is_dying(&process));
	// Some kernels do not stop a killed process for its tracer.
	if (WIFSTOPPED(status)) {
		assert_false(process_has_exited(&process));
		assert_int_equal(ptrace(PTRACE_DETACH, child, 0L, 0L), 0);
		assert_int_equal(waitpid(child, &status, 0), child);
	}
	assert_true(process_is_dying(&process));
	process_close(&process);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_killed_process_is_dying_before_it_exits),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
