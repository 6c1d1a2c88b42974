// Each statement gets a database of its own, with the tables that it names.
#include "query/query.h"

#include <strings.h>

#include "base/phrase.h"
#include "base/text.h"
#include "query/functions.h"
#include "query/results.h"
#include "query/tables.h"
#include "view/nearest.h"

#define MOST_TABLES 64
#define STEPS_PER_PROGRESS 1000
#define LEAST_MEMORY (8 * MIB)
#define MANUAL "`heapdump query --help` lists the tables and functions"

// SQLite's own words, by which it asks for a table.
#define NO_TABLE "no such table: "
#define NO_COLUMN "no such column: "
#define NO_FUNCTION "no such function: "

struct running {
	struct querying querying;
	sqlite3 *database;
	sqlite3_stmt *statement;
	uint64_t memory; // that SQLite may take
	struct function functions[PROPERTY_COUNT];
	size_t table_count;
	const struct table *tables[MOST_TABLES];
};

struct error *query_check_build(void)
{
	return NULL;
}

bool query_is_complete(const char *sql)
{
	return sqlite3_complete(sql);
}

static int authorize(void *context, int action, const char *first, const char *second,
		     const char *database, const char *view)
{
	(void)context, (void)first, (void)database, (void)view;
	bool loads = action == SQLITE_FUNCTION && (strcasecmp(second, "load_extension") == 0 ||
						   strcasecmp(second, "fts3_tokenizer") == 0);
	return loads || action == SQLITE_ATTACH || action == SQLITE_DETACH ||
			       action == SQLITE_PRAGMA || action == SQLITE_TRANSACTION ||
			       action == SQLITE_SAVEPOINT
		       ? SQLITE_DENY
		       : SQLITE_OK;
}

static int poll(void *context)
{
	struct querying *querying = context;
	return !querying_check(querying, cancel_poll(querying->graph->crew.cancel));
}

