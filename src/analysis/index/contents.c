#include "analysis/index/contents.h"

// A new member must be transferred below, or be known not to outlast the loading.
_Static_assert(sizeof(struct graph) - sizeof(struct catalog) == 3216, "see transfer_graph");
_Static_assert(sizeof(struct catalog) - sizeof(struct account) == 872, "see transfer_catalog");
_Static_assert(sizeof(struct heap_class) == 200, "see transfer_classes");

static void transfer_packed(struct transfer *transfer, struct packed *packed)
{
	// A last block that is not full lies past the vectors' counts.
	size_t block_count = divide_up(packed->count, PACKED_BLOCK);
	const struct packed_block *last = transfer_reads(transfer) || !block_count
						  ? NULL
						  : &packed->blocks.items[block_count - 1];
	TRANSFER(transfer, packed->count);
	block_count = LEND(transfer, packed->blocks.items, block_count);
	LEND(transfer, packed->words.items,
	     last ? max_u64((size_t)last->word + last->width, 1) : 0);
	transfer_expect(transfer, block_count == divide_up(packed->count, PACKED_BLOCK));
}

static void transfer_map(struct transfer *transfer, struct index_map *map)
{
	TRANSFER(transfer, map->count);
	map->mask = subtract_or_zero(LEND(transfer, map->slots, map->mask + 1), 1);
}

static void mark_used_names(const struct catalog *catalog, bool *is_used)
{
	VECTOR_FOR_EACH (class, &catalog->classes) {
		is_used[class->name] = true;
		VECTOR_FOR_EACH (field, &class->fields)
			is_used[field->name] = true;
		VECTOR_FOR_EACH (link, &class->links)
			is_used[link->name] = true;
		VECTOR_FOR_EACH (slot, &class->slots)
			is_used[slot->name] = true;
	}
	VECTOR_FOR_EACH (name, &catalog->static_primitive_names)
		is_used[*name] = true;
	VECTOR_FOR_EACH (frame, &catalog->frames)
		is_used[frame->class_name] = is_used[frame->method] = is_used[frame->file] = true;
}

// The JDK's dumps have all of its symbols, and the program's string literals are among those. So
// the names that nothing uses are left empty.
static void write_names(struct transfer *transfer, const struct catalog *catalog)
{
	bool *is_used = calloc(catalog->names.all.count + 1, sizeof(*is_used));
	struct buffer texts = { .failed = !is_used };
	if (is_used)
		mark_used_names(catalog, is_used);
	for (uint32_t name = 1; is_used && name <= catalog->names.all.count; name++) {
		const char *text = is_used[name] ? catalog_text(catalog, name) : "";
		buffer_append(&texts, text, strlen(text) + 1);
	}
	transfer_fail(transfer, buffer_check(&texts));
	transfer_copy(transfer, (void *)&texts.bytes, texts.size, 1);
	buffer_deinit(&texts);
	free(is_used);
}

static void read_names(struct transfer *transfer, struct names *names)
{
	char *texts = NULL;
	size_t size = transfer_copy(transfer, (void *)&texts, 0, 1);
	transfer_expect(transfer, !size || !texts[size - 1]);
	for (size_t at = 0; at < size && !transfer->error; at += strlen(texts + at) + 1)
		transfer_fail(transfer, names_append(names, texts + at, strlen(texts + at)));
	free(texts);
}

static void transfer_classes(struct transfer *transfer, struct catalog *catalog)
{
	COPY_VECTOR(transfer, catalog->classes);
	VECTOR_FOR_EACH (class, &catalog->classes) {
		if (transfer_reads(transfer))
			class->slots.allowance = class->fields.allowance = class->links.allowance =
				NULL;
		COPY_VECTOR(transfer, class->slots);
		COPY_VECTOR(transfer, class->fields);
		COPY_VECTOR(transfer, class->links);
	}
}

static void transfer_catalog(struct transfer *transfer, struct catalog *catalog)
{
	if (transfer_reads(transfer))
		read_names(transfer, &catalog->names);
	else
		write_names(transfer, catalog);
	transfer_classes(transfer, catalog);
	TRANSFER(transfer, catalog->bytes_used);
	TRANSFER(transfer, catalog->facts);
	TRANSFER(transfer, catalog->alignment);
	TRANSFER(transfer, catalog->reference_size);
	TRANSFER(transfer, catalog->has_type_notes);
	TRANSFER(transfer, catalog->account);
	LEND_VECTOR(transfer, catalog->frames);
	LEND_VECTOR(transfer, catalog->trace_frames);
	LEND_VECTOR(transfer, catalog->traces);
	LEND_VECTOR(transfer, catalog->roots);
	LEND_VECTOR(transfer, catalog->sized_objects);
	LEND_VECTOR(transfer, catalog->implementations);
	LEND_VECTOR(transfer, catalog->native_owners);
	transfer_map(transfer, &catalog->name_by_id);
	transfer_map(transfer, &catalog->class_by_id);
	transfer_map(transfer, &catalog->trace_by_serial);
}

