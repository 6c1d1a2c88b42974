#include "base/phrase.h"
#include "report/waste.h"

static const struct {
	const char *key, *words, *adjective;
} kinds[WASTE_KIND_COUNT] = {
	[DUPLICATE_STRINGS] = { "duplicate_strings", "duplicate strings", "" },
	[DUPLICATE_ARRAYS] = { "duplicate_arrays", "duplicate arrays", "" },
	[EMPTY_COLLECTIONS] = { "empty_collections", "empty collections", "empty " },
	[SPARSE_COLLECTIONS] = { "sparse_collections", "sparse collections", "sparse " },
	[BOXED_NUMBERS] = { "boxed_numbers", "boxed numbers", "boxed " },
};

static bool is_duplicate(enum waste_kind kind)
{
	return kind <= DUPLICATE_ARRAYS;
}

static uint64_t sum_saved(const struct waste_view *waste)
{
	uint64_t sum = 0;
	for (enum waste_kind kind = 0; kind < WASTE_KIND_COUNT; kind++)
		sum += waste->by_kind[kind].size;
	return sum;
}

static void write_place(struct document *document, const struct waste_place *place)
{
	struct amount objects = place->objects.shallow;
	document_row(document, TEXTS(phrase_size(objects.size).text), 0);
	document_name(document, place->owner);
	document_words(document, ": %s %s", phrase_count(objects.count).text,
		       kinds[place->kind].adjective);
	if (place->kind == DUPLICATE_STRINGS)
		document_words(document, "string%s", plural(objects.count));
	else
		document_name(document, place->objects.name);
	if (is_duplicate(place->kind) && place->value_count == objects.count)
		document_words(document, " with copies elsewhere");
	else if (is_duplicate(place->kind) && place->value_count)
		document_words(document, " with %s%s value%s",
			       place->has_more_values ? "over " : "",
			       phrase_count(place->value_count).text, plural(place->value_count));
	else if (is_duplicate(place->kind))
		document_words(document, " with copies");
	for (const struct duplicated_text *each = place->texts;
	     each < place->texts + place->text_count; each++) {
		document_row(document, TEXTS(""), 1);
		document_words(document, "%s of ", phrase_count(each->copies.count).text);
		write_value(document, &each->text, false);
	}
}

void write_waste(struct document *document, const struct waste_view *waste, uint64_t whole)
{
	document_counted_heading(document, "Waste", waste->places.count, waste->place_total);
	if (waste->is_redacted) {
		document_line(document, 0);
		document_words(document,
			       VALUES_ARE_GONE " Duplicates cannot be found without them.");
	}
	document_line(document, 0);
	document_words(document, "%s (%s) could be saved", phrase_size(sum_saved(waste)).text,
		       phrase_share(sum_saved(waste), whole).text);
	const char *separator = ":";
	for (enum waste_kind kind = 0; kind < WASTE_KIND_COUNT; kind++) {
		if (!waste->by_kind[kind].size)
			continue;
		document_words(document, "%s %s in %s", separator,
			       phrase_size(waste->by_kind[kind].size).text, kinds[kind].words);
		separator = ",";
	}
	document_words(document, ".");
	if (waste->places.count)
		document_table(document, TEXTS("saved", "what to change"));
	VECTOR_FOR_EACH (place, &waste->places)
		write_place(document, place);
}

static void json_place(struct json *json, const struct waste_place *place)
{
	json_open(json, NULL, '{');
	json_text(json, "kind", kinds[place->kind].key);
	json_text(json, "owner", place->owner);
	json_text(json, "class", place->objects.name);
	json_unsigned(json, "count", place->objects.shallow.count);
	json_unsigned(json, "saved", place->objects.shallow.size);
	json_unsigned_or_null(json, "value_count", place->has_more_values ? 0 : place->value_count);
	json_address(json, "example", place->example);
	json_open(json, "texts", '[');
	for (const struct duplicated_text *each = place->texts;
	     each < place->texts + place->text_count; each++) {
		json_open(json, NULL, '{');
		json_unsigned(json, "count", each->copies.count);
		json_unsigned(json, "saved", each->copies.size);
		json_exact_text(json, "value", each->text.text);
		json_flag(json, "cut", each->text.literal == CUT_TEXT_LITERAL);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_close(json, '}');
}

void json_waste(struct json *json, const struct waste_view *waste)
{
	if (!json_open_if(json, "waste", waste->is_wanted))
		return;
	json_flag(json, "redacted", waste->is_redacted);
	json_unsigned(json, "saved", sum_saved(waste));
	for (enum waste_kind kind = 0; kind < WASTE_KIND_COUNT; kind++) {
		if (!json_open_if(json, kinds[kind].key,
				  !waste->is_redacted || !is_duplicate(kind)))
			continue;
		json_unsigned(json, "count", waste->by_kind[kind].count);
		json_unsigned(json, "saved", waste->by_kind[kind].size);
		json_close(json, '}');
	}
	json_unsigned(json, "place_count", waste->place_total);
	json_open(json, "places", '[');
	VECTOR_FOR_EACH (place, &waste->places)
		json_place(json, place);
	json_close(json, ']');
	json_close(json, '}');
}
