#include "cli/signals.h"

#include <signal.h>
#include <sys/prctl.h>

#include "base/numbers.h"

static volatile sig_atomic_t received;

static void note_signal(int number)
{
	received = number;
}

static void set_handler(int number, void (*handler)(int))
{
	struct sigaction action = { .sa_handler = handler };
	sigaction(number, &action, NULL);
}

void signals_install(void)
{
	static const int endings[] = { SIGINT, SIGTERM, SIGHUP };
	sigset_t unblocked;
	sigemptyset(&unblocked);
	for (size_t i = 0; i < COUNT_OF(endings); i++) {
		struct sigaction inherited;
		// Ignored ones stay so, as nohup asks.
		if (sigaction(endings[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
			set_handler(endings[i], note_signal);
		sigaddset(&unblocked, endings[i]);
	}
	sigprocmask(SIG_UNBLOCK, &unblocked, NULL); // `run` has blocked them
	set_handler(SIGPIPE, SIG_IGN);
	set_handler(SIGXFSZ, SIG_IGN);
	set_handler(SIGCHLD, SIG_DFL); // if it is ignored, we are not told of a tracee's stops
}

struct error *signals_check(const char *what)
{
	if (!received)
		return NULL;
	return error_create(EXIT_FAILED, "run it again and let it finish",
			    "interrupted (%s): there is no %s", strsignal(received), what);
}

bool signals_came(void)
{
	return received != 0;
}

bool signals_take_interrupt(void)
{
	bool came = received != 0;
	if (received == SIGINT)
		received = 0;
	return came;
}

void signals_die_of(int number)
{
	sigset_t only;
	sigemptyset(&only);
	sigaddset(&only, number);
	prctl(PR_SET_DUMPABLE, 0); // our core would replace the command's
	set_handler(number, SIG_DFL);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	raise(number);
}

void signals_deliver(void)
{
	if (received)
		signals_die_of(received);
}
