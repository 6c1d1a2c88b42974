// Where reports go, for all commands that print one.
#pragma once

#include "cli/options/options.h"
#include "output/output.h"

struct reporting {
	const struct options *options;
	const char *result; // what a signal would lose
	uint64_t started;
	struct cancel cancel; // for signals and --timeout
	bool to_file;
	bool is_beside_jvm; // which may be growing
	struct output output;
};

// Without a `path`, they go to standard output; or to standard error if that carries other data.
MUST_CHECK struct error *reporting_open(const struct options *options, const char *path,
					struct reporting *ret);
void reporting_close(struct reporting *reporting);

// Writes a part of what was rendered.
MUST_CHECK struct error *reporting_write(struct reporting *reporting, const struct buffer *text);

// Writes the last part, and gives a file its name.
MUST_CHECK struct error *reporting_emit(struct reporting *reporting, const struct buffer *text);

// Without a `path`, on the JVM of the options. Where it can tell only a part, it writes that and
// then fails.
MUST_CHECK struct error *reporting_write_path(struct reporting *reporting, const char *path);

// For --report. The exit status tells of the dump, so a failure here is only printed. `spool` has
// a copy of a dump that went to a pipe, or is 0.
void reporting_follow_dump(const struct options *options, const struct dump_summary *summary,
			   int spool);

// The same while the JVM runs on. False if it fails, of which it says nothing.
bool reporting_try_beside_jvm(const struct options *options, const struct dump_summary *summary);
