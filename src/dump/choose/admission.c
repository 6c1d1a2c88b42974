#include "dump/choose/admission.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "hold/halt/listener.h"
#include "os/attach/agent_file.h"
#include "os/attach/attach.h"

#define LOAD_PATIENCE (30 * SECOND)

static struct error *admit(const struct process *process, pid_t tracer, const struct watch *watch)
{
	struct agent_file agent;
	TRY(agent_file_install(process, &agent));
	char pid[16];
	snprintf(pid, sizeof(pid), "%d", tracer);
	const char *const arguments[ATTACH_ARGUMENTS] = { agent.path, "true", pid };
	struct buffer reply = { 0 };
	struct error *error =
		attach_call(process, "load", arguments, clock_now() + LOAD_PATIENCE, watch, &reply);
	buffer_deinit(&reply);
	return error;
}

struct error *admission_request(struct task *task, const struct vm *vm)
{
	TRY(listener_start(vm, TRUST_LAUNCHER, clock_now() + LOAD_PATIENCE, &task->watch));
	return admit(vm->process, getpid(), &task->watch);
}

void admission_return(const struct process *process)
{
	// Only a JVM that was started with the agent has anything to go back to.
	static const char *const places[] = { "cmdline", "environ" };
	bool had_agent = false;
	for (size_t i = 0; i < COUNT_OF(places); i++)
		had_agent |= process_file_may_mention(process, places[i], "/heapdump-");
	if (had_agent && !process_has_exited(process))
		error_discard(admit(process, 0, NULL));
}

struct error *admission_advise(const struct process *process, struct error *denial)
{
	struct agent_file agent;
	struct error *error = agent_file_install(process, &agent);
	if (error)
		denial = error_with_remedy(denial, "start the JVM with `heapdump run -- java ...`");
	else
		denial = error_with_remedy(denial,
					   "add -agentpath:%s to the java command, or start it "
					   "with `heapdump run -- java ...`",
					   agent.path);
	error_discard(error);
	return denial;
}
