#include "query/table.h"

#include <strings.h>

#define ASSUMED_ROWS 1000000

struct binding {
	sqlite3_vtab base;
	struct table *table;
};

struct cursor {
	sqlite3_vtab_cursor base;
	struct table *table;
	uint32_t key;
	uint64_t row;
	bool is_listed;
	u64_vector listed;
	size_t next; // in that list
};

static bool has_column(const struct table *table, const char *name)
{
	VECTOR_FOR_EACH (column, &table->columns)
		if (strcasecmp(column->name, name) == 0)
			return true;
	return false;
}

struct error *table_add_column(struct table *table, const char *name, struct column column)
{
	column.name = sqlite3_mprintf("%s", name);
	for (unsigned number = 2; column.name && has_column(table, column.name); number++) {
		sqlite3_free(column.name);
		column.name = sqlite3_mprintf("%s_%u", name, number);
	}
	column.index.allowance = table->rows.allowance = table->querying->graph->allowance;
	struct error *error =
		column.name ? VECTOR_PUSH(&table->columns, column) : error_out_of_memory();
	if (error)
		sqlite3_free(column.name);
	return error;
}

void table_free(void *context)
{
	struct table *table = context;
	VECTOR_FOR_EACH (column, &table->columns) {
		sqlite3_free(column->name);
		VECTOR_FREE(&column->index);
	}
	VECTOR_FREE(&table->columns);
	VECTOR_FREE(&table->rows);
	free(table->kinships);
	free(table);
}

static int bind(sqlite3 *database, void *context, int count, const char *const *arguments,
		sqlite3_vtab **ret, char **ret_message)
{
	(void)count, (void)arguments, (void)ret_message;
	struct table *table = context;
	sqlite3_str *text = sqlite3_str_new(database);
	VECTOR_FOR_EACH (column, &table->columns)
		sqlite3_str_appendf(text, "%s\"%w\"%s",
				    column == table->columns.items ? "CREATE TABLE x(" : ", ",
				    column->name, column->is_hidden ? " HIDDEN" : "");
	sqlite3_str_appendall(text, ")");
	char *declaration = sqlite3_str_finish(text);
	int status = declaration ? sqlite3_declare_vtab(database, declaration) : SQLITE_NOMEM;
	sqlite3_free(declaration);
	struct binding *binding = status == SQLITE_OK ? calloc(1, sizeof(*binding)) : NULL;
	if (!binding)
		return status == SQLITE_OK ? SQLITE_NOMEM : status;
	binding->table = table;
	*ret = &binding->base;
	return SQLITE_OK;
}

static int unbind(sqlite3_vtab *binding)
{
	free(binding);
	return SQLITE_OK;
}

static bool is_key(const struct table *table, int column)
{
	return column < 64 && table->kind->keys >> column & 1;
}

// A plan is one more than the column that rows are looked up by. SQLite compares the values again,
// so a lookup may give too many rows.
static int choose_plan(sqlite3_vtab *binding, sqlite3_index_info *info)
{
	const struct table *table = ((struct binding *)binding)->table;
	int best = -1, column = -1;
	bool waits_for_argument = false;
	for (int i = 0; i < info->nConstraint; i++) {
		const struct sqlite3_index_constraint *offer = &info->aConstraint[i];
		if (offer->op != SQLITE_INDEX_CONSTRAINT_EQ || offer->iColumn < 0 ||
		    (table->kind->has_argument && !is_key(table, offer->iColumn)) ||
		    strcasecmp(sqlite3_vtab_collation(info, i), "BINARY") != 0)
			continue;
		waits_for_argument |= !offer->usable;
		if (offer->usable && (best < 0 || is_key(table, offer->iColumn))) {
			best = i;
			column = offer->iColumn;
		}
	}
	if (best < 0 && table->kind->has_argument) {
		if (waits_for_argument)
			return SQLITE_CONSTRAINT;
		binding->zErrMsg = sqlite3_mprintf("%s needs an object, as in %s(o._id)",
						   table->kind->name, table->kind->name);
		return SQLITE_ERROR;
	}
	info->idxNum = column + 1;
	info->estimatedRows = best < 0 ? ASSUMED_ROWS : is_key(table, column) ? 1 : 100;
	info->estimatedCost = (double)info->estimatedRows;
	if (best >= 0)
		info->aConstraintUsage[best] =
			(struct sqlite3_index_constraint_usage){ 1, table->kind->has_argument };
	return SQLITE_OK;
}

// SQLite may take a text for the number that it spells.
static uint64_t hash_cell(struct cell cell)
{
	char *end = NULL;
	double number = cell.type == CELL_INTEGER ? (double)cell.integer : cell.real;
	if (cell.type == CELL_TEXT && !strchr(cell.text, 'x'))
		number = strtod(cell.text, &end);
	if (cell.type == CELL_TEXT && (!end || end == cell.text || end[strspn(end, " \t\r\n")]))
		return hash_bytes((const uint8_t *)cell.text, strlen(cell.text)) << 32;
	number += 0.0; // makes -0 into 0
	return hash_bytes((const uint8_t *)&number, sizeof(number)) << 32;
}

