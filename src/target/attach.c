#include "target/attach.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "target/access.h"

#define TRIGGER_LIFETIME (600 * SECOND)

// The empty file that makes a JVM take SIGQUIT as a call to attach, not to print its threads.
struct trigger {
	int directory;
	char name[32];
};

struct identity {
	uid_t uid;
	gid_t gid;
};

// The JVM accepts files and connections from its own user; root is not root in every container.
static struct identity act_as(struct identity other)
{
	struct identity own = { geteuid(), getegid() };
	if (own.uid == 0)
		(void)!(setegid(other.gid) || seteuid(other.uid));
	else if (other.uid == 0)
		(void)!(seteuid(0) || setegid(other.gid));
	return own;
}

static struct identity act_as_owner(const struct process *process)
{
	return act_as((struct identity){ process->uid, process->gid });
}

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

// Takes `directory`.
static bool create_trigger(const struct process *process, int directory, struct trigger *ret)
{
	if (directory < 0)
		return false;
	ret->directory = directory;
	snprintf(ret->name, sizeof(ret->name), ".attach_pid%d", process->inner_pid);
	struct identity own = act_as_owner(process);
	bool created = mknodat(directory, ret->name, S_IFREG | 0600, 0) == 0;
	act_as(own);
	struct stat status;
	if (fstatat(directory, ret->name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	    S_ISREG(status.st_mode) && status.st_uid == process->uid)
		return true;
	if (created)
		unlinkat(directory, ret->name, 0);
	close(directory);
	return false;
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
					    "JVM %d did not start its attach listener in time",
					    process->pid);
		clock_sleep(pause);
		pause += pause < 20 * MILLISECOND ? pause / 4 : 0;
	}
	return NULL;
}

// A JVM that takes our SIGQUIT late, and finds no trigger, prints a thread dump. So when we stop
// waiting, a detached process waits on and removes the trigger afterwards.
static bool hand_over_trigger(const struct process *process, const struct trigger *trigger)
{
	pid_t child = fork();
	if (child != 0) {
		int status = 1;
		while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
			continue;
		return status == 0;
	}
	pid_t grandchild = fork();
	if (grandchild != 0)
		_exit(grandchild < 0);
	setsid();
	for (int file = 0; file < 1024; file++)
		if (file != process->directory && file != trigger->directory)
			close(file);
	error_free(await_listener(process, clock_now() + TRIGGER_LIFETIME, NULL));
	unlinkat(trigger->directory, trigger->name, 0);
	_exit(0);
}

struct error *attach_start_listener(const struct process *process, uint64_t deadline,
				    const struct watch *watch)
{
	if (attach_is_listening(process))
		return NULL;
	if (!process_catches_signal(process, SIGQUIT))
		return error_create(EXIT_NO_JVM, "start the JVM without -Xrs",
				    "JVM %d has no attach socket, and SIGQUIT would end it",
				    process->pid);
	// The socket goes to /tmp, so a JVM that cannot write there cannot answer at all.
	struct trigger trigger;
	if (!create_trigger(process, process_open_path(process, "/tmp"), &trigger))
		return error_create(EXIT_NO_JVM, "give the JVM a writable /tmp",
				    "JVM %d cannot be attached to: its /tmp is not writable",
				    process->pid);
	struct error *error = process_signal(process, SIGQUIT);
	bool handed_over = false;
	if (!error) {
		error = await_listener(process, deadline, watch);
		handed_over = error && !process_has_exited(process) &&
			      hand_over_trigger(process, &trigger);
	}
	if (!handed_over)
		unlinkat(trigger.directory, trigger.name, 0);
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
	struct identity own = act_as_owner(process);
	int errnum = connect(connection, (struct sockaddr *)&address, sizeof(address)) ? errno : 0;
	act_as(own);
	close(file);
	struct ucred peer;
	socklen_t size = sizeof(peer);
	// JVMs in different pid namespaces can share a /tmp and a pid.
	if (!errnum && (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
			peer.pid != process->pid))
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
				    "JVM %d has stopped taking attach requests", process->pid);
	return access_explain(process, errnum, "attach to");
}
