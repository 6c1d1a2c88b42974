#include "cli/messages.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/escape.h"
#include "base/log.h"

static uint64_t log_started;

static PRINTF_LIKE(2, 0) void print_line(FILE *stream, const char *format, va_list arguments)
{
	char *text;
	if (vasprintf(&text, format, arguments) < 0)
		text = NULL;
	struct buffer line = { 0 };
	escape_for_terminal(&line, text ? text : "");
	// One write, so that the lines of dumps that run side by side do not mix.
	fprintf(stream, "%s\n",
		text && !line.failed ? buffer_text(&line) : "heapdump: out of memory");
	buffer_deinit(&line);
	free(text);
}

void message_line(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	print_line(stderr, format, arguments);
	va_end(arguments);
}

void output_line(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	print_line(stdout, format, arguments);
	va_end(arguments);
}

void message_error(const struct error *error)
{
	message_line("heapdump: %s", error->cause);
	if (error->remedy)
		message_line("  remedy: %s", error->remedy);
}

void message_warning(const struct error *error)
{
	message_line("heapdump: warning: %s", error->cause);
	if (error->remedy)
		message_line("  remedy: %s", error->remedy);
}

struct error *output_flush(void)
{
	errno = EIO; // for a write that failed earlier, and whose bytes libc has dropped
	if (fflush(stdout) == 0 && !ferror(stdout))
		return NULL;
	return error_with_remedy(
		error_from_errno(EXIT_OUTPUT, errno, "cannot write standard output"),
		"send it elsewhere");
}

// After Ctrl-S, or into a full pipe, a write would block, perhaps while the JVM is frozen.
bool messages_can_go_out(void)
{
	struct pollfd stream = { .fd = STDERR_FILENO, .events = POLLOUT };
	return poll(&stream, 1, 0) == 1 && stream.revents == POLLOUT;
}

static void print_note(const char *note)
{
	if (messages_can_go_out())
		message_line("heapdump[%d] %8.3f s  %s", getpid(),
			     (double)(clock_now() - log_started) / SECOND, note);
}

void messages_start_log(void)
{
	log_started = clock_now();
	log_set_sink(print_note);
}
