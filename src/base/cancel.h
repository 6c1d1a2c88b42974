// How long work learns that it must stop: it polls a token many times a second.
#pragma once

#include <stddef.h>

#include "base/error.h"

struct cancel {
	struct error *(*poll)(void *context);
	void *context;
};

// A NULL token never stops the work.
MUST_CHECK static inline struct error *cancel_poll(const struct cancel *cancel)
{
	return cancel ? cancel->poll(cancel->context) : NULL;
}
