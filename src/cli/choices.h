// What the options mean together: defaults, and the combinations that are refused.
#pragma once

#include "cli/options.h"

#define DEFAULT_PATH "heapdump-%p-%t.hprof"

MUST_CHECK struct error *choices_settle(struct options *options);
