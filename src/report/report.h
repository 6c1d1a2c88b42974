// What holds the memory of one heap dump.
#pragma once

#include "report/diagnosis.h"
#include "report/suspects.h"

#define WARNING_SIZE 128

struct report_options {
	unsigned workers;
	uint64_t memory_limit;
	const struct cancel *cancel; // may be NULL
	enum format format;	     // which decides how much is listed
	size_t top;		     // of each section; 0 for the format's default
};

struct cell_view {
	uint32_t depth, count;
	uint64_t retained;
	const char *class;
	const char *field, *thread; // may be NULL
};

struct report {
	struct names texts;
	const char *source;
	uint64_t time; // in milliseconds since 1970
	bool truncated, has_tail, exact_sizes;
	uint32_t heap_count, part_count; // the latter is for the caller to set
	bool abridged;			 // to fit a screen
	uint64_t file_size;
	struct amount all, by_strength[STRENGTH_COUNT], by_root[ROOT_KIND_COUNT];
	struct diagnosis diagnosis;
	suspect_views suspects;
	size_t suspect_limit; // of those that are shown to people
	size_t class_total;
	VECTOR(struct class_view) classes;
	struct threads_view threads;
	VECTOR(struct cell_view) cells;
};

// `file` is a regular one. A truncated dump gives a report if it holds any object. Causes call
// the file "it". `source` outlives the result. Call report_deinit in any case.
MUST_CHECK struct error *report_build(int file, const char *source,
				      const struct report_options *options, struct report *ret);
void report_deinit(struct report *report);

// What is odd about a file that gave a report all the same, in our own words. False past the last.
bool report_warning(const struct report *report, size_t number, char ret[static WARNING_SIZE]);

MUST_CHECK struct error *report_render(const struct report *report, enum format format,
				       struct buffer *to);
