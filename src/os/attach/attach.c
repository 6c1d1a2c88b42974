#include "os/attach/attach.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/child.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/numbers.h"
#include "base/text.h"
#include "os/proc/access.h"
#include "os/proc/paths.h"

#define MAX_REPLY_SIZE MIB
#define PIECE_SIZE (16 * KIB)
#define READER_PATIENCE (200 * MILLISECOND)

static int open_socket_file(const struct process *process)
{
	char path[sizeof(process->temp_directory) + 32];
	snprintf(path, sizeof(path), "%s/.java_pid%d", process->temp_directory, process->inner_pid);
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

bool attach_may_have_started(const struct process *process)
{
	// The listener binds under this name, and then renames the file.
	char name[48];
	snprintf(name, sizeof(name), "/.java_pid%d.tmp\n", process->inner_pid);
	return process_file_may_mention(process, "net/unix", name);
}

bool attach_path_is_free(const struct process *process)
{
	int file = open_socket_file(process);
	if (file >= 0)
		close(file);
	return file < 0 && errno == ENOENT;
}

struct error *attach_lacks_helper(void)
{
	return error_create(EXIT_FAILED, "raise the limit on processes",
			    "heapdump cannot start the helper process that attach needs");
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

// A JVM gets SIGPIPE if we close before its reply has ended, and some wait inside a safepoint for
// us to read. So a janitor reads all that we do not, whatever becomes of us.
static void discard_reply(const void *context, bool armed)
{
	(void)armed;
	struct pollfd ready = { .fd = *(const int *)context, .events = POLLIN };
	shutdown(ready.fd, SHUT_WR); // the JVM would wait for a request that we never sent
	for (char piece[PIECE_SIZE];; poll(&ready, 1, -1)) {
		ssize_t count = read(ready.fd, piece, sizeof(piece));
		if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR))
			return;
	}
}

static struct error *explain_failure(const struct process *process, int errnum)
{
	if (errnum == EAGAIN)
		return error_create(EXIT_TIMEOUT, "try again when it responds",
				    "it has stopped taking attach requests");
	return access_explain(process, errnum, "attach to");
}

struct request {
	int connection;
	struct janitor reader;
};

static struct error *open_request(const struct process *process, const char *command,
				  const char *const *arguments, struct request *ret)
{
	*ret = (struct request){ socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
				 { -1, -1 } };
	int errnum = ret->connection < 0 ? errno : connect_to_jvm(process, ret->connection);
	if (errnum)
		return explain_failure(process, errnum);
	ret->reader = janitor_start(discard_reply, &ret->connection, &ret->connection, 1);
	if (ret->reader.pid <= 0)
		return attach_lacks_helper();
	log_note("sending the attach request %s", command);
	errnum = send_request(ret->connection, command, arguments);
	return errnum ? explain_failure(process, errnum) : NULL;
}

static void close_request(const struct request *request)
{
	janitor_release(&request->reader);
	if (request->connection >= 0)
		close(request->connection);
}

struct error *attach_post(const struct process *process, const char *command,
			  const char *const arguments[ATTACH_ARGUMENTS], pid_t *ret)
{
	struct request request;
	struct error *error = open_request(process, command, arguments, &request);
	close_request(&request);
	*ret = request.reader.pid;
	return error;
}

void attach_reap(pid_t reader)
{
	child_wait_briefly(reader, READER_PATIENCE);
}

static struct error *read_reply(const struct process *process, int connection, uint64_t deadline,
				const struct cancel *cancel, struct buffer *reply)
{
	for (;;) {
		TRY(cancel_poll(cancel));
		if (clock_now() > deadline)
			return error_create(EXIT_TIMEOUT, "try again when it responds",
					    "JVM %d did not answer in time", process->pid);
		struct pollfd ready = { .fd = connection, .events = POLLIN };
		if (poll(&ready, 1, 25) <= 0)
			continue;
		char piece[PIECE_SIZE];
		ssize_t count = read(connection, piece, sizeof(piece));
		if (count < 0 && (errno == EAGAIN || errno == EINTR))
			continue;
		if (count <= 0 || reply->size > MAX_REPLY_SIZE)
			return reply->size ? buffer_check(reply) : access_exited(process->pid);
		buffer_append(reply, piece, (size_t)count);
	}
}

struct error *attach_call(const struct process *process, const char *command,
			  const char *const arguments[ATTACH_ARGUMENTS], uint64_t deadline,
			  const struct cancel *cancel, struct buffer *reply)
{
	struct request request;
	reply->size = 0;
	struct error *error = open_request(process, command, arguments, &request);
	if (!error)
		error = read_reply(process, request.connection, deadline, cancel, reply);
	close_request(&request);
	attach_reap(request.reader.pid);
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
