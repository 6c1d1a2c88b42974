// How long work learns that it must stop: it polls its watch many times a second.
#pragma once

#include <stddef.h>

#include "base/error.h"

struct watch {
	struct error *(*poll)(void *context);
	void *context;
};

// A NULL watch never stops the work.
MUST_CHECK static inline struct error *watch_poll(const struct watch *watch)
{
	return watch ? watch->poll(watch->context) : NULL;
}
