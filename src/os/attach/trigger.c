#include "os/attach/trigger.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/child.h"
#include "base/clock.h"
#include "base/numbers.h"
#include "os/attach/attach.h"
#include "os/proc/access.h"
#include "os/proc/paths.h"
#include "os/proc/turn.h"

#define TRIGGER_LIFETIME (600 * SECOND)

// The empty file that makes a JVM take SIGQUIT as a call to attach, not to print its threads.
struct trigger {
	const struct process *process;
	pid_t thread;
	int turn, directory;
	char name[32];
};

static bool create_trigger(const struct trigger *trigger)
{
	struct identity own = process_act_as_owner(trigger->process);
	mknodat(trigger->directory, trigger->name, S_IFREG | 0600, 0);
	process_act_as(own);
	struct stat status;
	return fstatat(trigger->directory, trigger->name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	       S_ISREG(status.st_mode) && status.st_uid == trigger->process->uid;
}

// With a `turn` that is not -1, it also ends once that is ours.
static struct error *await_listener(const struct process *process, int turn, uint64_t deadline,
				    const struct cancel *cancel)
{
	for (uint64_t pause = MILLISECOND / 2;
	     !(turn >= 0 && turn_try(turn)) && !attach_is_listening(process);) {
		if (process_has_exited(process))
			return access_exited(process->pid);
		TRY(cancel_poll(cancel));
		if (clock_now() > deadline)
			return error_create(EXIT_TIMEOUT, "try again when it responds",
					    "its attach listener did not start in time");
		clock_sleep(pause);
		pause += pause < 20 * MILLISECOND ? pause / 4 : 0;
	}
	return NULL;
}

// A JVM that takes our SIGQUIT late, and finds no trigger, prints a thread dump. So a janitor sends
// it, and waits on when we stop waiting or are killed.
static void pull_trigger(const void *context, bool armed)
{
	const struct trigger *trigger = context;
	struct error *error =
		armed ? process_signal(trigger->process, trigger->thread, SIGQUIT) : NULL;
	if (armed && !error)
		error = await_listener(trigger->process, -1, clock_now() + TRIGGER_LIFETIME, NULL);
	error_discard(error);
	unlinkat(trigger->directory, trigger->name, 0);
}

static struct error *prepare(const struct trigger *trigger, const struct janitor *janitor)
{
	// A limit out of our sight may hold for the JVM too, and HotSpot exits if it meets that.
	if (janitor->pid <= 0 || !child_can_start())
		return attach_lacks_helper();
	// The socket goes to /tmp, so a JVM that cannot write there cannot answer at all.
	if (!create_trigger(trigger))
		return error_create(EXIT_NO_JVM, "give the JVM a writable /tmp",
				    "attach needs its %s, which is not writable",
				    trigger->process->temp_directory);
	// The signal 0 tells whether the janitor may send one.
	return process_signal(trigger->process, trigger->thread, 0);
}

static struct error *pull_and_await(struct trigger *trigger, uint64_t deadline,
				    const struct cancel *cancel)
{
	const struct process *process = trigger->process;
	trigger->directory = process_open_path(process, process->temp_directory);
	snprintf(trigger->name, sizeof(trigger->name), ".attach_pid%d", process->inner_pid);
	const int kept[] = { process->directory, trigger->directory, trigger->turn };
	struct janitor janitor = janitor_start(pull_trigger, trigger, kept, COUNT_OF(kept));
	struct error *error = prepare(trigger, &janitor);
	bool pulled = !error;
	if (pulled)
		janitor_arm(&janitor);
	janitor_release(&janitor);
	if (pulled)
		error = await_listener(process, -1, deadline, cancel);
	if (!pulled || !error || process_has_exited(process))
		child_wait(janitor.pid);
	if (trigger->directory >= 0)
		close(trigger->directory);
	return error;
}

struct error *trigger_listener(const struct process *process, pid_t thread, uint64_t deadline,
			       const struct cancel *cancel)
{
	// A second SIGQUIT would print a thread dump.
	struct trigger trigger = { .process = process,
				   .thread = thread,
				   .turn = turn_open(process, TURN_TO_START_LISTENER) };
	struct error *error =
		trigger.turn < 0 ? NULL : await_listener(process, trigger.turn, deadline, cancel);
	if (!error && !attach_is_listening(process))
		error = pull_and_await(&trigger, deadline, cancel);
	turn_end(&trigger.turn);
	return error;
}
