#include "analysis/outside/buffers.h"

#include "base/text.h"

#define MAX_VIEWS 64

struct allocation {
	uint64_t address, capacity; // the address is 0 in old redacted dumps
	uint32_t node;
	bool is_pooled;
};

struct counting {
	const struct graph *graph;
	const struct tree *tree;
	struct value_reader *values;
	u32_vector nodes;
	VECTOR(struct allocation) allocations;
	struct index_map by_node;
	struct buffer_census *census;
};

// A slice or a duplicate has the buffer that it was made from in `att`.
static uint32_t origin_of(const struct graph *graph, uint32_t buffer)
{
	for (unsigned depth = 0; depth < MAX_VIEWS; depth++) {
		uint32_t parent = graph_field(graph, buffer, "att");
		if (!parent ||
		    !text_starts_with(graph_class_name(graph, parent), "java/nio/Direct"))
			break;
		buffer = parent;
	}
	return buffer;
}

// A cleaner that has run points to itself.
static bool is_freed(const struct graph *graph, uint32_t buffer)
{
	uint32_t cleaner = graph_field(graph, buffer, "cleaner");
	return cleaner && graph_field(graph, cleaner, "prev") == cleaner;
}

static struct error *list(struct counting *counting, const char *name_end)
{
	counting->nodes.count = 0;
	return graph_instances(counting->graph, name_end, &counting->nodes);
}

static uint64_t number(struct counting *counting, uint32_t node, const char *field)
{
	uint64_t value = 0;
	reread_number(counting->values, node, field, &value);
	return value;
}

// The larger first where two start alike.
static int compare_allocations(const void *a, const void *b)
{
	const struct allocation *left = a, *right = b;
	int order = compare_u64(&left->address, &right->address);
	order = order ? order : compare_u64(&right->capacity, &left->capacity);
	return order ? order : (left->node > right->node) - (left->node < right->node);
}

static struct error *list_allocations(struct counting *counting)
{
	const struct graph *graph = counting->graph;
	// The JDK's own classes are in a file that the VM has mapped.
	TRY(list(counting, "jdk/internal/jimage/BasicImageReader"));
	uint32_t image = counting->nodes.count
				 ? origin_of(graph, graph_field(graph, counting->nodes.items[0],
								"memoryMap"))
				 : 0;
	TRY(list(counting, "java/nio/DirectByteBuffer"));
	VECTOR_FOR_EACH (node, &counting->nodes) {
		TRY(cancel_poll(graph->crew.cancel));
		if (*node != image && origin_of(graph, *node) == *node && !is_freed(graph, *node))
			TRY(VECTOR_PUSH(
				&counting->allocations,
				(struct allocation){
					.address = number(counting, *node, "address"),
					.capacity = number(counting, *node, "capacity") & INT32_MAX,
					.node = *node }));
	}
	// One without a cleaner may be a second view of the same memory.
	VECTOR_SORT(&counting->allocations, compare_allocations);
	uint32_t kept = 0;
	uint64_t covered = 0;
	size_t count = counting->allocations.count;
	bool has_addresses = count && counting->allocations.items[count - 1].address;
	VECTOR_FOR_EACH (allocation, &counting->allocations) {
		bool is_view = allocation->address &&
			       allocation->address + allocation->capacity <= covered &&
			       !graph_field(graph, allocation->node, "cleaner");
		covered = allocation->address
				  ? max_u64(covered, allocation->address + allocation->capacity)
				  : 0;
		// One that is being made, as when the error is thrown, has no memory yet.
		if (is_view || (has_addresses && !allocation->address))
			continue;
		TRY(index_map_put(&counting->by_node, allocation->node, kept));
		counting->allocations.items[kept++] = *allocation;
	}
	counting->allocations.count = kept;
	return NULL;
}

// Of a chunk or a buffer of Netty's; NULL if that is on the heap or has been released.
static struct allocation *memory_of(const struct counting *counting, uint32_t node)
{
	uint32_t index,
		memory = origin_of(counting->graph, graph_field(counting->graph, node, "memory"));
	return memory && index_map_get(&counting->by_node, memory, &index)
		       ? &counting->allocations.items[index]
		       : NULL;
}

static struct error *count_pools(struct counting *counting)
{
	struct buffer_census *census = counting->census;
	TRY(list(counting, "io/netty/buffer/PoolChunk"));
	VECTOR_FOR_EACH (chunk, &counting->nodes) {
		struct allocation *memory = memory_of(counting, *chunk);
		if (!memory || memory->is_pooled)
			continue;
		memory->is_pooled = true;
		census->pooled += memory->capacity;
		census->handed_out +=
			subtract_or_zero(memory->capacity, number(counting, *chunk, "freeBytes"));
	}
	TRY(list(counting, "io/netty/buffer/PooledByteBuf"));
	VECTOR_FOR_EACH (buffer, &counting->nodes) {
		const struct allocation *memory = memory_of(counting, *buffer);
		if (!memory || !memory->is_pooled || !counting->tree->places[*buffer])
			continue;
		uint64_t size = min_u64(number(counting, *buffer, "maxLength"), memory->capacity);
		census->in_reachable_buffers += size;
		TRY(VECTOR_PUSH(&census->members, (struct sized_node){ *buffer, size }));
	}
	return NULL;
}

static struct error *count_all(struct counting *counting)
{
	struct buffer_census *census = counting->census;
	TRY(list_allocations(counting));
	TRY(count_pools(counting));
	VECTOR_FOR_EACH (allocation, &counting->allocations) {
		struct amount *sum = graph_field(counting->graph, allocation->node, "fd")
					     ? &census->mapped
					     : &census->direct;
		sum->count++;
		sum->size += allocation->capacity;
		if (!counting->tree->places[allocation->node])
			census->not_strong += allocation->capacity;
		else if (!allocation->is_pooled)
			TRY(VECTOR_PUSH(
				&census->members,
				(struct sized_node){ allocation->node, allocation->capacity }));
	}
	return NULL;
}

struct error *buffers_count(struct value_reader *values, const struct tree *tree,
			    struct buffer_census *ret)
{
	struct allowance *allowance = values->graph->allowance;
	*ret = (struct buffer_census){ .members.allowance = allowance };
	struct counting counting = { .graph = values->graph,
				     .tree = tree,
				     .values = values,
				     .allocations.allowance = allowance,
				     .by_node.allowance = allowance,
				     .census = ret };
	struct error *error = count_all(&counting);
	VECTOR_FREE(&counting.nodes);
	VECTOR_FREE(&counting.allocations);
	index_map_deinit(&counting.by_node);
	return error;
}
