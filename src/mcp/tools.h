// What the server can be asked to do. Each tool gives a text.
#pragma once

#include <sys/stat.h>

#include "hprof/source.h"
#include "inspect/inspection.h"
#include "mcp/options.h"
#include "mcp/shelf.h"

#define MOST_PARAMETERS 2
#define MOST_TOP 200

struct workshop {
	const struct server_options *options;
	struct shelf shelf;
	// The heap that was last asked about stays open.
	bool is_open;
	char path[PATH_MAX];
	struct stat status;
	struct hprof_source source;
	struct inspection inspection;
};

struct tool_call {
	const char *texts[MOST_PARAMETERS];
	size_t top; // 0 for the default
};

struct tool {
	const char *name, *description;
	struct parameter {
		const char *name, *description; // NULL after the last
	} parameters[MOST_PARAMETERS];		// which are texts, and required
	bool takes_top;
	// What it has written before a failure is shown with that.
	struct error *(*run)(struct workshop *workshop, const struct tool_call *call,
			     struct buffer *to);
};

// They end with one that has no name.
extern const struct tool TOOLS[];

void workshop_close_heap(struct workshop *workshop);
