// What the commands say and decide of saved indexes.
#pragma once

#include "analysis/index/saved_index.h"
#include "cli/options/options.h"

#define INDEX_LIMIT_VARIABLE "HEAPDUMP_INDEX_LIMIT"

// For the settle of a command that may use one.
MUST_CHECK struct error *indexes_choose(struct options *options);

struct index_options indexes_options(const struct options *options);

// Tells of one that is new.
void indexes_announce(const struct options *options, const struct kept_index *kept);
