// What holds the memory of one heap dump.
#pragma once

#include "analysis/passes/suspects.h"
#include "report/document.h"
#include "report/threads.h"

struct report_options {
	unsigned workers;
	uint64_t memory_limit;
	const struct cancel *cancel; // may be NULL
	enum format format;	     // which decides how much is listed
	size_t top;		     // of each section; 0 for the format's default
};

struct class_view {
	const char *name;
	uint64_t id;
	struct amount shallow;
	uint64_t retained;
};

struct suspect_view {
	struct object_view object;
	uint32_t count;
	struct amount retained;
	struct class_view contents[SUSPECT_CONTENTS]; // counts may be 0
	struct chain_view chain;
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
	bool truncated, exact_sizes;
	bool abridged; // to fit a screen
	uint64_t file_size;
	struct amount all, by_strength[STRENGTH_COUNT], by_root[ROOT_KIND_COUNT];
	VECTOR(struct suspect_view) suspects;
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

MUST_CHECK struct error *report_render(const struct report *report, enum format format,
				       struct buffer *to);
