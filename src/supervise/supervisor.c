#include "supervise/supervisor.h"

#include <sys/wait.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "hotspot/vm/vm_live.h"
#include "os/proc/access.h"
#include "output/output.h"
#include "supervise/crossings.h"
#include "supervise/dumper.h"
#include "supervise/later_errors.h"
#include "supervise/misses.h"
#include "supervise/self_dump.h"

static pid_t fork_server(struct supervisor *supervisor)
{
	pid_t child = fork();
	if (child == 0) {
		channel_leave(&supervisor->channel);
		close(supervisor->lifeline[1]);
		VECTOR_FOR_EACH (waiter, &supervisor->waiters)
			close(waiter->call.connection);
	}
	return child;
}

static void note_hook_only(struct supervisor *supervisor, const struct member *member,
			   const char *flag)
{
	struct run_result *result = supervisor->result;
	if (!(supervisor->options->kinds & ~HOOKED_KINDS) || result->hook_only_count++)
		return;
	result->hook_only_jvm = member->identity;
	TEXT_COPY(result->hook_only_flag, flag);
}

// Takes `why`, which may be NULL. A build may start thousands of JVMs, so only the first is named.
static void note_unwatched(struct supervisor *supervisor, const struct vm_identity *jvm,
			   struct error *why)
{
	const struct threshold *at = supervisor->options->thresholds.at;
	if (why && why->status != EXIT_NO_JVM && !supervisor->has_named_unwatched &&
	    (threshold_is_on(at[METRIC_HEAP]) || threshold_is_on(at[METRIC_MEMORY]))) {
		why = error_with_context(why, "JVM %d is not watched", jvm->pid);
		supervisor->options->on_gap(why);
		supervisor->has_named_unwatched = true;
	}
	error_discard(why);
}

static void note_missing_counters(struct supervisor *supervisor)
{
	VECTOR_FOR_EACH (probe, &supervisor->watchlist.probes) {
		if (probe->state != COUNTERS_MISSING || supervisor->has_named_uncounted ||
		    !threshold_is_on(supervisor->options->thresholds.at[METRIC_HEAP]) ||
		    process_has_exited(&probe->process))
			continue;
		struct error *gap = error_with_context(counters_explain_gap(&probe->process),
						       "JVM %d", probe->identity.pid);
		supervisor->options->on_gap(gap);
		supervisor->has_named_uncounted = true;
		error_free(gap);
	}
}

static void serve_hello(struct supervisor *supervisor, struct member *member,
			const struct call *call)
{
	if (*call->message.archiving_flag)
		note_hook_only(supervisor, member, call->message.archiving_flag);
	// An earlier JVM may have had its pid. A dumper that began now would inherit the
	// connection.
	watchlist_drop_ended(&supervisor->watchlist);
	if (!watchlist_find(&supervisor->watchlist, member->identity.pid))
		note_unwatched(supervisor, &member->identity,
			       watchlist_add(&supervisor->watchlist, &member->identity));
	struct dump_options options = supervisor->options->dump;
	options.pid = member->identity.pid;
	pid_t greeter = fork_server(supervisor);
	if (greeter == 0) {
		self_dump_arrange(&options, call->connection, supervisor->lifeline[0],
				  member->self_dump);
		_exit(0);
	}
	if (greeter > 0)
		error_discard(VECTOR_PUSH(&supervisor->greeters, greeter));
}

static struct oom_event event_of(const struct call *call)
{
	struct oom_event event = { .happened = true,
				   .kind = call->message.kind,
				   .is_thrown = call->message.is_thrown,
				   .message = "",
				   .stack_address = call->message.stack_address };
	TEXT_COPY(event.message, call->message.text);
	if (call->message.type != MESSAGE_HOOK || connection_is_abandoned(call->connection))
		return event;
	struct process process;
	struct vm vm;
	struct error *error = process_open(call->jvm, &process);
	if (!error)
		error = vm_open(&process, &vm);
	if (!error) {
		event = vm_read_hook(&vm);
		event.happened = true;
		vm_close(&vm);
	}
	process_close(&process);
	error_discard(error);
	return event;
}

