// heapdump check
#include "cli/commands.h"

#include <signal.h>

#include "cli/jvms.h"
#include "cli/messages.h"
#include "cli/options/choices.h"
#include "cli/summary.h"

typedef VECTOR(struct dump_summary) summary_vector;

static const char *usual_reason(const struct dump_summary *summary)
{
	if (summary->decision.method == METHOD_PROTECT)
		return "we may trace it, and write-protect its heap";
	if (summary->decision.method != METHOD_FORK)
		return "it was asked for";
	return "we may trace it, and it has the memory for a fork";
}

static void print_verdict(const struct dump_summary *summary)
{
	const struct vm_identity *jvm = &summary->jvm;
	const struct decision *decision = &summary->decision;
	output_line("%d%s%s%s%s%s%s", jvm->pid, *jvm->main_class ? "  " : "", jvm->main_class,
		    *jvm->release ? "  JDK " : "", jvm->release, *jvm->collector ? ", " : "",
		    jvm->collector);
	if (summary->status != EXIT_DONE) {
		output_line("  method   none");
		output_line("  why      %s", summary->cause);
		output_line("  remedy   %s", summary->remedy);
		return;
	}
	output_line("  method   %s", METHOD_NAMES[decision->method]);
	output_line("  why      %s", *decision->reason ? decision->reason : usual_reason(summary));
	if (decision->condition.halted)
		output_line("  halted   outside a safepoint, since %s",
			    decision->condition.why_halted);
}

static struct error *judge(const struct options *options, pid_t pid, summary_vector *to)
{
	if (!VECTOR_RESERVE(to, to->count + 1))
		return error_out_of_memory();
	struct dump_options dump = options->dump;
	struct dump_summary *summary = &to->items[to->count++];
	dump.pid = pid;
	dump.timeout = FORESIGHT_PATIENCE;
	error_free(dump_foresee(&dump, summary));
	if (!options_occupy_stdout(options))
		print_verdict(summary);
	return NULL;
}

static struct error *run(const struct options *options, int *exit_status)
{
	TRY(summary_check_json(options));
	signal(SIGCHLD, SIG_DFL); // or the end of a rehearsal could not be awaited
	pid_t named = options->dump.pid;
	pid_vector pids = { 0 };
	summary_vector verdicts = { 0 };
	struct error *error = named ? VECTOR_PUSH(&pids, named) : jvms_list(&pids);
	VECTOR_FOR_EACH (pid, &pids)
		if (!error)
			error = judge(options, *pid, &verdicts);
	if (named && verdicts.count)
		*exit_status = (int)verdicts.items[0].status;
	if (!error && !verdicts.count)
		message_line("heapdump: no JVM is running that we can see");
	if (!error)
		error = summary_write_json(options, *exit_status, verdicts.items, verdicts.count);
	VECTOR_FREE(&pids);
	VECTOR_FREE(&verdicts);
	return error;
}

static struct error *settle(struct options *options)
{
	TRY(choose_jvm_by_word(options));
	TRY(choose_source(options, false));
	return choose_dump(options, false);
}

const struct command CHECK_COMMAND = {
	.name = "check",
	.usage = "check [-p PID] [OPTIONS]",
	.purpose = "Say how each JVM would be dumped, and touch none.",
	.details = "With -p, the exit status is the one that a dump would get.",
	.flags = (const enum flag[]){ FLAG_PID, FLAG_JOBS, FLAG_ALL, FLAG_REDACT, FLAG_METHOD,
				      FLAG_SAME_SECCOMP, FLAG_JSON, FLAG_NONE },
	.prints_text = true,
	.settle = settle,
	.run = run,
};
