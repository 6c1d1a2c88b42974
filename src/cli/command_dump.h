// heapdump -p PID
#pragma once

#include "cli/options.h"

MUST_CHECK struct error *command_dump(const struct options *options);