static void keep_waiters_waiting(const struct supervisor *supervisor)
{
	VECTOR_FOR_EACH (waiter, &supervisor->waiters)
		if (pulse_is_alive(waiter->member->last_beat))
			connection_beat(waiter->call.connection);
}

// While we dump in this process, and so serve nobody else.
static void keep_all_waiting(void *context)
{
	struct supervisor *supervisor = context;
	VECTOR_FOR_EACH (waiter, &supervisor->waiters)
		connection_beat(waiter->call.connection);
	channel_keep_waiting(&supervisor->channel);
}

static void end_dumper(struct supervisor *supervisor, struct member *member)
{
	dumper_end(member);
	const struct crossing *crossing = &member->summary.crossing;
	if (!crossing->happened || member->summary.done || !member->history.has_turn)
		return;
	crossings_refund(&supervisor->roster, member);
	watchlist_retry(&supervisor->watchlist, member->identity.pid, crossing->kind);
}

static void start_dumper(struct supervisor *supervisor, struct member *member,
			 const struct call *call)
{
	dumper_begin(supervisor->options, member);
	// Under Yama, only an ancestor may trace a JVM that has no agent to admit another.
	bool needs_ancestor = !supervisor->places.count && yama_ptrace_scope() == 1;
	pid_t dumper = needs_ancestor ? -1 : fork_server(supervisor);
	// A JVM that can start no thread may have left no room for a process either.
	if (dumper <= 0)
		dumper_serve(supervisor->options, member, call,
			     (struct pulse){ .on_beat = dumper ? keep_all_waiting : NULL,
					     .context = supervisor });
	if (dumper == 0)
		_exit(0);
	if (dumper > 0)
		member->dumper = dumper;
	else
		end_dumper(supervisor, member);
	supervisor->dumper_count += dumper > 0;
}

// `history` is that of the member's JVM. `call` is NULL for a threshold.
static void take_up(struct supervisor *supervisor, struct member *member, struct history *history,
		    const struct call *call)
{
	const struct run_options *options = supervisor->options;
	if (!history->has_turn && supervisor->roster.dumped_jvm_count < options->max_dumps) {
		history->has_turn = true;
		supervisor->roster.dumped_jvm_count++;
	}
	member->history = *history;
	struct error *error =
		history->has_turn ? roster_name_file(&supervisor->roster, &options->dump, member)
				  : output_passes_count(options->max_dumps);
	// This stands if the process that dumps is killed.
	struct error *fate =
		error ? error
		      : error_create(EXIT_FAILED, "run it again", "the dump was interrupted");
	dump_summary_set_error(&member->summary, fate);
	error_free(fate);
	if (!error) {
		start_dumper(supervisor, member, call);
		return;
	}
	dumper_begin(options, member);
	dumper_conclude(options, member);
	end_dumper(supervisor, member);
}

static bool is_wanted(const struct supervisor *supervisor, const struct oom_event *event)
{
	return !*event->message || supervisor->options->kinds >> event->kind & 1;
}

static void serve_failure(struct supervisor *supervisor, struct member *member,
			  const struct call *call, const struct oom_event *event)
{
	member->awaits_echo = call->message.type == MESSAGE_HOOK;
	member->summary = (struct dump_summary){ .jvm = member->identity, .event = *event };
	member->history.errors++;
	member->history.kinds |= 1U << event->kind;
	supervisor->roster.failure_count++;
	take_up(supervisor, member, &member->history, call);
	struct probe *probe = watchlist_find(&supervisor->watchlist, member->identity.pid);
	if (probe)
		probe_await_recovery(probe);
}

