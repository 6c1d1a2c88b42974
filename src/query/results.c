#include "query/results.h"

#include "analysis/graph/literals.h"
#include "base/escape.h"
#include "base/phrase.h"

#define QUERY_SCHEMA 1
#define HELD_ROWS 100
#define WIDEST_COLUMN 80 // a longer cell pushes its row's others to the right
#define LONGEST_CELL 200 // in a table
#define PART_SIZE (16 * KIB)

static bool starts_character(char byte)
{
	return (byte & 0xc0) != 0x80;
}

static size_t count_characters(const char *text)
{
	size_t count = 0;
	for (; *text; text++)
		count += starts_character(*text);
	return count;
}

static bool is_number(sqlite3_stmt *statement, int column)
{
	int type = sqlite3_column_type(statement, column);
	return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

// NULL for SQL's NULL. SQLite's own text for a real number has too few digits.
static const char *text_of(sqlite3_stmt *statement, int column, struct buffer *scratch)
{
	scratch->size = 0;
	if (sqlite3_column_type(statement, column) == SQLITE_BLOB) {
		const uint8_t *bytes = sqlite3_column_blob(statement, column);
		for (int i = 0; i < sqlite3_column_bytes(statement, column); i++)
			buffer_printf(scratch, "%02x", bytes[i]);
		return buffer_text(scratch);
	}
	if (sqlite3_column_type(statement, column) != SQLITE_FLOAT)
		return (const char *)sqlite3_column_text(statement, column);
	double real = sqlite3_column_double(statement, column);
	struct field value = { .type = TYPE_DOUBLE };
	memcpy(&value.bits, &real, sizeof(real));
	literal_append(NULL, value, scratch);
	return buffer_text(scratch);
}

static void hold_cell(struct results *results, int column, const char *text, bool is_numeric)
{
	struct buffer *held = &results->held, cut = { 0 };
	size_t length = 0, start = held->size;
	for (size_t count = 0;
	     text[length] && (count += starts_character(text[length])) <= LONGEST_CELL;)
		length++;
	buffer_append(&cut, text, length);
	buffer_printf(&cut, "%s", text[length] ? "..." : "");
	struct buffer shown = { 0 };
	escape_for_terminal(&shown, buffer_text(&cut));
	buffer_move(held, &shown);
	buffer_append(held, "", 1);
	held->failed |= cut.failed;
	buffer_deinit(&cut);
	struct text_column *shape = &results->columns[column];
	if (held->failed || results->row_count > HELD_ROWS)
		return;
	shape->has_numbers |= is_numeric;
	shape->width = min_u64(max_u64(shape->width, count_characters((char *)held->bytes + start)),
			       WIDEST_COLUMN);
}

static void release_cells(struct results *results)
{
	struct buffer *to = &results->json.text;
	const char *cell = (const char *)results->held.bytes;
	to->failed |= results->held.failed;
	for (size_t at = 0, column = 0; at < results->held.size && !to->failed;
	     at += strlen(cell + at) + 1, column = (column + 1) % (size_t)results->column_count) {
		const struct text_column *shape = &results->columns[column];
		const char *text = cell + at;
		int padding = (int)subtract_or_zero(shape->width, count_characters(text));
		bool is_last = column + 1 == (size_t)results->column_count;
		buffer_printf(to, "%*s%s%*s%s", shape->has_numbers ? padding : 0, "", text,
			      shape->has_numbers || is_last ? 0 : padding, "",
			      is_last ? "\n" : "  ");
	}
	results->held.size = 0;
}

// A spreadsheet would take a text that begins so for a formula.
static void append_csv(struct buffer *to, const char *text)
{
	struct buffer shown = { 0 };
	char first = text[strspn(text, " ")];
	escape_for_terminal(&shown, text);
	buffer_printf(to, "\"%s", first && strchr("=+-@", first) ? "'" : "");
	for (size_t i = 0; i < shown.size; i++)
		buffer_append(to, shown.bytes[i] == '"' ? "\"\"" : (char *)shown.bytes + i,
			      shown.bytes[i] == '"' ? 2 : 1);
	buffer_append(to, "\"", 1);
	to->failed |= shown.failed;
	buffer_deinit(&shown);
}

static void add_cell(struct results *results, int column, const char *text, bool is_numeric)
{
	struct json *json = &results->json;
	if (results->request->format == FORMAT_TEXT) {
		hold_cell(results, column, text ? text : "NULL", is_numeric);
	} else if (results->request->format == FORMAT_CSV) {
		buffer_printf(&json->text, "%s%s", column ? "," : "", is_numeric ? text : "");
		if (text && !is_numeric)
			append_csv(&json->text, text);
		if (column + 1 == results->column_count)
			buffer_append(&json->text, "\r\n", 2);
	} else if (is_numeric && !strstr(text, "Infinity")) {
		json_verbatim(json, NULL, text);
	} else {
		json_exact_text(json, NULL, text);
	}
}

static struct error *write_part(struct results *results)
{
	struct text_sink sink = results->request->sink;
	TRY(buffer_check(&results->json.text));
	struct error *error = sink.write(sink.context, &results->json.text);
	results->json.text.size = 0;
	return error;
}

struct error *results_begin(struct results *results, const struct inspection *inspection,
			    const struct query_request *request, sqlite3_stmt *statement)
{
	int count = sqlite3_column_count(statement);
	*results = (struct results){ request, statement, count, .json.is_one_line = true,
				     .columns = calloc((size_t)count, sizeof(*results->columns)) };
	struct json *json = &results->json;
	if (request->format == FORMAT_JSON) {
		json_open(json, NULL, '{');
		json_unsigned(json, "schema", QUERY_SCHEMA);
		json_text(json, "command", "query");
		json_heap_file(json, &inspection->file);
		json_flag(json, "redacted", inspection->is_redacted);
		json_open(json, "columns", '[');
	}
	for (int column = 0; column < count && results->columns; column++)
		add_cell(results, column, sqlite3_column_name(statement, column), false);
	if (request->format == FORMAT_JSON) {
		json_close(json, ']');
		json_open(json, "rows", '[');
	}
	return results->columns ? NULL : error_out_of_memory();
}

struct error *results_add(struct results *results)
{
	bool is_json = results->request->format == FORMAT_JSON;
	struct buffer scratch = { 0 };
	results->row_count++;
	if (is_json)
		json_open(&results->json, NULL, '[');
	for (int column = 0; column < results->column_count; column++) {
		bool is_numeric = is_number(results->statement, column),
		     is_null = sqlite3_column_type(results->statement, column) == SQLITE_NULL;
		const char *text = text_of(results->statement, column, &scratch);
		results->json.text.failed |= scratch.failed || (!text && !is_null);
		add_cell(results, column, text, is_numeric && text);
	}
	buffer_deinit(&scratch);
	if (is_json)
		json_close(&results->json, ']');
	if (results->row_count >= HELD_ROWS)
		release_cells(results);
	return results->json.text.size >= PART_SIZE || results->row_count == HELD_ROWS
		       ? write_part(results)
		       : buffer_check(&results->json.text);
}

struct error *results_end(struct results *results, struct error *error, bool has_more)
{
	struct json *json = &results->json;
	release_cells(results);
	if (results->request->format == FORMAT_JSON) {
		json_close(json, ']');
		json_flag(json, "complete", !error && !has_more);
		json_close(json, '}');
	} else if (has_more) {
		buffer_printf(&json->text, "(more rows follow)\n");
	}
	// A header alone would look like an empty result.
	if (!error || results->row_count)
		error = error_first(error, write_part(results));
	buffer_deinit(&json->text);
	buffer_deinit(&results->held);
	free(results->columns);
	return error;
}
