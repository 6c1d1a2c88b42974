#include "supervise/supervise.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "supervise/launch.h"
#include "supervise/supervisor.h"
#include "supervise/variables.h"

// A dump that we had to make ourselves may have taken the SIGCHLD.
#define REAP_INTERVAL (500 * MILLISECOND)

static void reap(struct supervisor *supervisor)
{
	int status;
	for (pid_t child; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
		if (child != supervisor->command) {
			supervisor_note_end(supervisor, child, status);
			continue;
		}
		supervisor->command = 0;
		supervisor->result->wait_status = status;
	}
}

static void pass_on_signals(struct supervisor *supervisor)
{
	for (struct signalfd_siginfo signal;
	     read(supervisor->signals, &signal, sizeof(signal)) == sizeof(signal);) {
		int number = (int)signal.ssi_signo;
		// The terminal has sent its keys' signals to the command too.
		bool from_keyboard = signal.ssi_code == SI_KERNEL && number != SIGHUP;
		if (number == SIGCHLD || (supervisor->command && from_keyboard))
			continue;
		if (supervisor->command) {
			kill(supervisor->command, number);
			continue;
		}
		// Only dumps and reports are left, and the user will not wait for them.
		if (number == SIGUSR1 || number == SIGUSR2)
			continue;
		if (supervisor->reporter)
			kill(supervisor->reporter, SIGKILL);
		VECTOR_FOR_EACH (member, &supervisor->roster.members)
			if ((*member)->dumper)
				kill((*member)->dumper, SIGKILL);
	}
}

static void serve(struct supervisor *supervisor)
{
	bool has_more_calls = false;
	while (supervisor->command || has_more_calls || supervisor->dumper_count ||
	       supervisor->reporter || supervisor->greeters.count) {
		struct pollfd ready[] = { { .fd = supervisor->signals, .events = POLLIN },
					  { .fd = supervisor->channel.events, .events = POLLIN } };
		watchlist_wait(&supervisor->watchlist, ready, COUNT_OF(ready),
			       clock_now() + REAP_INTERVAL);
		pass_on_signals(supervisor);
		reap(supervisor);
		has_more_calls = supervisor_serve(supervisor);
		places_restore(&supervisor->places);
		if (!supervisor->command && !has_more_calls)
			channel_close(&supervisor->channel);
		if (!supervisor->command && !supervisor->dumper_count &&
		    supervisor->lifeline[1] >= 0) {
			close(supervisor->lifeline[1]);
			supervisor->lifeline[1] = -1;
		}
	}
}

// The command runs, even if nothing can be watched.
static struct error *listen_for_jvms(struct supervisor *supervisor)
{
	const struct run_options *options = supervisor->options;
	places_prepare(options->dump.path, &supervisor->places);
	struct variable_options wanted = { .places = &supervisor->places,
					   .socket = supervisor->channel.address,
					   .kinds = options->kinds };
	struct error *gap = channel_open(supervisor->places.for_socket, &supervisor->channel);
	if (gap)
		gap = error_with_context(gap, "no JVM is watched");
	else
		TRY(variables_set(&wanted, &gap));
	if (gap)
		options->on_gap(gap);
	error_free(gap);
	return NULL;
}

static struct error *start(struct supervisor *supervisor, const sigset_t *handled,
			   const sigset_t *inherited)
{
	TRY(listen_for_jvms(supervisor));
	supervisor->signals = signalfd(-1, handled, SFD_CLOEXEC | SFD_NONBLOCK);
	if (supervisor->signals < 0 || pipe2(supervisor->lifeline, O_CLOEXEC) != 0)
		return error_from_errno(EXIT_FAILED, errno, "cannot supervise the command");
	// A daemon that stays our descendant can be told from a stranger, and traced under Yama.
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	pid_t command = 0;
	supervisor->result->start_errno =
		launch_command(supervisor->options->command, inherited, &command);
	supervisor->command = supervisor->result->start_errno ? 0 : command;
	return NULL;
}

struct error *supervise(const struct run_options *options, struct run_result *ret)
{
	// SIGPIPE and SIGXFSZ are blocked only so that a failed write gives an error.
	static const int passed_on[] = {
		SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2
	};
	sigset_t handled, blocked, inherited;
	sigemptyset(&handled);
	for (size_t i = 0; i < COUNT_OF(passed_on); i++)
		sigaddset(&handled, passed_on[i]);
	blocked = handled;
	sigaddset(&blocked, SIGPIPE);
	sigaddset(&blocked, SIGXFSZ);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &blocked, &inherited);

	struct supervisor supervisor;
	supervisor_init(&supervisor, options, ret);
	struct error *error = start(&supervisor, &handled, &inherited);
	serve(&supervisor);
	return error_first(error, supervisor_finish(&supervisor));
}