static void transfer_file(struct transfer *transfer, struct hprof_file *file)
{
	struct gzip_members members = { 0 };
	if (file->gzip && !transfer_reads(transfer))
		members = gzip_reader_members(file->gzip);
	TRANSFER(transfer, members.plain_size);
	members.size = transfer_copy(transfer, (void *)&members.list, members.size, 1);
	if (!transfer_reads(transfer))
		return;
	if (file->gzip && !transfer->error)
		transfer_fail(transfer, gzip_reader_recall(file->gzip, &members));
	hprof_file_settle(file);
	free(members.list);
}

void transfer_graph(struct transfer *transfer, void *part)
{
	struct graph *graph = part;
	transfer_catalog(transfer, &graph->catalog);
	TRANSFER(transfer, graph->first_class_node);
	TRANSFER(transfer, graph->first_stack_node);
	TRANSFER(transfer, graph->id_shift);
	TRANSFER(transfer, graph->seed);
	TRANSFER(transfer, graph->exact_sizes);
	TRANSFER(transfer, graph->alignment);
	TRANSFER(transfer, graph->reference_size);
	TRANSFER(transfer, graph->truncated);
	TRANSFER(transfer, graph->has_tail);
	TRANSFER(transfer, graph->heap_count);
	TRANSFER(transfer, graph->first_heap);
	TRANSFER(transfer, graph->time);
	TRANSFER(transfer, graph->id_size);
	transfer_map(transfer, &graph->thread_by_serial);
	LEND_VECTOR(transfer, graph->class_of_mirror);
	LEND_VECTOR(transfer, graph->cursors);
	transfer_packed(transfer, &graph->ids);
	transfer_packed(transfer, &graph->classes);
	transfer_packed(transfer, &graph->sizes);
	transfer_packed(transfer, &graph->first_edge);
	LEND_VECTOR(transfer, graph->edges);
	transfer_file(transfer, &graph->file);
}

void transfer_tree(struct transfer *transfer, void *part)
{
	struct tree *tree = part;
	uint32_t node_count = graph_node_count(tree->graph);
	tree->count = (uint32_t)LEND(transfer, tree->nodes, tree->count);
	transfer_expect(transfer, LEND(transfer, tree->places, node_count) == node_count);
	transfer_packed(transfer, &tree->spans);
	transfer_packed(transfer, &tree->classes);
	transfer_packed(transfer, &tree->bytes_before);
}

void transfer_ways(struct transfer *transfer, void *part)
{
	struct ways *ways = part;
	uint32_t node_count = graph_node_count(ways->graph);
	// Questions add shapes, so these are copies.
	COPY_VECTOR(transfer, ways->shapes.all);
	struct index_map *by_key = &ways->shapes.by_key;
	TRANSFER(transfer, by_key->count);
	by_key->mask = subtract_or_zero(transfer_copy(transfer, (void *)&by_key->slots,
						      by_key->mask + 1, sizeof(*by_key->slots)),
					1);
	if (transfer_reads(transfer))
		ways->shapes.all.capacity = ways->shapes.all.count;
	ways->seen.word_count = LEND(transfer, ways->seen.words, ways->seen.word_count);
	transfer_expect(transfer, LEND(transfer, ways->arrivals, node_count) == node_count);
	LEND(transfer, ways->shape_by_node, node_count);
}

void transfer_ids(struct transfer *transfer, void *part)
{
	struct id_index *index = part;
	struct ranks *ranks = &index->ranks;
	TRANSFER(transfer, ranks->least);
	TRANSFER(transfer, ranks->shift);
	TRANSFER(transfer, ranks->chunk_count);
	LEND(transfer, ranks->chunks, ranks->chunk_count + 1);
	ranks->entry_count = LEND(transfer, ranks->entries, ranks->entry_count);
	LEND(transfer, ranks->nodes, index->graph->first_stack_node);
	struct id_table *table = &index->table;
	table->ids = &index->graph->ids;
	TRANSFER(transfer, table->home_count);
	TRANSFER(transfer, table->factor);
	TRANSFER(transfer, table->shift);
	TRANSFER(transfer, table->node_mask);
	table->size = LEND(transfer, table->slots, table->size);
}

void transfer_referrers(struct transfer *transfer, void *part)
{
	struct referrer_index *index = part;
	size_t bucket_count = divide_up(graph_node_count(index->graph), NODES_PER_BUCKET);
	size_t edge_count = transfer_reads(transfer) ? 0 : index->starts[bucket_count];
	transfer_expect(transfer,
			LEND(transfer, index->starts, bucket_count + 1) == bucket_count + 1);
	LEND(transfer, index->edges, edge_count);
}