// With its temporary data in memory, SQLite has no use for a file.
static struct error *open_database(struct running *running)
{
	sqlite3_hard_heap_limit64((sqlite3_int64)running->memory);
	if (sqlite3_open_v2(":memory:", &running->database,
			    SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
		return error_out_of_memory();
	sqlite3 *database = running->database;
	if (sqlite3_exec(database, "PRAGMA temp_store = MEMORY", NULL, NULL, NULL) != SQLITE_OK ||
	    sqlite3_drop_modules(database, (const char *[]){ "json_each", "json_tree", NULL }) ||
	    // Otherwise a misspelt name in double quotes would be a text.
	    sqlite3_db_config(database, SQLITE_DBCONFIG_DQS_DML, 0, NULL) ||
	    sqlite3_set_authorizer(database, authorize, NULL))
		return error_out_of_memory();
	sqlite3_limit(database, SQLITE_LIMIT_ATTACHED, 0);
	sqlite3_limit(database, SQLITE_LIMIT_SQL_LENGTH, MAX_STATEMENT_SIZE);
	sqlite3_progress_handler(database, STEPS_PER_PROGRESS, poll, &running->querying);
	return functions_register(database, &running->querying, running->functions);
}

static const struct table_kind *find_kind(const char *name, struct nearest *nearest)
{
	const struct table_kind *const *lists[] = { (const struct table_kind *const[]){
							    &OBJECTS_TABLE, NULL },
						    GRAPH_TABLES, THREAD_TABLES };
	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		for (const struct table_kind *const *kind = lists[i]; *kind; kind++) {
			if (strcasecmp((*kind)->name, name) == 0)
				return *kind;
			nearest_offer(nearest, (*kind)->name, (*kind)->name);
		}
	}
	return NULL;
}

static struct error *describe_table(struct table *table, const char *name)
{
	struct nearest nearest = { .wanted = name };
	table->kind = find_kind(name, &nearest);
	if (!table->kind || table->kind == &OBJECTS_TABLE) {
		struct error *error = objects_table_init(table, table->kind ? NULL : name);
		if (error && !error->remedy)
			error = error_with_remedy(error, MANUAL);
		return error ? error_with_context(nearest_suggest(&nearest, error),
						  "there is no table %.200s", name)
			     : NULL;
	}
	for (const char *const *column = table->kind->columns; *column; column++)
		TRY(table_add_column(
			table, *column,
			(struct column){ .is_hidden = table->kind->has_argument && !column[1] }));
	return NULL;
}

static struct error *add_table(struct running *running, const char *name)
{
	if (running->table_count == MOST_TABLES)
		return error_create(EXIT_FAILED, "split it",
				    "it names more than %d different tables", MOST_TABLES);
	struct table *table = calloc(1, sizeof(*table));
	if (!table)
		return error_out_of_memory();
	table->querying = &running->querying;
	struct error *error = describe_table(table, name);
	if (error) {
		table_free(table);
		return error;
	}
	TRY(table_register(running->database, name, table));
	running->tables[running->table_count++] = table;
	return NULL;
}

static struct error *suggest_names(const struct running *running, struct error *error)
{
	bool is_column = text_starts_with(error->cause, NO_COLUMN);
	if (!is_column && !text_starts_with(error->cause, NO_FUNCTION))
		return error;
	const char *name = strchr(error->cause, ':') + 2, *dot = strrchr(name, '.');
	struct nearest nearest = { .wanted = dot ? dot + 1 : name };
	for (size_t i = 0; is_column && i < running->table_count; i++)
		VECTOR_FOR_EACH (column, &running->tables[i]->columns)
			nearest_offer(&nearest, column->name, column->name);
	for (size_t i = 0; !is_column && i < PROPERTY_COUNT; i++)
		nearest_offer(&nearest, PROPERTIES[i].name, PROPERTIES[i].name);
	if (is_column)
		error = error_with_remedy(error, "SELECT * shows the columns; put a text in single "
						 "quotes");
	return nearest_suggest(&nearest, error);
}

static struct error *refuse_writing(void)
{
	return error_create(EXIT_FAILED, "give a SELECT; WITH names a partial result",
			    "a query can only read the heap");
}

static struct error *explain(struct running *running, int status)
{
	struct error *own = running->querying.viewer.error;
	const char *message = sqlite3_errmsg(running->database);
	if (own)
		return own == error_out_of_memory() ? own : error_copy(own);
	if (status == SQLITE_NOMEM)
		return error_create(EXIT_FAILED, "sort or group fewer rows, or add a LIMIT",
				    "it needs more than the %s of memory that can be spared",
				    phrase_size(running->memory).text);
	if (status == SQLITE_AUTH || strstr(message, "may not be modified"))
		return refuse_writing();
	return suggest_names(running,
			     error_create(EXIT_FAILED,
					  strstr(message, "syntax error")
						  ? "put a name with dots, or one that is a "
						    "keyword of SQL, in double quotes"
						  : MANUAL,
					  "%.300s", message));
}

// Moves `*sql` past the statement, which stays NULL if there are only blanks and comments.
static struct error *prepare(struct running *running, const char **sql)
{
	for (char name[MAX_NAME_LENGTH] = "";;) {
		const char *rest;
		int status =
			sqlite3_prepare_v2(running->database, *sql, -1, &running->statement, &rest);
		if (status == SQLITE_OK) {
			*sql = rest;
			return !running->statement || (sqlite3_stmt_readonly(running->statement) &&
						       sqlite3_column_count(running->statement))
				       ? NULL
				       : refuse_writing();
		}
		const char *message = sqlite3_errmsg(running->database);
		if (!text_starts_with(message, NO_TABLE))
			return explain(running, status);
		// SQLite has taken the first part of the name for that of a database.
		if (strcmp(name, message + strlen(NO_TABLE)) == 0)
			return error_create(EXIT_FAILED, "put a name with dots in double quotes",
					    "there is no table %.200s", name);
		TEXT_COPY(name, message + strlen(NO_TABLE));
		TRY(add_table(running, name));
	}
}

static struct error *write_rows(struct running *running, const struct query_request *request)
{
	struct results results;
	struct error *error =
		results_begin(&results, running->querying.inspection, request, running->statement);
	int status = SQLITE_DONE;
	while (!error && (status = sqlite3_step(running->statement)) == SQLITE_ROW &&
	       (!request->most_rows || results.row_count < request->most_rows))
		error = results_add(&results);
	if (!error && status != SQLITE_ROW && status != SQLITE_DONE)
		error = explain(running, status);
	return results_end(&results, error, !error && status == SQLITE_ROW);
}

static struct error *run_statement(struct inspection *inspection,
				   const struct query_request *request, const char **sql)
{
	struct open_heap *heap = &inspection->heap;
	saved_index_review(&heap->index);
	struct allowance *allowance = heap->graph.allowance;
	uint64_t aside = allowance->aside;
	// The rest is for the tree and the indexes, which may yet be wanted.
	struct running running = { .querying = { inspection, heap, &heap->graph },
				   .memory =
					   max_u64(allowance_spare(allowance) / 2, LEAST_MEMORY) };
	running.querying.viewer = inspection_viewer(inspection, &running.querying.texts);
	running.querying.viewer.shows_whole_names = !inspection->hides_values;
	allowance->aside += running.memory;
	struct error *error = open_database(&running);
	if (!error)
		error = prepare(&running, sql);
	if (!error && running.statement)
		error = write_rows(&running, request);
	sqlite3_finalize(running.statement);
	sqlite3_close(running.database);
	allowance->aside = aside;
	error = error_first(error, viewer_finish(&running.querying.viewer));
	names_deinit(&running.querying.texts);
	buffer_deinit(&running.querying.text);
	return open_heap_explain(heap, error);
}

struct error *query_run(struct inspection *inspection, const struct query_request *request)
{
	for (const char *sql = request->sql; *sql;)
		TRY(run_statement(inspection, request, &sql));
	return NULL;
}
