#include "analysis/load/shallow.h"

#define MIRROR_SIZE_GUESS 112 // without its static fields

struct layout {
	uint32_t header, reference, alignment;
	bool padded; // before JDK 15, no class used the gaps that its superclasses left
};

static uint64_t instance_size(const struct heap_class *class, struct layout layout)
{
	uint64_t padding = layout.reference == 4 ? class->padding_to_4 : class->padding_to_8;
	return align_up(layout.header + (uint64_t) class->primitives_size +
				(layout.padded ? padding : 0) +
				class->slots.count * layout.reference,
			layout.alignment);
}

// No object can be larger than the way to the next; most are just that large.
static int64_t fit_of(const struct catalog *catalog, struct layout layout)
{
	int64_t fit = 0;
	VECTOR_FOR_EACH (class, &catalog->classes) {
		uint64_t size = instance_size(class, layout);
		if (class->shape == SHAPE_INSTANCE && size >= class->least_gap)
			fit += size == class->least_gap ? 1 : -4;
	}
	return fit;
}

static struct layout guess_layout(const struct graph *graph)
{
	// The default first; then large heaps, no compressed pointers, compact headers, and old
	// JDKs.
	static const struct layout known[] = { { 12, 4 },
					       { 12, 8 },
					       { 16, 8 },
					       { 16, 4 },
					       { 8, 4 },
					       { 8, 8 },
					       { 12, 4, .padded = true },
					       { 16, 8, .padded = true },
					       { 16, 4, .padded = true } };
	if (graph->reader.id_size == 4)
		return (struct layout){ .header = 8, .reference = 4, .alignment = SIZE_UNIT };
	struct layout best = { .header = 12, .reference = 4, .alignment = SIZE_UNIT };
	int64_t best_fit = 0;
	for (size_t i = 0; i < COUNT_OF(known); i++) {
		struct layout layout = known[i];
		layout.alignment = 1U << min_u64(max_u64(graph->id_shift, 3), 8);
		int64_t fit = fit_of(&graph->catalog, layout);
		if (fit > best_fit) {
			best = layout;
			best_fit = fit;
		}
	}
	return best;
}

// Older JDKs start the elements at a multiple of 8; newer ones, right after the length.
static bool arrays_are_packed(const struct graph *graph, struct layout layout)
{
	VECTOR_FOR_EACH (class, &graph->catalog.classes)
		if (class->shape == SHAPE_ARRAY &&
		    class->least_gap < align_up(layout.header + 4, 8))
			return true;
	return layout.header == 8;
}

static uint32_t element_size(const struct heap_class *class, struct layout layout)
{
	return class->element_type == TYPE_REFERENCE ? layout.reference
						     : field_type_size(class->element_type);
}

static void guess_class_sizes(struct graph *graph, struct layout layout)
{
	bool packed = arrays_are_packed(graph, layout);
	VECTOR_FOR_EACH (class, &graph->catalog.classes)
		class->size =
			(uint32_t)(class->shape == SHAPE_ARRAY
					   ? align_up(layout.header + 4,
						      packed ? element_size(class, layout) : 8)
					   : instance_size(class, layout));
}

static uint64_t guess_mirror_size(const struct graph *graph, const struct heap_class *class,
				  struct layout layout)
{
	uint64_t size = MIRROR_SIZE_GUESS + class->static_primitives_size;
	VECTOR_FOR_EACH (link, &class->links)
		size += *catalog_text(&graph->catalog, link->name) == '<' ? 0 : layout.reference;
	return size;
}

uint64_t shallow_size(const struct graph *graph, const struct heap_class *class, uint64_t length)
{
	struct layout layout = { .reference = graph->reference_size };
	return align_up(class->size + length * element_size(class, layout), graph->alignment);
}

static struct error *pack_sizes(const struct graph *graph, struct layout layout, struct packed *ret)
{
	const struct catalog *catalog = &graph->catalog;
	size_t noted = graph->exact_sizes ? 0 : catalog->sized_objects.count;
	struct packed_reader classes = packed_reader_of(&graph->classes),
			     lengths = packed_reader_of(&graph->sizes);
	TRY(packed_push(ret, 0));
	for (uint32_t node = 1; node < graph_node_count(graph); node++) {
		uint64_t size =
			node < graph->first_class_node
				? shallow_size(graph,
					       &catalog->classes.items[packed_read(&classes, node)],
					       packed_read(&lengths, node))
				: guess_mirror_size(graph, graph_mirrored(graph, node), layout);
		for (; noted < catalog->sized_objects.count &&
		       catalog->sized_objects.items[noted].node <= node;
		     noted++)
			if (catalog->sized_objects.items[noted].node == node)
				size = catalog->sized_objects.items[noted].size;
		TRY(packed_push(ret, (uint32_t)(align_up(size, layout.alignment) / SIZE_UNIT)));
	}
	return packed_finish(ret);
}

struct error *shallow_sizes_set(struct graph *graph)
{
	struct catalog *catalog = &graph->catalog;
	graph->exact_sizes = catalog->alignment && catalog->reference_size;
	struct layout layout = { .header = 0,
				 .reference = catalog->reference_size,
				 .alignment = catalog->alignment };
	if (!graph->exact_sizes) {
		layout = guess_layout(graph);
		guess_class_sizes(graph, layout);
	}
	graph->alignment = layout.alignment;
	graph->reference_size = layout.reference;
	VECTOR_SORT(&catalog->sized_objects, compare_u64);
	struct packed sizes = { 0 };
	struct error *error = pack_sizes(graph, layout, &sizes);
	packed_deinit(&graph->sizes);
	graph->sizes = sizes;
	return error;
}
