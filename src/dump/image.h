// A still JVM, with its classes read.
#pragma once

#include "dump/choose/footprint.h"
#include "dump/tracked.h"
#include "hotspot/classes/classes.h"
#include "hotspot/stacks/moment.h"
#include "model/facts.h"
#include "native/native.h"

#define KEPT_WHOLE UINT32_MAX

struct image {
	const struct vm *vm;
	const struct heap *heap;
	const struct memory *memory;
	const struct moment *moment;
	const struct footprint *footprint;
	bool is_running; // so it changes, and what cannot be read is passed over
	struct moves moves;
	struct class_table classes;
	struct jvm_facts facts;
	struct native *native; // NULL in a census
	bool error_is_thrown;  // by Java code
	bool redacted;
	struct index_map kept_arrays;  // which redaction spares: a name's encoding, or KEPT_WHOLE
	const struct tracked *tracked; // may be NULL
	struct index_map trace_by_address; // of those objects
	struct reader reader;		   // for the calling thread only
};

// Call image_close even after a failure.
MUST_CHECK struct error *image_open(const struct vm *vm, const struct memory *memory,
				    const struct moment *moment, const struct footprint *footprint,
				    const struct cancel *cancel, struct image *ret);
void image_close(struct image *image);

// A reader for a worker that only resolves references. Call reader_finish in any case.
void image_open_resolver(const struct image *image, struct reader *ret);

// Hands over the reader's error.
MUST_CHECK struct error *image_check(struct image *image);

// Gives `error` back, unless the JVM's running explains it. It may be NULL.
MUST_CHECK struct error *image_excuse(const struct image *image, struct error *error);
