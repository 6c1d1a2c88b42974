// The progress line, on a terminal only.
#pragma once

#include "dump/dump.h"

struct progress_line {
	bool enabled, shown;
	enum dump_stage stage;
	uint64_t next_time;
};

struct progress_line progress_start(bool quiet);
void progress_show(struct progress_line *line, const struct dump_progress *progress);
void progress_erase(struct progress_line *line);
