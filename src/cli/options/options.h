// What the command line asks for.
#pragma once

#include "agent/sampling.h"
#include "dump/dump.h"
#include "hprof/facts.h"
#include "view/document.h"
#include "watch/probe.h"

struct report_choice {
	bool wanted; // by --report
	bool to_step_summary, with_waste, with_values;
	const char *format_name; // may be NULL
	enum format format;
	size_t top;
	const char *input, *path; // may be NULL
};

// The new dump is the report's input.
struct diff_choice {
	const char *old;
	bool has_limit;
	uint64_t limit; // on the growth
};

struct leaks_choice {
	uint64_t duration;
	struct sampling_settings settings;
	size_t glob_count, globs_size;
	const char *dump_path; // may be NULL
};

struct index_choice {
	bool is_off, clears;
	uint64_t limit; // 0 for a command that uses none
};

struct options {
	const struct command *command;
	char **words;		  // that are no options
	const char *jvm;	  // as it was typed: a pid, a main class or a jar; or NULL
	struct dump_options dump; // its path is still a pattern
	bool quiet, verbose, wants_help, wants_version;
	const char *json;
	unsigned kinds;
	uint64_t max_dumps;
	struct thresholds thresholds;
	bool kills, is_raw;
	struct report_choice report;
	struct diff_choice diff;
	struct leaks_choice leaks;
	struct index_choice index;
	struct {
		char dump[PATH_MAX], report[PATH_MAX], json[PATH_MAX];
	} names; // for the paths above that we have completed
};

// Whether a dump or its JSON summary goes to standard output.
bool options_occupy_stdout(const struct options *options);
