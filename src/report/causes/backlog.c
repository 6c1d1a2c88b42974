// The executors with much memory in tasks that wait, and what their workers do meanwhile.
#include "report/causes/cause.h"

#include "base/text.h"

#define LEAST_TASKS 100
#define LEAST_SHARE 10 // one part in so many of the heap
#define MAX_WRAPPERS 4

struct backlog {
	const char *executor;
	uint64_t length, size;
	uint64_t cancelled;
	bool is_scheduled;
	struct class_view task; // of most that are not cancelled
	struct stack_view workers;
	struct holders_view holders;
};

struct backlogs {
	struct cause cause;
	size_t count;
	struct backlog all[LEAST_SHARE]; // the largest first
};

struct walk {
	struct inquiry *inquiry;
	struct bitmap seen;
	u32_vector pending;
	sized_nodes tasks;
	uint64_t size, cancelled;
};

// The JDK puts futures and adapters around what was submitted.
static uint32_t unwrap(const struct graph *graph, uint32_t task)
{
	static const char *const fields[] = { "callable", "task", "fn", "runnable" };
	for (unsigned depth = 0;
	     depth < MAX_WRAPPERS &&
	     text_starts_with(graph_class_name(graph, task), "java/util/concurrent/");
	     depth++) {
		uint32_t inner = 0;
		for (size_t i = 0; i < COUNT_OF(fields) && !inner; i++)
			inner = graph_field(graph, task, fields[i]);
		task = inner ? inner : task;
	}
	return task;
}

// A future forgets its work when it is done, and one in a queue has not run.
static bool is_cancelled(const struct graph *graph, uint32_t task)
{
	uint32_t slot;
	return text_starts_with(graph_class_name(graph, task), "java/util/concurrent/") &&
	       text_ends_with(graph_class_name(graph, task), "FutureTask") &&
	       graph_find_slot(graph, graph_class(graph, task), "callable", &slot) &&
	       !graph_slot(graph, task, slot);
}

static struct error *visit(struct walk *walk, uint32_t node)
{
	const struct graph *graph = walk->inquiry->graph;
	const struct tree *tree = walk->inquiry->tree;
	if (node && text_ends_with(graph_class_name(graph, node), "/ForkJoinPool$WorkQueue"))
		node = graph_field(graph, node, "array");
	if (!node)
		return NULL;
	bool is_new = bitmap_claim(&walk->seen, node);
	if (graph_class(graph, node)->role == ROLE_PART) {
		walk->size += is_new ? graph_size(graph, node) : 0;
		return is_new ? VECTOR_PUSH(&walk->pending, node) : NULL;
	}
	walk->size += is_new ? tree_retained_by(tree, node) : 0;
	if (is_cancelled(graph, node)) {
		walk->cancelled++;
		return NULL;
	}
	return VECTOR_PUSH(&walk->tasks, (struct sized_node){ unwrap(graph, node), 1 });
}

static struct error *list_tasks(struct walk *walk, uint32_t executor)
{
	static const char *const starts[] = { "head",  "first",	 "items",
					      "queue", "queues", "workQueues" };
	const struct graph *graph = walk->inquiry->graph;
	uint32_t queue = graph_field(graph, executor, "workQueue");
	walk->tasks.count = walk->size = walk->cancelled = 0;
	for (size_t i = 0; i < COUNT_OF(starts); i++) {
		uint32_t start = graph_field(graph, queue ? queue : executor, starts[i]);
		if (graph_class(graph, start)->role == ROLE_PART)
			TRY(visit(walk, start));
	}
	while (walk->pending.count) {
		uint32_t part = walk->pending.items[--walk->pending.count];
		for (uint32_t edge = graph_edges_begin(graph, part);
		     edge < graph_edges_end(graph, part); edge++)
			TRY(visit(walk, graph->edges.items[edge]));
	}
	return NULL;
}

