// Keys: threads, groups, stacks and methods count from 1 in the sampling's order; a class has its
// name's; a loader, an object, the reference to it and a root have the object's node.
#include "leaks/recording.h"

#include "leaks/jfr.h"
#include "model/roots.h"

#define NO_INT ((uint32_t)INT32_MIN) // which readers show as N/A
#define NO_LONG ((uint64_t)INT64_MIN)
#define MODIFIER_STATIC 8
#define UNLOADED UINT32_MAX // the loader of the classes that the snapshot no longer has

enum {
	FRAME_JAVA = 1,
	FRAME_NATIVE
};

struct root_text {
	uint32_t node;
	enum root_kind kind;
	const char *thread;
};

struct recording {
	const struct sampling *sampling;
	const struct graph *graph;
	struct viewer viewer;
	struct jfr jfr;
	struct names symbols;
	struct index_map classes, objects, roots_seen;
	struct index_map loader_by_class; // keyed by the hash of its name
	struct root_text *roots;
	size_t root_count;
};

static void put_numbers(struct buffer *to, const uint64_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		jfr_put_number(to, numbers[i]);
}

#define PUT_NUMBERS(to, ...) \
	put_numbers(to, (const uint64_t[]){ __VA_ARGS__ }, \
		    sizeof((const uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t))

// True the first time.
static bool claim(struct recording *recording, struct index_map *map, uint64_t key)
{
	return !index_map_has(map, key) &&
	       viewer_check(&recording->viewer, index_map_put(map, key, 0));
}

// `text` is in the VM's encoding.
static uint32_t symbol_of(struct recording *recording, const char *text)
{
	struct names *symbols = &recording->symbols;
	uint32_t key, known = (uint32_t)symbols->all.count;
	viewer_check(&recording->viewer, names_intern_java(symbols, text, strlen(text), &key));
	if (key > known)
		jfr_put_string(jfr_constant(&recording->jfr, JFR_SYMBOL, key),
			       names_text(symbols, key));
	return key;
}

static uint64_t hash_of(const char *name)
{
	return hash_bytes((const uint8_t *)name, strlen(name));
}

static uint32_t class_of(struct recording *recording, const char *name)
{
	uint32_t key = symbol_of(recording, name);
	uint32_t loader = UNLOADED;
	index_map_get(&recording->loader_by_class, hash_of(name), &loader);
	if (claim(recording, &recording->classes, key))
		PUT_NUMBERS(jfr_constant(&recording->jfr, JFR_CLASS, key), loader, key, 0, 0,
			    strstr(name, "+0x") != NULL);
	return key;
}

// Readers tell the application's frames from the JDK's by their loaders.
static void put_loaders(struct recording *recording)
{
	const struct graph *graph = recording->graph;
	struct index_map written = { 0 };
	u32_vector loaders = { 0 };
	for (uint32_t node = graph->first_class_node; node < graph->first_stack_node; node++) {
		uint32_t loader = graph_slot(graph, node, LINK_LOADER);

		const char *name = catalog_text(&graph->catalog, graph_mirrored(graph, node)->name);
		viewer_check(&recording->viewer,
			     index_map_put(&recording->loader_by_class, hash_of(name), loader));
		if (!loader || !claim(recording, &written, loader))
			continue;
		viewer_check(&recording->viewer, VECTOR_PUSH(&loaders, loader));
	}
	VECTOR_FOR_EACH (loader, &loaders) {
		uint32_t class =
			class_of(recording,
				 catalog_text(&graph->catalog, graph_class(graph, *loader)->name));
		PUT_NUMBERS(jfr_constant(&recording->jfr, JFR_CLASS_LOADER, *loader), class, 0);
	}
	uint32_t class = class_of(recording, "java/lang/ClassLoader"),
		 name = symbol_of(recording, "(unloaded)");
	PUT_NUMBERS(jfr_constant(&recording->jfr, JFR_CLASS_LOADER, UNLOADED), class, name);
	VECTOR_FREE(&loaders);
	index_map_deinit(&written);
}

static void put_threads(struct recording *recording)
{
	const struct sampling *sampling = recording->sampling;
	for (size_t i = 0; i < sampling->groups.count; i++) {
		struct buffer *to = jfr_constant(&recording->jfr, JFR_THREAD_GROUP, i + 1);
		jfr_put_number(to, sampling->groups.items[i].parent);
		jfr_put_string(to, sampling->groups.items[i].name);
	}
	for (size_t i = 0; i < sampling->threads.count; i++) {
		const struct sampled_thread *thread = &sampling->threads.items[i];
		struct buffer *to = jfr_constant(&recording->jfr, JFR_THREAD, i + 1);
		jfr_put_string(to, thread->name);
		jfr_put_number(to, thread->system_id);
		jfr_put_string(to, thread->name);
		PUT_NUMBERS(to, thread->id, thread->group);
	}
}

static void put_stacks(struct recording *recording)
{
	const struct sampling *sampling = recording->sampling;
	// JVM TI does not tell whether a frame is compiled.
	jfr_put_string(jfr_constant(&recording->jfr, JFR_FRAME_TYPE, FRAME_JAVA), "Java");
	jfr_put_string(jfr_constant(&recording->jfr, JFR_FRAME_TYPE, FRAME_NATIVE), "Native");
	for (size_t i = 0; i < sampling->frames.count; i++) {
		const struct tracked_frame *frame = &sampling->tracked.frames.items[i];
		// Readers take the descriptor apart, so one that was cut must not reach them.
		uint64_t class = class_of(recording, frame->class),
			 name = symbol_of(recording, frame->method),
			 descriptor = symbol_of(recording, strchr(frame->descriptor, ')')
								   ? frame->descriptor
								   : "()V");
		PUT_NUMBERS(jfr_constant(&recording->jfr, JFR_METHOD, i + 1), class, name,
			    descriptor, (uint32_t)sampling->frames.items[i].modifiers, false);
	}
	for (uint32_t stack = 0; stack < sampling->tracked.stacks.count; stack++) {
		const uint32_t *frames;
		size_t count = sampling_stack(sampling, stack, &frames);
		struct buffer *to = jfr_constant(&recording->jfr, JFR_STACK_TRACE, stack + 1);
		PUT_NUMBERS(to, sampling->stack_is_cut.items[stack], count);
		for (size_t i = 0; i < count; i++) {
			const struct sampled_frame *frame = &sampling->frames.items[frames[i]];
			PUT_NUMBERS(to, frames[i] + 1,
				    frame->view.line > 0 ? (uint32_t)frame->view.line : UINT32_MAX,
				    (uint32_t)frame->bytecode,
				    frame->view.line == LINE_NATIVE ? FRAME_NATIVE : FRAME_JAVA);
		}
	}
}

static void put_described(struct buffer *to, const char *prefix, const char *name)
{
	struct buffer text = { 0 };
	if (name)
		buffer_printf(&text, "%s%s", prefix, name);
	to->failed |= text.failed;
	jfr_put_string(to, name ? buffer_text(&text) : NULL);
	buffer_deinit(&text);
}

// False if it has been written already, and with it all the way to its root.
static bool put_object(struct recording *recording, uint32_t node, bool has_referrer)
{
	if (!claim(recording, &recording->objects, node))
		return false;
	const struct graph *graph = recording->graph;
	const struct heap_class *mirrored = graph_mirrored(graph, node);
	uint32_t class =
		class_of(recording, catalog_text(&graph->catalog, graph_class(graph, node)->name));
	struct buffer *to = jfr_constant(&recording->jfr, JFR_OLD_OBJECT, node);
	PUT_NUMBERS(to, graph_id(graph, node), class);
	put_described(to, "Class Name: ",
		      mirrored ? view_class(&recording->viewer, mirrored->name) : NULL);
	jfr_put_number(to, has_referrer ? node : 0);
	return true;
}

// `skipped` steps were left out between `node` and the sample.
static void put_reference(struct recording *recording, uint32_t node, const struct chain_step *step,
			  uint32_t skipped)
{
	const struct graph *graph = recording->graph;
	bool is_element = step->slot != CLASS_SLOT &&
			  graph_class(graph, step->referrer)->kind == CLASS_OF_ARRAYS;
	if (is_element) {
		PUT_NUMBERS(jfr_constant(&recording->jfr, JFR_ARRAY, node),
			    graph_edges_end(graph, step->referrer) -
				    graph_first_edge(graph, step->referrer),
			    step->slot);
	} else {
		struct buffer *to = jfr_constant(&recording->jfr, JFR_FIELD, node);
		jfr_put_string(to,
			       step->slot == CLASS_SLOT
				       ? "<class>"
				       : view_name(&recording->viewer,
						   slot_field(graph, step->referrer, step->slot)));
		jfr_put_number(to, graph_mirrored(graph, step->referrer) ? MODIFIER_STATIC : 0);
	}
	PUT_NUMBERS(jfr_constant(&recording->jfr, JFR_REFERENCE, node), is_element ? node : 0,
		    is_element ? 0 : node, step->referrer, skipped);
}

// Of a fold, the last round is written, and the others count as skipped.
static void put_chain(struct recording *recording, uint32_t node, const struct chain *chain)
{
	uint32_t skipped = 0;
	for (uint32_t at = chain->step_count; at-- > 0;) {
		const struct chain_step *step = &chain->steps[at];
		if (!put_object(recording, node, true))
			return;
		put_reference(recording, node, step, skipped);
		node = step->referrer;
		skipped = step->period * (step->repeats - 1) + step->omitted;
	}
	if (skipped && put_object(recording, node, true))
		PUT_NUMBERS(jfr_constant(&recording->jfr, JFR_REFERENCE, node), 0, 0,
			    chain->root->node, skipped - 1);
	put_object(recording, chain->root->node, false);
}

static void note_root(struct recording *recording, const struct heap_root *root)
{
	if (!claim(recording, &recording->roots_seen, root->node))
		return;
	struct root_text *text = &recording->roots[recording->root_count++];
	*text = (struct root_text){ .node = root->node, .kind = root->kind };
	const struct heap_root *thread = graph_thread(recording->graph, root->thread);
	if (thread)
		view_name_field(&recording->viewer, thread->node, &text->thread);
}

static void put_roots(struct recording *recording)
{
	// As the JDK calls them.
	static const char *const words[ROOT_KIND_COUNT][2] = {
		[ROOT_APPLICATION_CLASS] = { "Class Loader Data", "<unknown>" },
		[ROOT_STICKY_CLASS] = { "Class Loader Data", "<unknown>" },
		[ROOT_THREAD] = { "Threads", "Global Object Handle" },
		[ROOT_JAVA_FRAME] = { "Threads", "Stack Variable" },
		[ROOT_JNI_LOCAL] = { "Threads", "Local JNI Handle" },
		[ROOT_NATIVE_STACK] = { "Threads", "Stack Variable" },
		[ROOT_THREAD_BLOCK] = { "Threads", "Handle Area" },
		[ROOT_JNI_GLOBAL] = { "Global JNI Handles", "Global JNI Handle" },
		[ROOT_MONITOR] = { "Object Monitor", "<unknown>" },
		[ROOT_VM_INTERNAL] = { "VM Global", "Global Object Handle" },
		[ROOT_MISSING] = { "<unknown>", "<unknown>" },
	};
	for (enum root_kind kind = 0; kind < ROOT_KIND_COUNT; kind++) {
		jfr_put_string(jfr_constant(&recording->jfr, JFR_ROOT_SYSTEM, kind + 1),
			       words[kind][0]);
		jfr_put_string(jfr_constant(&recording->jfr, JFR_ROOT_TYPE, kind + 1),
			       words[kind][1]);
	}
	for (const struct root_text *root = recording->roots;
	     root < recording->roots + recording->root_count; root++) {
		struct buffer *to = jfr_constant(&recording->jfr, JFR_ROOT, root->node);
		put_described(to, "Thread Name: ", root->thread);
		PUT_NUMBERS(to, root->kind + 1, root->kind + 1);
	}
}

static void put_survivor(struct recording *recording, const struct survivor *survivor)
{
	const struct sampling *sampling = recording->sampling;
	const struct sample *sample = &sampling->samples.items[survivor->sample];
	put_chain(recording, survivor->node, survivor->chain);
	note_root(recording, survivor->chain->root);
	struct buffer fields = { 0 };
	PUT_NUMBERS(&fields, sampling->duration, 0, sample->thread + 1, survivor->stack + 1,
		    sample->time, sample->size, subtract_or_zero(sampling->duration, sample->time),
		    NO_LONG, survivor->node, sample->length < 0 ? NO_INT : (uint32_t)sample->length,
		    survivor->chain->root->node, estimate_rounded(survivor->weight));
	jfr_put_event(&recording->jfr.events, JFR_OLD_OBJECT_SAMPLE, &fields);
}

struct error *recording_write(struct leaks *leaks, size_t top, struct buffer *to)
{
	struct recording recording = { .sampling = &leaks->sampling,
				       .graph = &leaks->heap.graph,
				       .viewer = viewer_of(&leaks->heap.graph, &leaks->texts) };
	recording.roots = viewer_allocate(&recording.viewer, leaks->survivors.count,
					  sizeof(*recording.roots));
	put_loaders(&recording);
	put_threads(&recording);
	put_stacks(&recording);
	for (size_t i = 0; recording.roots && i < leaks->ranking.count && (!top || i < top); i++)
		for (size_t k = 0; k < leaks->ranking.items[i].member_count; k++)
			put_survivor(&recording, &leaks->ranking.items[i].members[k]);
	struct error *error = viewer_finish(&recording.viewer);
	put_roots(&recording);
	jfr_finish(&recording.jfr, leaks->started, leaks->sampling.duration + 1, to);
	free(recording.roots);
	names_deinit(&recording.symbols);
	index_map_deinit(&recording.classes);
	index_map_deinit(&recording.loader_by_class);
	index_map_deinit(&recording.objects);
	index_map_deinit(&recording.roots_seen);
	return error;
}