static bool is_being_dumped(void *context, pid_t pid)
{
	const struct supervisor *supervisor = context;
	VECTOR_FOR_EACH (member, &supervisor->roster.members)
		if ((*member)->identity.pid == pid && (*member)->dumper)
			return true;
	return false;
}

static void serve_crossing(void *context, const struct vm_identity *jvm, struct crossing crossing)
{
	struct supervisor *supervisor = context;
	struct member *current = roster_current(&supervisor->roster, jvm->pid);
	struct member *member =
		supervisor->command && current
			? crossings_admit(&supervisor->roster, current, jvm, crossing)
			: NULL;
	if (member)
		take_up(supervisor, member, &current->history, NULL);
}

static void serve_ending(void *context, const struct vm_identity *jvm, struct ending ending)
{
	struct supervisor *supervisor = context;
	struct member *member = ending.kind == ENDING_OUT_OF_MEMORY
					? roster_add_aside(&supervisor->roster, jvm)
					: NULL;
	if (!member)
		return;
	member->summary.ending = ending;
	supervisor->options->announce(supervisor->options->context, &member->summary);
}

// False if it is the error that we know, or one that would show nothing new.
static bool serve_later_error(struct supervisor *supervisor, struct member *member,
			      const struct call *call, const struct oom_event *event)
{
	const struct probe *probe = watchlist_find(&supervisor->watchlist, member->identity.pid);
	if (member->dumper || member_awaits(member, call) || !is_wanted(supervisor, event) ||
	    !is_new_error(member, call, event, probe && probe->had_room))
		return false;
	member = roster_renew(&supervisor->roster, member);
	if (member)
		serve_failure(supervisor, member, call, event);
	return true;
}

static bool is_echo(const struct member *member, const struct call *call)
{
	return member->awaits_echo && call->message.type == MESSAGE_FAILURE &&
	       oom_is_hooked(call->message.kind);
}

// True if it keeps the connection.
static bool serve_repeat(struct supervisor *supervisor, struct member *member,
			 const struct call *call)
{
	// A hook does not tell the error of a JVM that we cannot read; the agent's later call does.
	if (is_echo(member, call)) {
		member->later_event = event_of(call);
		member->history.kinds |= 1U << call->message.kind;
		member->awaits_echo = member->dumper; // then the call comes up again
	}
	if (!member->dumper && member_awaits(member, call)) {
		start_dumper(supervisor, member, call);
		return false;
	}
	if (!member->dumper)
		return false;
	// A JVM cannot dump itself while it is in its hook.
	if (call->message.type == MESSAGE_HOOK && member->misread) {
		late_dump_defer_exit(member->identity.pid, &member->offer);
		return false;
	}
	if ((*member->self_dump && !has_self_dump(member)) ||
	    !VECTOR_RESERVE(&supervisor->waiters, supervisor->waiters.count + 1))
		return false;
	supervisor->waiters.items[supervisor->waiters.count++] = (struct waiter){ *call, member };
	return true;
}

// True if it keeps the connection.
static bool serve_call(struct supervisor *supervisor, struct member *member,
		       const struct call *call)
{
	if (call->message.type == MESSAGE_HELLO) {
		serve_hello(supervisor, member, call);
		return false;
	}
	struct oom_event event = event_of(call);
	if (connection_is_abandoned(call->connection) && !is_echo(member, call) &&
	    !member_awaits(member, call)) {
		if (is_wanted(supervisor, &event) &&
		    (member->state == HEALTHY || is_new_error(member, call, &event, false)))
			misses_note(supervisor->options, &supervisor->roster, &member->identity,
				    &event);
		return false;
	}
	connection_beat(call->connection);
	if (member->state != HEALTHY)
		return !serve_later_error(supervisor, member, call, &event) &&
		       serve_repeat(supervisor, member, call);
	if (is_wanted(supervisor, &event))
		serve_failure(supervisor, member, call, &event);
	return false;
}

