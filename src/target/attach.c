#include "target/attach.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/child.h"
#include "base/clock.h"
#include "base/numbers.h"
#include "base/text.h"
#include "target/access.h"
#include "target/headroom.h"
#include "target/paths.h"

#define TRIGGER_LIFETIME (600 * SECOND)
#define SPARE_TASKS 8
#define SPARE_ADDRESS_SPACE (256 * MIB) // a stack and a malloc arena
#define MAX_REPLY_SIZE MIB

// The empty file that makes a JVM take SIGQUIT as a call to attach, not to print its threads.
struct trigger {
	const struct process *process;
	int directory;
	char name[32];
};

static int open_socket_file(const struct process *process)
{
	char path[48];
	snprintf(path, sizeof(path), "/tmp/.java_pid%d", process->inner_pid);
	int file = process_open_path(process, path);
	struct stat status;
	if (file < 0 || (fstat(file, &status) == 0 && S_ISSOCK(status.st_mode) &&
			 status.st_uid == process->uid))
		return file;
	close(file);
	errno = ENOTSOCK;
	return -1;
}

bool attach_is_listening(const struct process *process)
{
	int file = open_socket_file(process);
	if (file >= 0)
		close(file);
	return file >= 0;
}

static bool create_trigger(const struct trigger *trigger)
{
	struct identity own = process_act_as_owner(trigger->process);
	mknodat(trigger->directory, trigger->name, S_IFREG | 0600, 0);
	process_act_as(own);
	struct stat status;
	return fstatat(trigger->directory, trigger->name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	       S_ISREG(status.st_mode) && status.st_uid == trigger->process->uid;
}

static struct error *await_listener(const struct process *process, uint64_t deadline,
				    const struct watch *watch)
{
	for (uint64_t pause = MILLISECOND / 2; !attach_is_listening(process);) {
		if (process_has_exited(process))
			return access_exited(process->pid);
		TRY(watch_poll(watch));
		if (clock_now() > deadline)
			return error_create(EXIT_TIMEOUT, "try again when it responds",
					    "its attach listener did not start in time");
		clock_sleep(pause);
		pause += pause < 20 * MILLISECOND ? pause / 4 : 0;
	}
	return NULL;
}

static void remove_trigger(const struct trigger *trigger)
{
	unlinkat(trigger->directory, trigger->name, 0);
}

// A JVM that takes our SIGQUIT late, and finds no trigger, prints a thread dump. So a janitor sends
// it, and waits on when we stop waiting or are killed.
static void pull_trigger(const void *context, bool armed)
{
	const struct trigger *trigger = context;
	struct error *error = armed ? process_signal(trigger->process, SIGQUIT) : NULL;
	if (armed && !error)
		error = await_listener(trigger->process, clock_now() + TRIGGER_LIFETIME, NULL);
	error_free(error);
	remove_trigger(trigger);
}

struct error *attach_check_startable(const struct process *process)
{
	if (!process_catches_signal(process, SIGQUIT))
		return error_create(EXIT_NO_JVM, "start the JVM without -Xrs",
				    "it has no attach socket, and SIGQUIT would end it");
	// HotSpot exits when it cannot start the listener's thread.
	if (headroom_tasks(process) < SPARE_TASKS ||
	    headroom_address_space(process) < SPARE_ADDRESS_SPACE)
		return error_create(EXIT_NO_JVM, "raise its limits",
				    "it is too near its limits to start a thread for attach");
	return NULL;
}

struct error *attach_start_listener(const struct process *process, uint64_t deadline,
				    const struct watch *watch)
{
	if (attach_is_listening(process))
		return NULL;
	TRY(attach_check_startable(process));
	// The socket goes to /tmp, so a JVM that cannot write there cannot answer at all.
	struct trigger trigger = { process, process_open_path(process, "/tmp") };
	snprintf(trigger.name, sizeof(trigger.name), ".attach_pid%d", process->inner_pid);
	struct janitor janitor = janitor_start(
		pull_trigger, &trigger, (const int[]){ process->directory, trigger.directory });
	bool has_janitor = janitor.pid > 0;
	struct error *error = NULL;
	if (!create_trigger(&trigger))
		error = error_create(EXIT_NO_JVM, "give the JVM a writable /tmp",
				     "attach needs its /tmp, which is not writable");
	if (!error) // the signal 0 tells whether the janitor may send one
		error = process_signal(process, has_janitor ? 0 : SIGQUIT);
	bool pulled = !error;
	if (pulled)
		janitor_arm(&janitor);
	janitor_release(&janitor);
	if (pulled)
		error = await_listener(process, deadline, watch);
	if (!has_janitor)
		remove_trigger(&trigger);
	else if (!pulled || !error || process_has_exited(process))
		child_wait(janitor.pid);
	if (trigger.directory >= 0)
		close(trigger.directory);
	return error;
}

// Returns 0 or an errno.
static int connect_to_jvm(const struct process *process, int connection)
{
	int file = open_socket_file(process);
	if (file < 0)
		return errno;
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d", file);
	struct identity own = process_act_as_owner(process);
	int errnum = connect(connection, (struct sockaddr *)&address, sizeof(address)) ? errno : 0;
	process_act_as(own);
	close(file);
	// JVMs in different pid namespaces can share a /tmp and a pid.
	if (!errnum && !process_is_peer(process, connection))
		return EADDRINUSE;
	return errnum;
}

static int send_request(int connection, const char *command, const char *const *arguments)
{
	struct buffer request = { 0 };
	buffer_append(&request, "1", 2); // the protocol's version
	buffer_append(&request, command, strlen(command) + 1);
	for (int i = 0; i < ATTACH_ARGUMENTS; i++) {
		const char *argument = arguments && arguments[i] ? arguments[i] : "";
		buffer_append(&request, argument, strlen(argument) + 1);
	}
	errno = ENOMEM;
	bool sent = !request.failed && send(connection, request.bytes, request.size,
					    MSG_NOSIGNAL) == (ssize_t)request.size;
	int errnum = sent ? 0 : errno;
	buffer_deinit(&request);
	return errnum;
}

struct error *attach_send(const struct process *process, const char *command,
			  const char *const arguments[ATTACH_ARGUMENTS], int *ret)
{
	int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	int errnum = connection < 0 ? errno : connect_to_jvm(process, connection);
	if (!errnum)
		errnum = send_request(connection, command, arguments);
	if (!errnum) {
		*ret = connection;
		return NULL;
	}
	if (connection >= 0)
		close(connection);
	if (errnum == EAGAIN)
		return error_create(EXIT_TIMEOUT, "try again when it responds",
				    "it has stopped taking attach requests");
	return access_explain(process, errnum, "attach to");
}

static struct error *read_reply(const struct process *process, int connection, uint64_t deadline,
				const struct watch *watch, struct buffer *reply)
{
	for (;;) {
		TRY(watch_poll(watch));
		if (clock_now() > deadline)
			return error_create(EXIT_TIMEOUT, "try again when it responds",
					    "JVM %d did not answer in time", process->pid);
		struct pollfd ready = { .fd = connection, .events = POLLIN };
		if (poll(&ready, 1, 25) <= 0)
			continue;
		char piece[4096];
		ssize_t count = read(connection, piece, sizeof(piece));
		if (count <= 0 || reply->size > MAX_REPLY_SIZE)
			return reply->size ? buffer_check(reply) : access_exited(process->pid);
		buffer_append(reply, piece, (size_t)count);
	}
}

struct error *attach_call(const struct process *process, const char *command,
			  const char *const arguments[ATTACH_ARGUMENTS], uint64_t deadline,
			  const struct watch *watch, struct buffer *reply)
{
	int connection = -1;
	reply->size = 0;
	TRY(attach_send(process, command, arguments, &connection));
	struct error *error = read_reply(process, connection, deadline, watch, reply);
	close(connection);
	TRY(error);
	// The first line is a status.
	const char *text = buffer_text(reply), *body = text_next_line(text);
	if (!text_starts_with(text, "0\n"))
		return error_create(EXIT_FAILED, "see the JVM's own output",
				    "JVM %d refused %s: %.*s", process->pid, command,
				    (int)strcspn(body, "\n"), body);
	reply->size = strlen(body);
	memmove(reply->bytes, body, reply->size);
	return NULL;
}
