// A way in which a JVM runs out of memory that retained sizes alone do not show. Each kind is one
// file, which finds it and puts it into words. diagnosis.c lists them.
#pragma once

#include "analysis/passes/totals.h"
#include "base/phrase.h"
#include "view/holders.h"

#define SHOWN_HOLDERS 3
#define SHOWN_FRAMES 128

struct holders_view {
	size_t count, total;
	struct holder_view shown[SHOWN_HOLDERS];
};

// The stack that most of some threads have.
struct stack_view {
	size_t threads, sharing;
	const char *name; // of one that has it
	size_t depth, count;
	struct frame_view frames[SHOWN_FRAMES];
};

// What is known of the error, from the dump's notes or from a stack.
struct failure {
	bool happened, kind_is_known, kind_is_inferred;
	enum oom_kind kind;
};

struct holder_request {
	sized_nodes members;
	struct holders_view *to;
};

struct inquiry {
	struct viewer *viewer;
	const struct graph *graph;
	const struct tree *tree;
	struct strengths *strengths;
	struct jvm_facts *facts; // to which a cause may add what the heap shows
	const struct account *account;
	struct failure failure;
	bool is_heap_bystander;		 // since far more is outside it
	bool is_direct_memory_explained; // by something other than buffers
	uint64_t live_size;		 // all but the unreachable
	VECTOR(struct holder_request) requests;
};

// The first member of each kind's own structure, which owns no memory.
struct cause {
	const struct cause_kind *kind;
	bool explains; // the error that is known or the memory that is used, if not by the heap
	bool is_minor; // so it has its section, and no sentence in the diagnosis
	uint64_t heap_size;   // that it accounts for
	uint64_t wasted_size; // of that, in no object
};

struct cause_kind {
	const char *key, *title;
	size_t size;
	// False if there is nothing worth saying; then it has asked for no holder and no name.
	bool (*examine)(struct inquiry *inquiry, struct cause *cause);
	// May be NULL. The rest of `examine`, once the tree is freed and the holders are known.
	bool (*conclude)(struct inquiry *inquiry, struct cause *cause);
	void (*sum_up)(struct document *document, const struct cause *cause); // in a line or two
	// `detail` is the most lines for a chain or a stack.
	void (*write)(struct document *document, const struct cause *cause, size_t detail);
	void (*add_json)(struct json *json, const struct cause *cause);
};

extern const struct cause_kind NATIVE_CAUSE, LOADERS_CAUSE, BUFFERS_CAUSE, THREADS_CAUSE,
	FINALIZERS_CAUSE, SOFT_REFERENCES_CAUSE, BACKLOG_CAUSE, HUMONGOUS_CAUSE,
	THREAD_LOCALS_CAUSE, VIRTUAL_THREADS_CAUSE, WEAK_MAP_CAUSE, SHARING_CAUSE;

static inline bool failure_is(const struct failure *failure, enum oom_kind kind)
{
	return failure->kind_is_known && failure->kind == kind;
}

// A failure goes to the viewer, and leaves the list short. The caller frees it.
u32_vector inquiry_instances(struct inquiry *inquiry, const char *name_end);

// Takes `members`. `to` is filled in once the dominator tree has been freed.
void inquiry_ask_holders(struct inquiry *inquiry, sized_nodes *members, struct holders_view *to);

// `threads` are indexes of roots.
void inquiry_common_stack(struct inquiry *inquiry, const u32_vector *threads,
			  struct stack_view *ret);

// The class with the greatest sum of sizes among `nodes`, which are not empty.
struct class_view inquiry_main_class(struct inquiry *inquiry, const sized_nodes *nodes);

// Each as "SIZE in COUNT `noun`s", with its chain. Those far smaller than the first are left out.
void write_holders(struct document *document, const struct holders_view *holders, const char *noun,
		   size_t detail);
size_t holders_worth_showing(const struct holders_view *holders, size_t detail);
void write_common_stack(struct document *document, unsigned indent, const struct stack_view *stack,
			size_t detail);

void json_holders(struct json *json, const struct holders_view *holders);
void json_common_stack(struct json *json, const struct stack_view *stack);