// True if it has left some, so that signals and thresholds get their turn.
static bool serve_calls(struct supervisor *supervisor)
{
	struct call call;
	for (int i = 0; i < MAX_UNREAD_CALLS; i++) {
		if (!channel_accept(&supervisor->channel, &call))
			return false;
		log_note("JVM %d %s: %s", call.jvm,
			 call.message.type == MESSAGE_HELLO ? "starts" : "has failed",
			 call.message.text);
		struct member *member = roster_find(&supervisor->roster, &call);
		if (!member || !serve_call(supervisor, member, &call))
			close(call.connection);
	}
	return true;
}

// Those that must go on waiting are put back at the end.
static void serve_waiters(struct supervisor *supervisor)
{
	for (size_t i = supervisor->waiters.count; i-- > 0;) {
		struct waiter waiter = supervisor->waiters.items[i];
		supervisor->waiters.items[i] =
			supervisor->waiters.items[--supervisor->waiters.count];
		// The JVM goes on a moment before its dumper has ended, so this may be a new error.
		struct member *member =
			waiter.member->is_retired
				? roster_current(&supervisor->roster, waiter.call.jvm)
				: waiter.member;
		if (!member || !(member->dumper ? serve_repeat(supervisor, member, &waiter.call)
						: serve_call(supervisor, member, &waiter.call)))
			close(waiter.call.connection);
	}
}

static void start_reporter(struct supervisor *supervisor)
{
	const struct run_options *options = supervisor->options;
	VECTOR_FOR_EACH (each, &supervisor->roster.members) {
		struct member *member = *each;
		if (!options->report || supervisor->reporter || member->dumper ||
		    !member->summary.done || member->report != REPORT_DUE)
			continue;
		member->report = REPORT_TRIED;
		pid_t reporter = fork_server(supervisor);
		if (reporter == 0) {
			if (options->report(options->context, &member->summary))
				member->report = REPORT_PRINTED;
			_exit(0);
		}
		supervisor->reporter = reporter > 0 ? reporter : 0;
	}
}

void supervisor_note_end(struct supervisor *supervisor, pid_t child, int status)
{
	if (child == supervisor->reporter)
		supervisor->reporter = 0;
	VECTOR_FOR_EACH (member, &supervisor->roster.members) {
		if ((*member)->dumper != child)
			continue;
		// A hung JVM would keep the command from ending.
		if (WIFSIGNALED(status) && supervisor->command && (*member)->state != CONCLUDED)
			dumper_conclude(supervisor->options, *member);
		end_dumper(supervisor, *member);
		supervisor->dumper_count--;
	}
	for (size_t i = supervisor->greeters.count; i-- > 0;)
		if (supervisor->greeters.items[i] == child)
			supervisor->greeters.items[i] =
				supervisor->greeters.items[--supervisor->greeters.count];
}

bool supervisor_serve(struct supervisor *supervisor)
{
	watchlist_look(&supervisor->watchlist);
	note_missing_counters(supervisor);
	keep_waiters_waiting(supervisor);
	serve_waiters(supervisor);
	bool has_more_calls = serve_calls(supervisor);
	start_reporter(supervisor);
	return has_more_calls;
}

void supervisor_init(struct supervisor *supervisor, const struct run_options *options,
		     struct run_result *result)
{
	*result = (struct run_result){ 0 };
	*supervisor =
		(struct supervisor){ .options = options, .result = result, .channel.events = -1 };
	supervisor->watchlist = (struct watchlist){ .thresholds = options->thresholds,
						    .context = supervisor,
						    .is_busy = is_being_dumped,
						    .on_crossing = serve_crossing,
						    .on_ending = serve_ending,
						    .on_gap = options->on_gap };
}

struct error *supervisor_finish(struct supervisor *supervisor)
{
	channel_close(&supervisor->channel);
	watchlist_deinit(&supervisor->watchlist);
	VECTOR_FREE(&supervisor->greeters);
	VECTOR_FREE(&supervisor->waiters);
	return roster_finish(&supervisor->roster, supervisor->result);
}