static void find_workers(struct inquiry *inquiry, uint32_t executor, struct stack_view *ret)
{
	const struct graph *graph = inquiry->graph;
	u32_vector workers = inquiry_instances(inquiry, "/ThreadPoolExecutor$Worker"),
		   roots = { 0 };
	struct index_map threads = { 0 };
	VECTOR_FOR_EACH (worker, &workers)
		if (graph_field(graph, *worker, "this$0") == executor)
			viewer_check(
				inquiry->viewer,
				index_map_put(&threads, graph_field(graph, *worker, "thread"), 0));
	VECTOR_FOR_EACH (root, &graph->catalog.roots)
		if (root->kind == ROOT_THREAD &&
		    (index_map_has(&threads, root->node) ||
		     graph_field(graph, root->node, "pool") == executor))
			viewer_check(
				inquiry->viewer,
				VECTOR_PUSH(&roots, (uint32_t)(root - graph->catalog.roots.items)));
	inquiry_common_stack(inquiry, &roots, ret);
	index_map_deinit(&threads);
	VECTOR_FREE(&workers);
	VECTOR_FREE(&roots);
}

// Both lists stay in the order of size.
static void add_backlog(struct walk *walk, uint32_t executor, struct backlogs *found,
			uint32_t *executors)
{
	struct inquiry *inquiry = walk->inquiry;
	const struct graph *graph = inquiry->graph;
	size_t at = found->count++;
	for (; at > 0 && found->all[at - 1].size < walk->size; at--) {
		found->all[at] = found->all[at - 1];
		executors[at] = executors[at - 1];
	}
	executors[at] = executor;
	found->all[at] = (struct backlog){
		.executor = view_object(inquiry->viewer, executor).class,
		.length = walk->tasks.count + walk->cancelled,
		.size = walk->size,
		.cancelled = walk->cancelled,
		.is_scheduled = text_ends_with(
			graph_class_name(graph, graph_field(graph, executor, "workQueue")),
			"$DelayedWorkQueue"),
		.task = inquiry_main_class(inquiry, &walk->tasks)
	};
	found->cause.heap_size += walk->size;
}

static void find_large(struct walk *walk, struct backlogs *found, uint32_t *ret_executors)
{
	struct inquiry *inquiry = walk->inquiry;
	// Tomcat has a copy of the first in a package of its own.
	u32_vector executors = inquiry_instances(inquiry, "/ThreadPoolExecutor");
	viewer_check(
		inquiry->viewer,
		graph_instances(inquiry->graph, "java/util/concurrent/ForkJoinPool", &executors));
	VECTOR_FOR_EACH (executor, &executors)
		if (found->count < COUNT_OF(found->all) && inquiry->tree->places[*executor] &&
		    viewer_check(inquiry->viewer, list_tasks(walk, *executor)) &&
		    walk->tasks.count + walk->cancelled >= LEAST_TASKS &&
		    walk->size >= max_u64(inquiry->live_size / LEAST_SHARE, MIB))
			add_backlog(walk, *executor, found, ret_executors);
	VECTOR_FREE(&executors);
}

static bool examine(struct inquiry *inquiry, struct cause *cause)
{
	struct backlogs *found = (struct backlogs *)cause;
	struct allowance *allowance = inquiry->graph->allowance;
	struct walk walk = { .inquiry = inquiry,
			     .pending.allowance = allowance,
			     .tasks.allowance = allowance };
	uint32_t executors[COUNT_OF(found->all)] = { 0 };
	if (viewer_check(inquiry->viewer,
			 bitmap_init(&walk.seen, graph_node_count(inquiry->graph))))
		find_large(&walk, found, executors);
	for (size_t i = 0; i < found->count; i++) {
		sized_nodes members = { 0 };
		find_workers(inquiry, executors[i], &found->all[i].workers);
		viewer_check(inquiry->viewer,
			     VECTOR_PUSH(&members,
					 (struct sized_node){ executors[i], found->all[i].size }));
		inquiry_ask_holders(inquiry, &members, &found->all[i].holders);
	}
	bitmap_deinit(&walk.seen);
	VECTOR_FREE(&walk.pending);
	VECTOR_FREE(&walk.tasks);
	return found->count > 0;
}

