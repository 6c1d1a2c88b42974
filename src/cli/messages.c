#include "cli/messages.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/escape.h"
#include "base/numbers.h"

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

struct phrase phrase_count(uint64_t count)
{
	char digits[24];
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);
	struct phrase phrase = { 0 };
	for (int from = 0, to = 0; from < length; from++) {
		if (from && (length - from) % 3 == 0)
			phrase.text[to++] = ',';
		phrase.text[to++] = digits[from];
	}
	return phrase;
}

struct phrase phrase_size(uint64_t bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB" };
	double value = (double)bytes;
	size_t unit = 0;
	for (; value >= 1024 && unit + 1 < COUNT_OF(units); unit++)
		value /= 1024;
	struct phrase phrase;
	snprintf(phrase.text, sizeof(phrase.text), "%.*f %s", unit ? 1 : 0, value, units[unit]);
	return phrase;
}

struct phrase phrase_duration(uint64_t nanoseconds)
{
	bool brief = nanoseconds < SECOND;
	struct phrase phrase;
	snprintf(phrase.text, sizeof(phrase.text), "%.1f %s",
		 (double)nanoseconds / (double)(brief ? MILLISECOND : SECOND), brief ? "ms" : "s");
	return phrase;
}
