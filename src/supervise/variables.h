// Puts the options that make JVMs report to us into the environment.
#pragma once

#include "os/attach/agent_file.h"

struct variable_options {
	const struct agent_file *agent;
	const char *socket;
	unsigned kinds;
	bool for_openj9;
};

// `*ret_gap` says what is not watched for want of room, or is NULL.
MUST_CHECK struct error *variables_set(const struct variable_options *options,
				       struct error **ret_gap);
