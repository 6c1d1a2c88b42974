// How long work learns that it must stop: it polls a token many times a second.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct cancel {
	struct error *(*poll)(void *context);
	void *context;
	// For a thread that watches workers:
	uint64_t interval; // between polls; 0 for the usual
	bool is_urgent;	   // so the workers get a lower priority
};

// A NULL token never stops the work.
MUST_CHECK static inline struct error *cancel_poll(const struct cancel *cancel)
{
	return cancel ? cancel->poll(cancel->context) : NULL;
}
