// The dumps that the analyses read: files, or dumps that are taken for the purpose.
#pragma once

#include "analysis/claim.h"
#include "cli/options/options.h"
#include "hprof/source.h"
#include "view/heap_file.h"

struct heap_source {
	struct heap_input input;
	struct hprof_source opened;
	struct buffer name;
};

// What the analysis of a running JVM asks of its dump.
struct heap_needs {
	bool values;
	bool whole_graph; // so a heap that is too large for that is refused, and not dumped
};

// Takes the dump's name from the words, unless the options name a JVM. Without either it is "-".
MUST_CHECK struct error *heaps_choose(struct options *options);

// Without a `path`, it dumps the JVM or the core of the options. `verb` completes "cannot ...".
// Call heaps_close in any case.
MUST_CHECK struct error *heaps_open(const struct options *options, const char *path,
				    struct heap_needs needs, const char *verb,
				    const struct cancel *cancel, struct heap_source *ret);
void heaps_close(struct heap_source *source);

// How to load a heap now.
struct heap_options heaps_claim_memory(const struct options *options, const struct cancel *cancel,
				       bool is_beside_jvm);

void heaps_warn(const struct heap_file *file);

// Fails if it is truncated. `result` names what was made of it all the same.
MUST_CHECK struct error *heaps_check_whole(const struct heap_file *file, const char *result);
