#include "supervise/channel.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"

#define MESSAGE_PATIENCE_MILLISECONDS 5000

struct error *channel_open(const char *directory, struct channel *ret)
{
	*ret = (struct channel){ socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
				 { AF_UNIX } };
	// The time keeps the JVMs of an earlier run with our pid from finding us.
	snprintf(ret->address.sun_path, sizeof(ret->address.sun_path), "%s/run-%x-%x", directory,
		 getpid(), (unsigned)clock_now());
	// The command may change its user; channel_accept decides who is let in.
	if (ret->listener >= 0 &&
	    bind(ret->listener, (struct sockaddr *)&ret->address, sizeof(ret->address)) == 0 &&
	    chmod(ret->address.sun_path, 0666) == 0 && listen(ret->listener, SOMAXCONN) == 0)
		return NULL;
	struct error *error =
		error_from_errno(EXIT_FAILED, errno, "cannot listen at %s", ret->address.sun_path);
	channel_close(ret);
	return error_with_remedy(error, "make that directory writable");
}

void channel_close(struct channel *channel)
{
	if (channel->listener < 0)
		return;
	unlink(channel->address.sun_path);
	close(channel->listener);
	channel->listener = -1;
}

// A hook is started through a shell, and knows the JVM by its pid in their own namespace.
static pid_t find_ancestor(pid_t pid, pid_t inner_pid)
{
	enum {
		MOST_SHELLS = 4
	};
	for (int i = 0; i < MOST_SHELLS; i++) {
		struct process process;
		pid = process_parent(pid);
		error_discard(process_open(pid, &process));
		process_close(&process);
		if (process.inner_pid == inner_pid)
			return pid;
	}
	return 0;
}

static bool read_call(struct call *call)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);
	struct pollfd ready = { .fd = call->connection, .events = POLLIN };
	struct agent_message *message = &call->message;
	if (getsockopt(call->connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
	    (peer.uid != geteuid() && !process_descends_from(peer.pid, getpid())) ||
	    poll(&ready, 1, MESSAGE_PATIENCE_MILLISECONDS) != 1 ||
	    read(call->connection, message, sizeof(*message)) != sizeof(*message))
		return false;
	message->text[sizeof(message->text) - 1] = 0;
	message->release[sizeof(message->release) - 1] = 0;
	message->archiving_flag[sizeof(message->archiving_flag) - 1] = 0;
	call->jvm =
		message->type == MESSAGE_HOOK ? find_ancestor(peer.pid, message->pid) : peer.pid;
	return call->jvm > 0 && message->kind < OOM_KIND_COUNT &&
	       (peer.uid == geteuid() || process_descends_from(call->jvm, getpid()));
}

bool channel_accept(const struct channel *channel, struct call *ret)
{
	while ((ret->connection = accept4(channel->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0) {
		if (read_call(ret))
			return true;
		close(ret->connection);
	}
	return false;
}
