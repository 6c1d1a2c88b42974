#include "hold/protect/saver.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/child.h"
#include "base/clock.h"
#include "hold/ptrace/watchdog.h"
#include "os/proc/kernel.h"

#define SAVER_NAME "heapdump-saver"
#define POLL_MILLISECONDS 10
#define REMEDY "use --method freeze"

static struct error *cannot_start(void)
{
	return error_from_errno(EXIT_FAILED, errno,
				"no process can be started to protect the heap");
}

static _Noreturn void become_saver(const struct ledger *ledger, int faults, int socket,
				   pid_t parent, struct serving_news *news)
{
	// Our end of the socket tells of our death too, unless a thread of ours hangs on a disk.
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
		_exit(1);
	prctl(PR_SET_NAME, SAVER_NAME);
	child_close_files((int[]){ faults, socket, ledger->heap_file }, 3);
	kernel_ask_short_turns(0);
	serving_run(ledger, faults, socket, news);
	close(faults);
	ledger_empty_ring(ledger); // since heapdump may be stopped
	_exit(0);
}

struct error *saver_start(const struct ledger *ledger, int faults, struct saver *ret)
{
	int ends[2];
	void *news = mmap(NULL, sizeof(*ret->news), PROT_READ | PROT_WRITE,
			  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	*ret = (struct saver){ .news = news == MAP_FAILED ? NULL : news };
	if (!ret->news || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
		close(faults);
		return cannot_start();
	}
	pid_t parent = getpid(), pid = child_start_apart();
	if (pid == 0)
		become_saver(ledger, faults, ends[1], parent, news);
	struct error *error = pid < 0 ? cannot_start() : NULL;
	close(faults);
	close(ends[1]);
	ret->pid = error ? 0 : pid;
	ret->socket = ends[0];
	if (error)
		close(ends[0]);
	return error;
}

static struct error *explain_end(const struct saver *saver)
{
	const struct serving_news *news = saver->news;
	enum trouble trouble = news->trouble;
	switch (trouble) {
	case TROUBLE_NO_ROOM:
		return error_create(EXIT_FAILED, REMEDY,
				    "the JVM changed more of its heap than memory could keep, and "
				    "no disk could be used");
	case TROUBLE_SLOW_DISK:
		return error_create(
			EXIT_FAILED, REMEDY,
			"the JVM changed its heap faster than heapdump could move it to disk");
	case TROUBLE_SLOW_CPU:
		return error_create(
			EXIT_FAILED, REMEDY,
			"heapdump got too little CPU time to keep up with the JVM's writes");
	case TROUBLE_OF_CALL:
		return error_from_errno(EXIT_FAILED, news->errnum, "the heap cannot be protected");
	default:
		return error_create(
			EXIT_FAILED, REMEDY,
			"the process that protects the heap was killed, or stopped, or got "
			"no CPU time or no memory");
	}
}

struct error *saver_order(struct saver *saver, enum order order, const struct cancel *cancel)
{
	char byte = (char)order;
	if (send(saver->socket, &byte, 1, MSG_NOSIGNAL) != 1)
		return explain_end(saver);
	// Its timer bounds the wait.
	while (poll(&(struct pollfd){ saver->socket, POLLIN }, 1, POLL_MILLISECONDS) <= 0) {
		watchdog_feed();
		TRY(cancel_poll(cancel));
	}
	return recv(saver->socket, &byte, 1, 0) == 1 ? NULL : explain_end(saver);
}

struct error *saver_check(const struct saver *saver)
{
	return child_has_ended(saver->pid) ? explain_end(saver) : NULL;
}

void saver_kill(const struct saver *saver)
{
	if (saver->pid)
		kill(saver->pid, SIGKILL);
}

void saver_close(struct saver *saver)
{
	saver_kill(saver);
	if (saver->pid) {
		child_wait(saver->pid);
		close(saver->socket);
	}
	if (saver->news)
		munmap(saver->news, sizeof(*saver->news));
	*saver = (struct saver){ 0 };
}