static bool is_mostly_cancelled(const struct backlog *backlog)
{
	return backlog->cancelled > backlog->length / 2;
}

static struct phrase all_or_count(uint64_t count, uint64_t all)
{
	return count == all ? (struct phrase){ "all" } : phrase_count(count);
}

static void sum_up_one(struct document *document, const struct backlog *backlog)
{
	document_words(document, "%s tasks of %s in all wait in ",
		       phrase_count(backlog->length).text, phrase_size(backlog->size).text);
	if (backlog->holders.count && backlog->holders.shown->chain.owner) {
		document_words(document, "the queue of ");
		document_name(document, backlog->holders.shown->chain.owner);
	} else {
		document_words(document, "an executor's queue");
	}
	if (!is_mostly_cancelled(backlog)) {
		document_words(document, "; %s are ",
			       all_or_count(backlog->task.shallow.count, backlog->length).text);
		document_name(document, backlog->task.name);
	}
	if (backlog->cancelled)
		document_words(document, "; %s are cancelled",
			       all_or_count(backlog->cancelled, backlog->length).text);
	document_words(document, ".");
	if (is_mostly_cancelled(backlog))
		document_words(document, backlog->is_scheduled
						 ? " They stay until they are due, unless it has "
						   "setRemoveOnCancelPolicy(true)."
						 : " They stay until a worker gets to them, unless "
						   "purge() is called.");
}

static void sum_up(struct document *document, const struct cause *cause)
{
	const struct backlogs *found = (const struct backlogs *)cause;
	for (size_t i = 0; i < found->count; i++) {
		if (i)
			document_line(document, 0);
		sum_up_one(document, &found->all[i]);
	}
}

// Workers are rightly idle while tasks are not due.
static void write_one(struct document *document, const struct backlog *backlog, size_t detail)
{
	const struct stack_view *workers = &backlog->workers;
	document_line(document, 0);
	document_name(document, backlog->executor);
	document_words(document, " has %s worker%s", phrase_count(workers->threads).text,
		       plural(workers->threads));
	if (workers->threads && !(backlog->is_scheduled && is_mostly_cancelled(backlog))) {
		document_words(document, "; %s of them, such as thread ",
			       phrase_count(workers->sharing).text);
		document_name(document, workers->name);
		document_words(document, ", %s", workers->sharing == 1 ? "is" : "are");
		write_common_stack(document, 1, workers, detail);
	}
	if (!backlog->holders.count)
		return;
	document_line(document, 0);
	document_words(document, "root: ");
	write_chain(document, 1, &backlog->holders.shown->chain, detail);
}

static void write(struct document *document, const struct cause *cause, size_t detail)
{
	const struct backlogs *found = (const struct backlogs *)cause;
	for (size_t i = 0; i < found->count; i++)
		write_one(document, &found->all[i], i && detail != SIZE_MAX ? 1 : detail);
}

static void add_fields(struct json *json, const struct backlog *backlog)
{
	json_text(json, "executor", backlog->executor);
	json_unsigned(json, "count", backlog->length);
	json_unsigned(json, "size", backlog->size);
	json_unsigned(json, "cancelled", backlog->cancelled);
	json_text(json, "class", backlog->task.name);
	json_unsigned(json, "class_count", backlog->task.shallow.count);
	json_common_stack(json, &backlog->workers);
	json_holders(json, &backlog->holders);
}

static void add_json(struct json *json, const struct cause *cause)
{
	const struct backlogs *found = (const struct backlogs *)cause;
	add_fields(json, found->all);
	json_open(json, "others", '[');
	for (size_t i = 1; i < found->count; i++) {
		json_open(json, NULL, '{');
		add_fields(json, &found->all[i]);
		json_close(json, '}');
	}
	json_close(json, ']');
}

const struct cause_kind BACKLOG_CAUSE = {
	.key = "backlog",
	.title = "Executor's backlog",
	.size = sizeof(struct backlogs),
	.examine = examine,
	.sum_up = sum_up,
	.write = write,
	.add_json = add_json,
};
