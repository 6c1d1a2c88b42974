// Parts of a graph as people read them: plain values and texts that outlive the graph.
#pragma once

#include "analysis/graph/collections.h"
#include "analysis/graph/texts.h"
#include "analysis/passes/chains.h"
#include "analysis/passes/totals.h"

#define MAX_VIEWED_STEPS (2 * MAX_CHAIN_STEPS) // with a gap before each

struct frame_view {
	const char *class, *method, *file;
	int32_t line;
};

enum via {
	VIA_FIELD,
	VIA_STATIC,
	VIA_ELEMENT,
	VIA_INTERNAL, // such as from an object to its class
	VIA_OMITTED,  // stands for `repeats` steps
};

struct object_view {
	const char *class;
	uint64_t id;
	bool is_collection, is_cache;
	uint64_t elements;
};

struct class_view {
	const char *name;
	uint64_t id;
	struct amount shallow;
	uint64_t retained, not_strong;
	enum strength weakness;
};

struct step_view {
	enum via via;
	uint32_t repeats, period; // so many times, so many references
	const char *name;
	struct object_view object;
	bool is_in_collection, goes_on_inside; // its referrer is one or a part; so is its object
	bool is_of_application;		       // its referrer is
};

struct chain_view {
	enum root_kind kind;
	struct object_view root;
	const char *thread;	 // NULL unless the root belongs to one
	struct frame_view frame; // its method is NULL unless the root is in one
	const char *owner;	 // the last static or application field, as "Class.field"; or NULL
	const char *application_field; // the last that is the application's own; or NULL
	uint32_t length, omitted, step_count;
	struct step_view steps[MAX_VIEWED_STEPS];
};

// Start with viewer_of. It keeps its first error. Threads' names are filled in last, by
// viewer_finish, so what takes them must stay where it is until then.
struct viewer {
	const struct graph *graph;
	struct names *texts;
	bool is_redacted;	// for those who show values
	bool hides_values;	// even the few that redaction keeps
	bool shows_whole_names; // of threads and groups, as when values are asked for
	text_requests requests;
	struct value_reader values;
	struct index_map
		sizes; // of the collections that were looked at, plus 2; 1 for other objects
	struct error *error;
};

struct viewer viewer_of(const struct graph *graph, struct names *texts);
MUST_CHECK struct error *viewer_finish(struct viewer *viewer);

// Takes `error`, which may be NULL. True while the viewer has none.
bool viewer_check(struct viewer *viewer, struct error *error);

// Zeroed, or NULL after a failure.
void *viewer_allocate(struct viewer *viewer, size_t count, size_t item_size);

// A copy of `text`, which is in UTF-8.
const char *view_text(struct viewer *viewer, const char *text);

// These take numbers in the catalog's names.
const char *view_name(struct viewer *viewer, uint32_t name);
const char *view_class(struct viewer *viewer, uint32_t name);

struct object_view view_object(struct viewer *viewer, uint32_t node);
struct class_view view_total(struct viewer *viewer, const struct class_total *total);
struct frame_view view_frame(struct viewer *viewer, uint32_t frame);

// Of a thread or a thread group: what may stay of it, unless the viewer shows whole names.
void view_name_field(struct viewer *viewer, uint32_t node, const char **to);

// The same at once, for one who needs it before the viewer is finished.
const char *view_name_now(struct viewer *viewer, uint32_t node);

// With its number of elements, if it is a collection.
struct object_view view_sized_object(struct viewer *viewer, uint32_t node);

// The last static or field outside the JDK, as "Class.field"; with `of_collection`, the last that
// has a collection or an array. NULL if there is none.
const char *view_owner(struct viewer *viewer, const struct chain *chain, bool of_collection);

// The step of that field, or NULL.
const struct chain_step *view_owner_step(const struct graph *graph, const struct chain *chain,
					 bool of_collection);

// The field or element that leads from `referrer`, as in a chain.
const char *view_slot(struct viewer *viewer, uint32_t referrer, uint32_t slot);

// The same, but a field as "Class.field".
const char *view_qualified_slot(struct viewer *viewer, uint32_t referrer, uint32_t slot);

// Fills in what a chain says of its root.
void view_root(struct viewer *viewer, const struct heap_root *root, struct chain_view *ret);

// `chain` has a root.
void view_chain(struct viewer *viewer, const struct chain *chain, struct chain_view *ret);
