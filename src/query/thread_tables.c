// The tables of roots and threads. A row is the index of a root; a frame's has its depth below
// that.
#include "query/tables.h"

static const struct heap_root *root_at(const struct table *table, uint64_t index)
{
	const struct catalog *catalog = &table->querying->graph->catalog;
	return index < catalog->roots.count ? &catalog->roots.items[index] : NULL;
}

static uint64_t seek_kinds(const struct table *table, uint64_t row, unsigned kinds)
{
	const struct heap_root *root;
	while ((root = root_at(table, row)) && !(root->node && kinds >> root->kind & 1))
		row++;
	return root ? row : NO_ROW;
}

static struct cell cell_thread(struct querying *querying, const struct heap_root *root)
{
	const struct heap_root *thread = graph_thread(querying->graph, root->thread);
	return cell_id(querying, thread ? thread->node : 0);
}

static uint64_t seek_root(const struct table *table, uint64_t row)
{
	return seek_kinds(table, row, ~0U);
}

static struct cell read_root(struct table *table, uint32_t key, uint64_t row, int column)
{
	(void)key;
	const struct heap_root *root = root_at(table, row);
	return column == 0   ? cell_id(table->querying, root->node)
	       : column == 1 ? cell_text(ROOT_KEYS[root->kind])
			     : cell_thread(table->querying, root);
}

static uint64_t seek_thread(const struct table *table, uint64_t row)
{
	return seek_kinds(table, row, 1U << ROOT_THREAD);
}

static struct cell read_thread(struct table *table, uint32_t key, uint64_t row, int column)
{
	(void)key;
	struct querying *querying = table->querying;
	const struct heap_root *thread = root_at(table, row);
	switch (column) {
	case 0:
		return cell_id(querying, thread->node);
	case 1:
		return (struct cell){ CELL_TEXT,
				      .text = view_name_now(&querying->viewer, thread->node) };
	case 2:
		return cell_retained(querying, thread->node);
	default:
		return cell_integer(catalog_has_failed(&querying->graph->catalog, thread));
	}
}

static uint64_t seek_frame(const struct table *table, uint64_t row)
{
	const uint32_t *frames;
	for (uint64_t thread = row >> 32, depth = (uint32_t)row;
	     (thread = seek_thread(table, thread)) != NO_ROW; thread++, depth = 0)
		if (depth < catalog_trace(&table->querying->graph->catalog,
					  root_at(table, thread)->detail, &frames))
			return thread << 32 | depth;
	return NO_ROW;
}

static struct cell read_frame(struct table *table, uint32_t key, uint64_t row, int column)
{
	(void)key;
	struct querying *querying = table->querying;
	const struct catalog *catalog = &querying->graph->catalog;
	const struct heap_root *thread = root_at(table, row >> 32);
	const uint32_t *frames;
	if ((uint32_t)row >= catalog_trace(catalog, thread->detail, &frames))
		return NULL_CELL;
	const struct heap_frame *frame = &catalog->frames.items[frames[(uint32_t)row]];
	switch (column) {
	case 0:
		return cell_id(querying, thread->node);
	case 1:
		return cell_integer((uint32_t)row);
	case 2:
		return cell_class_name(querying, frame->class_name);
	case 3:
		return cell_name(querying, frame->method);
	case 4:
		return cell_name(querying, frame->file);
	default:
		return frame->line > 0 ? cell_integer(frame->line) : NULL_CELL;
	}
}

static uint64_t seek_local(const struct table *table, uint64_t row)
{
	return seek_kinds(table, row, 1U << ROOT_JAVA_FRAME | 1U << ROOT_JNI_LOCAL);
}

static struct cell read_local(struct table *table, uint32_t key, uint64_t row, int column)
{
	(void)key;
	const struct heap_root *local = root_at(table, row);
	switch (column) {
	case 0:
		return cell_thread(table->querying, local);
	case 1:
		return local->detail <= INT32_MAX ? cell_integer(local->detail) : NULL_CELL;
	case 2:
		return cell_id(table->querying, local->node);
	default:
		return cell_reference(table->querying, local->node);
	}
}

const struct table_kind *const THREAD_TABLES[] = {
	&(const struct table_kind){ "roots", NAMES("id", "kind", "thread"), .seek = seek_root,
				    .read = read_root },
	&(const struct table_kind){ "threads", NAMES("id", "name", "retained", "failed"),
				    .seek = seek_thread, .read = read_thread },
	&(const struct table_kind){ "frames",
				    NAMES("thread", "depth", "class", "method", "file", "line"),
				    .seek = seek_frame, .read = read_frame },
	&(const struct table_kind){ "locals", NAMES("thread", "depth", "id", "value"),
				    .seek = seek_local, .read = read_local },
	NULL
};
