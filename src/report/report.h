// What holds the memory of one heap dump.
#pragma once

#include "analysis/open_heap.h"
#include "report/diagnosis.h"
#include "report/suspects.h"
#include "report/variety.h"
#include "report/waste.h"
#include "view/heap_file.h"

struct report_options {
	struct heap_options loading;
	enum format format; // which decides how much is listed
	size_t top;	    // of each section; 0 for the format's default
	bool with_waste, with_values;
	bool needs_all; // so it fails where it could give only the classes
};

struct cell_view {
	uint32_t depth, count;
	uint64_t retained;
	const char *class;
	const char *field, *thread; // may be NULL
};

struct report {
	struct names texts;
	struct heap_file file;
	bool abridged;		    // to fit a screen
	bool has_whole_names;	    // of threads and groups
	struct error *only_classes; // why it has only its totals and classes; or NULL
	struct amount all, by_strength[STRENGTH_COUNT], by_root[ROOT_KIND_COUNT];
	struct diagnosis diagnosis;
	suspect_views suspects;
	struct variety variety; // of the largest suspect, if values were asked for
	size_t suspect_limit;	// of those that are shown to people
	size_t class_total;
	VECTOR(struct class_view) classes;
	struct threads_view threads;
	VECTOR(struct cell_view) cells;
	struct waste_view waste;
};

// A truncated dump gives a report if it holds any object. Causes call the file "it". Call
// report_deinit in any case.
MUST_CHECK struct error *report_build(const struct heap_input *input,
				      const struct report_options *options, struct report *ret);
void report_deinit(struct report *report);

MUST_CHECK struct error *report_render(const struct report *report, enum format format,
				       struct buffer *to);
