// heapdump check
#include "cli/commands.h"

#include "base/clock.h"
#include "cli/messages.h"
#include "cli/summary.h"

#define TURN_PATIENCE (3 * SECOND) // for another heapdump that holds the JVM

typedef VECTOR(struct dump_summary) summary_vector;

// Another user's process shows us only its name.
static bool looks_like_jvm(pid_t pid)
{
	struct process process;
	struct maps maps = { 0 };
	struct error *error = process_open(pid, &process);
	if (!error)
		error = maps_read(&process, &maps);
	bool is_jvm = error ? error->status == EXIT_DENIED && strcmp(process.name, "java") == 0
			    : maps_find_library(&maps, "libjvm.so") != NULL;
	maps_deinit(&maps);
	process_close(&process);
	error_free(error);
	return is_jvm;
}

static const char *usual_reason(const struct dump_summary *summary)
{
	if (summary->strategy.method != METHOD_FORK)
		return "it was asked for";
	return "we may trace it, and it has the memory for a fork";
}

static void print_verdict(const struct dump_summary *summary)
{
	const struct vm_identity *jvm = &summary->jvm;
	const struct strategy *strategy = &summary->strategy;
	output_line("%d%s%s%s%s%s%s", jvm->pid, *jvm->main_class ? "  " : "", jvm->main_class,
		    *jvm->release ? "  JDK " : "", jvm->release, *jvm->collector ? ", " : "",
		    jvm->collector);
	if (summary->status != EXIT_DONE) {
		output_line("  method   none");
		output_line("  why      %s", summary->cause);
		output_line("  remedy   %s", summary->remedy);
		return;
	}
	output_line("  method   %s", METHOD_NAMES[strategy->method]);
	output_line("  why      %s", *strategy->reason ? strategy->reason : usual_reason(summary));
	if (*strategy->halted)
		output_line("  halted   outside a safepoint, since %s", strategy->halted);
}

static struct error *judge(const struct options *options, pid_t pid, summary_vector *to)
{
	if (!VECTOR_RESERVE(to, to->count + 1))
		return error_out_of_memory();
	struct dump_options dump = options->dump;
	struct dump_summary *summary = &to->items[to->count++];
	dump.pid = pid;
	dump.timeout = TURN_PATIENCE;
	error_free(dump_foresee(&dump, summary));
	if (!options_occupy_stdout(options))
		print_verdict(summary);
	return NULL;
}

struct error *command_check(const struct options *options, int *exit_status)
{
	TRY(summary_check_json(options));
	pid_t named = options->dump.pid;
	pid_vector pids = { 0 };
	summary_vector verdicts = { 0 };
	struct error *error = named ? VECTOR_PUSH(&pids, named) : process_list_all(&pids);
	VECTOR_FOR_EACH (pid, &pids)
		if (!error && (named || looks_like_jvm(*pid)))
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
