#include "query/functions.h"

#include "inspect/question.h"
#include "view/nearest.h"

static bool is_field_name(const struct catalog *catalog, uint32_t name, struct nearest *nearest)
{
	const char *text = catalog_text(catalog, name);
	nearest_offer(nearest, text, text);
	return strcmp(text, nearest->wanted) == 0;
}

static struct error *check_field(const struct catalog *catalog, const char *name)
{
	struct nearest nearest = { .wanted = name };
	VECTOR_FOR_EACH (class, &catalog->classes) {
		VECTOR_FOR_EACH (field, &class->fields)
			if (is_field_name(catalog, field->name, &nearest))
				return NULL;
		VECTOR_FOR_EACH (link, &class->links)
			if (is_field_name(catalog, link->name, &nearest))
				return NULL;
	}
	return nearest_suggest(&nearest, error_create(EXIT_FAILED, "see the table fields",
						      "no class has a field %.200s", name));
}

// A path that leads nowhere gives NULL, so a misspelt one must be caught before.
static struct error *check_path(const struct querying *querying, const char *path)
{
	for (struct path_step step; *path;) {
		TRY(question_read_step(&path, &step));
		if (step.kind == STEP_FIELD)
			TRY(check_field(&querying->graph->catalog, step.text));
	}
	return NULL;
}

// A question of its own for each row would be too slow for an id alone.
static struct error *find_subject(struct querying *querying, sqlite3_context *context,
				  sqlite3_value *start, sqlite3_value *path, struct field *ret)
{
	uint32_t node = querying_find(querying, start);
	const char *text = (const char *)sqlite3_value_text(start),
		   *steps = path ? (const char *)sqlite3_value_text(path) : "";
	*ret = (struct field){ .type = TYPE_REFERENCE, .bits = steps ? node : 0 };
	if (!text || !steps || (node && !*steps))
		return NULL;
	char question[MAX_QUESTION_LENGTH + 1];
	sqlite3_snprintf(sizeof(question), question, "%s%s%s", text,
			 strchr(".[", *steps) ? "" : ".", steps);
	if (node && strlen(question) < MAX_QUESTION_LENGTH && !sqlite3_get_auxdata(context, 1)) {
		TRY(check_path(querying, question + strlen(text)));
		sqlite3_set_auxdata(context, 1, querying, NULL);
	}
	return querying_resolve(querying, question, node != 0, ret);
}

static void call(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	const struct function *function = sqlite3_user_data(context);
	struct querying *querying = function->querying;
	struct field value;
	struct cell cell = NULL_CELL;
	querying_check(querying, find_subject(querying, context, arguments[0],
					      count > 1 ? arguments[1] : NULL, &value));
	if (value.type != TYPE_REFERENCE && strcmp(function->property->name, "value") == 0)
		cell = cell_value(querying, value);
	else if (value.type == TYPE_REFERENCE && value.bits)
		cell = function->property->find(querying, (uint32_t)value.bits);
	cell_give(querying, cell, context);
}

struct error *functions_register(sqlite3 *database, struct querying *querying,
				 struct function ret[static PROPERTY_COUNT])
{
	for (size_t i = 0; i < PROPERTY_COUNT; i++) {
		ret[i] = (struct function){ querying, &PROPERTIES[i] };
		for (int count = 1; count <= 2; count++)
			if (sqlite3_create_function(database, PROPERTIES[i].name, count,
						    SQLITE_UTF8 | SQLITE_DETERMINISTIC, &ret[i],
						    call, NULL, NULL) != SQLITE_OK)
				return error_out_of_memory();
	}
	return NULL;
}
