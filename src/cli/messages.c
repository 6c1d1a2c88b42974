#include "cli/messages.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/escape.h"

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
