// One function for each command.
#pragma once

#include "cli/options.h"

MUST_CHECK struct error *command_dump(const struct options *options);
MUST_CHECK struct error *command_report(const struct options *options);
MUST_CHECK struct error *command_leaks(const struct options *options);

// These have said all there is to say of a failure when they set `*exit_status`.
MUST_CHECK struct error *command_run(const struct options *options, int *exit_status);
MUST_CHECK struct error *command_check(const struct options *options, int *exit_status);