static struct error *build_index(struct table *table, int number)
{
	struct querying *querying = table->querying;
	u64_vector *index = &table->columns.items[number].index;
	for (uint64_t row = table->rows.count ? NO_ROW : table->kind->seek(table, 0); row != NO_ROW;
	     row = table->kind->seek(table, row + 1))
		TRY(VECTOR_PUSH(&table->rows, row));
	for (size_t i = 0; i < table->rows.count && !querying->viewer.error; i++) {
		TRY(i % KIB ? NULL : cancel_poll(querying->graph->crew.cancel));
		struct cell cell = table->kind->read(table, 0, table->rows.items[i], number);
		if (cell.type != CELL_NULL)
			TRY(VECTOR_PUSH(index, hash_cell(cell) | i));
	}
	VECTOR_SORT(index, compare_u64);
	return NULL;
}

static struct error *list_by_value(struct table *table, int number, sqlite3_value *value,
				   u64_vector *ret)
{
	const struct column *column = &table->columns.items[number];
	if (column->lookups == 2)
		TRY(build_index(table, number));
	int type = sqlite3_value_type(value);
	const char *text = type == SQLITE_TEXT ? (const char *)sqlite3_value_text(value) : NULL;
	if (!text && type != SQLITE_INTEGER && type != SQLITE_FLOAT)
		return type == SQLITE_TEXT ? error_out_of_memory() : NULL;
	uint64_t hash =
		hash_cell(text ? (struct cell){ CELL_TEXT, .text = text }
			       : (struct cell){ CELL_REAL, .real = sqlite3_value_double(value) });
	size_t low = 0;
	for (size_t high = column->index.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (column->index.items[middle] < hash)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < column->index.count && column->index.items[low] >> 32 == hash >> 32; low++)
		TRY(VECTOR_PUSH(ret, table->rows.items[(uint32_t)column->index.items[low]]));
	return NULL;
}

static int open_cursor(sqlite3_vtab *binding, sqlite3_vtab_cursor **ret)
{
	struct cursor *cursor = calloc(1, sizeof(*cursor));
	if (!cursor)
		return SQLITE_NOMEM;
	cursor->table = ((struct binding *)binding)->table;
	cursor->listed.allowance = cursor->table->rows.allowance;
	*ret = &cursor->base;
	return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
	VECTOR_FREE(&((struct cursor *)base)->listed);
	free(base);
	return SQLITE_OK;
}

static int go_on(sqlite3_vtab_cursor *base)
{
	struct cursor *cursor = (struct cursor *)base;
	if (cursor->is_listed)
		cursor->row = cursor->next < cursor->listed.count
				      ? cursor->listed.items[cursor->next++]
				      : NO_ROW;
	else
		cursor->row = cursor->table->kind->seek(cursor->table, cursor->row + 1);
	return SQLITE_OK;
}

// The argument of a table-valued function may be a static field too.
static uint32_t find_key(const struct table *table, sqlite3_value *value)
{
	struct field found = { .type = TYPE_REFERENCE,
			       .bits = querying_find(table->querying, value) };
	const char *text = (const char *)sqlite3_value_text(value);
	if (!found.bits && text && table->kind->has_argument)
		querying_check(table->querying,
			       querying_resolve(table->querying, text, false, &found));
	return found.type == TYPE_REFERENCE ? (uint32_t)found.bits : 0;
}

// The first lookup by a value reads all rows. The second shows that this is a join, and builds an
// index.
static int start(sqlite3_vtab_cursor *base, int plan, const char *plan_name, int count,
		 sqlite3_value **values)
{
	(void)plan_name, (void)count;
	struct cursor *cursor = (struct cursor *)base;
	struct table *table = cursor->table;
	struct error *error = NULL;
	int column = plan - 1;
	cursor->listed.count = cursor->next = cursor->key = 0;
	cursor->row = NO_ROW;
	cursor->is_listed =
		plan && (is_key(table, column) || table->columns.items[column].lookups++ > 0);
	if (!cursor->is_listed)
		error = cancel_poll(table->querying->graph->crew.cancel);
	else if (!is_key(table, column))
		error = list_by_value(table, column, *values, &cursor->listed);
	else if ((cursor->key = find_key(table, *values)))
		error = table->kind->list(table, column, cursor->key, &cursor->listed);
	return querying_check(table->querying, error) ? go_on(base) : SQLITE_ABORT;
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
	return ((struct cursor *)base)->row == NO_ROW;
}

static int give_column(sqlite3_vtab_cursor *base, sqlite3_context *to, int column)
{
	struct cursor *cursor = (struct cursor *)base;
	struct table *table = cursor->table;
	cell_give(table->querying, table->kind->read(table, cursor->key, cursor->row, column), to);
	return SQLITE_OK;
}

static int give_row(sqlite3_vtab_cursor *base, sqlite3_int64 *ret)
{
	*ret = (sqlite3_int64)((struct cursor *)base)->row;
	return SQLITE_OK;
}

struct error *table_register(sqlite3 *database, const char *name, struct table *table)
{
	// Without xCreate, a module is a table of its own name.
	static const sqlite3_module module = { .xConnect = bind,
					       .xBestIndex = choose_plan,
					       .xDisconnect = unbind,
					       .xOpen = open_cursor,
					       .xClose = close_cursor,
					       .xFilter = start,
					       .xNext = go_on,
					       .xEof = is_at_end,
					       .xColumn = give_column,
					       .xRowid = give_row };
	return sqlite3_create_module_v2(database, name, &module, table, table_free) == SQLITE_OK
		       ? NULL
		       : error_out_of_memory();
}
