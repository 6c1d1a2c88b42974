#include "supervise/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/child.h"
#include "model/oom.h"

#define VARIABLE "JAVA_TOOL_OPTIONS"

struct error *launch_set_options(const struct agent_file *agent, const char *socket, unsigned kinds)
{
	struct buffer options = { 0 };
	buffer_printf(&options, "-agentpath:%s=%c:%s", agent->path, 'a' + kinds, socket);
	// With -XX:+ExitOnOutOfMemoryError the JVM ends before it would tell the agent.
	if (kinds & (1U << OOM_HEAP | 1U << OOM_METASPACE))
		buffer_printf(&options, " '-XX:OnOutOfMemoryError=%s %s %%p'", agent->path, socket);
	const char *own = getenv(VARIABLE);
	if (own && *own)
		buffer_printf(&options, " %s", own);
	bool set = !options.failed && setenv(VARIABLE, buffer_text(&options), 1) == 0;
	buffer_deinit(&options);
	return set ? NULL : error_out_of_memory();
}

// Not posix_spawnp, which refuses a script without a #! line.
int launch_command(char **command, const sigset_t *mask, pid_t *ret)
{
	int ends[2], errnum = 0;
	if (pipe2(ends, O_CLOEXEC) != 0)
		return errno;
	*ret = fork();
	if (*ret == 0) {
		sigprocmask(SIG_SETMASK, mask, NULL);
		execvp(command[0], command);
		errnum = errno;
		_exit(write(ends[1], &errnum, sizeof(errnum)) < 0);
	}
	errnum = *ret < 0 ? errno : 0;
	close(ends[1]);
	if (read(ends[0], &errnum, sizeof(errnum)) > 0)
		child_wait(*ret);
	close(ends[0]);
	return errnum;
}
