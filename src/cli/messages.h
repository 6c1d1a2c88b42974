// What we say to people.
#pragma once

#include "base/error.h"
#include "base/phrase.h"

// One line, on standard error or standard output. Control characters are escaped, since names
// come from files and from the target.
void message_line(const char *format, ...) PRINTF_LIKE(1, 2);
void output_line(const char *format, ...) PRINTF_LIKE(1, 2);
void message_error(const struct error *error);
void message_warning(const struct error *error);

// Fails if anything that was printed to standard output has been lost.
MUST_CHECK struct error *output_flush(void);

// Whether a line could be written to standard error without waiting.
bool messages_can_go_out(void);

// For --verbose. A note that would have to wait is dropped.
void messages_start_log(void);
