#include "hold/hold.h"

bool hold_memory_is_gone(const struct memory *memory)
{
	uint8_t byte;
	return !memory->read || memory->read(memory, 0, &byte, 1) < 0;
}

bool hold_may_blame_death(const struct error *error)
{
	return error && (error->status == EXIT_FAILED || error->status == EXIT_NO_JVM);
}

struct error *hold_refuse(const struct hold_needs *needs, struct error *obstacle)
{
	if (!obstacle || !needs->named)
		return obstacle;
	return error_with_remedy(
		error_with_context(obstacle, "cannot use --method %s", needs->named),
		"leave --method out, or use --method freeze");
}

struct error *hold_fail_alone(struct hold *hold, struct error *obstacle)
{
	hold->method_failed = obstacle;
	return hold_refuse(&hold->needs, obstacle);
}
