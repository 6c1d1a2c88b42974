#include "base/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#define MAX_NOTE_SIZE 768

static void (*log_sink)(const char *note);

void log_set_sink(void (*sink)(const char *note))
{
	log_sink = sink;
}

void log_note(const char *format, ...)
{
	if (!log_sink)
		return;
	int errnum = errno;
	char note[MAX_NOTE_SIZE];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(note, sizeof(note), format, arguments);
	va_end(arguments);
	log_sink(note);
	errno = errnum;
}
