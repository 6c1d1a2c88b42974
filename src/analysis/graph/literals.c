#include "analysis/graph/literals.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "analysis/graph/texts.h"
#include "base/text.h"
#include "base/unicode.h"

// With the fewest digits that give the same number again, as Double.toString does.
static void append_decimal(struct buffer *to, double value, bool is_float)
{
	if (!isfinite(value)) {
		buffer_printf(to, "%s",
			      isnan(value) ? "NaN"
			      : value < 0  ? "-Infinity"
					   : "Infinity");
		return;
	}
	char text[32];
	int decimals = 0;
	do
		snprintf(text, sizeof(text), "%.*e", ++decimals, value);
	while (decimals < 16 && (is_float ? strtof(text, NULL) : strtod(text, NULL)) != value);
	const char *mark = strchr(text, 'e');
	int exponent = (int)strtol(mark + 1, NULL, 10);
	if (exponent < -3 || exponent >= 7) {
		buffer_printf(to, "%.*sE%d", (int)(mark - text), text, exponent);
		return;
	}
	decimals -= exponent + (mark[-1] == '0');
	buffer_printf(to, "%.*f", decimals > 1 ? decimals : 1, strtod(text, NULL));
}

static void append_primitive(struct buffer *to, struct field value)
{
	union {
		uint32_t bits;
		float number;
	} single = { (uint32_t)value.bits };
	union {
		uint64_t bits;
		double number;
	} wide = { value.bits };
	uint8_t character[2];
	store_be16(character, (uint16_t)value.bits);
	if (value.type == TYPE_BOOLEAN)
		buffer_printf(to, "%s", value.bits ? "true" : "false");
	else if (value.type == TYPE_CHAR)
		unicode_append(to, UTF_16_BIG, character, sizeof(character));
	else if (value.type == TYPE_FLOAT)
		append_decimal(to, single.number, true);
	else if (value.type == TYPE_DOUBLE)
		append_decimal(to, wide.number, false);
	else
		buffer_printf(to, "%" PRId64, (int64_t)value.bits);
}

// An object that is being put into words.
struct subject {
	struct value_reader *values;
	uint32_t node;
	struct buffer *to;
	bool is_whole;
};

static int64_t number(struct subject subject, const char *name)
{
	struct field field = { 0 };
	fields_get(subject.values, subject.node, name, &field);
	return field.type == TYPE_REFERENCE ? 0 : (int64_t)field.bits;
}

static struct subject part(struct subject subject, const char *name)
{
	subject.node = graph_field(subject.values->graph, subject.node, name);
	return subject;
}

static enum literal append_text(struct subject text)
{
	struct field count = { .bits = UINT32_MAX };
	fields_get(text.values, text.node, "count", &count);
	// Up to JDK 6, strings share their arrays.
	struct text_part wanted = { .is_utf_16 = number(text, "coder") != 0,
				    .start = (uint32_t)number(text, "offset"),
				    .length = (uint32_t)count.bits };
	uint32_t limit = text.is_whole ? MAX_WHOLE_LENGTH : MAX_LITERAL_LENGTH,
		 length = texts_append(text.values, part(text, "value").node, wanted, limit,
				       text.to);
	return length > limit ? CUT_TEXT_LITERAL : TEXT_LITERAL;
}

static bool open_box(struct subject box, struct field *ret)
{
	if (!fields_get(box.values, box.node, "value", ret) || ret->type == TYPE_REFERENCE)
		return false;
	if (text_ends_with(graph_class_name(box.values->graph, box.node), "/AtomicBoolean"))
		ret->type = TYPE_BOOLEAN;
	return true;
}

static bool append_box(struct subject box)
{
	struct field value = { 0 };
	if (!open_box(box, &value))
		return false;
	append_primitive(box.to, value);
	return true;
}

static bool append_enum(struct subject constant)
{
	return part(constant, "name").node && append_text(part(constant, "name"));
}

static bool append_uuid(struct subject uuid)
{
	uint64_t high = (uint64_t)number(uuid, "mostSigBits"),
		 low = (uint64_t)number(uuid, "leastSigBits");
	buffer_printf(uuid.to, "%08" PRIx64 "-%04x-%04x-%04x-%012" PRIx64, high >> 32,
		      (uint16_t)(high >> 16), (uint16_t)high, (uint16_t)(low >> 48),
		      low << 16 >> 16);
	return true;
}

static bool append_moment(struct buffer *to, const char *format, int64_t seconds)
{
	char text[64];
	struct tm parts;
	if (!gmtime_r(&(time_t){ seconds }, &parts))
		return false;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
	buffer_append(to, text, strftime(text, sizeof(text), format, &parts));
#pragma GCC diagnostic pop
	return true;
}

static void append_fraction(struct buffer *to, int64_t nanoseconds)
{
	int digits = 9;
	for (; digits && nanoseconds % 1000 == 0; digits -= 3)
		nanoseconds /= 1000;
	if (digits)
		buffer_printf(to, ".%0*" PRId64, digits, nanoseconds);
}

// Once a Date has been changed through a calendar, only that has the time.
static bool append_date(struct subject date)
{
	struct subject calendar = part(date, "cdate");
	if (calendar.node && !number(calendar, "normalized"))
		return false;
	int64_t milliseconds = number(date, "fastTime");
	int64_t seconds = milliseconds / 1000 - (milliseconds % 1000 < 0);
	if (!append_moment(date.to, date.is_whole ? "%FT%T" : "%a %b %d %T UTC %Y", seconds))
		return false;
	if (date.is_whole)
		buffer_printf(date.to, ".%03dZ", (int)((milliseconds % 1000 + 1000) % 1000));
	return true;
}

static bool append_instant(struct subject instant)
{
	if (!append_moment(instant.to, "%FT%T", number(instant, "seconds")))
		return false;
	append_fraction(instant.to, number(instant, "nanos"));
	buffer_printf(instant.to, "Z");
	return true;
}

static bool append_day(struct subject day)
{
	buffer_printf(day.to, "%04d-%02d-%02d", (int)number(day, "year"), (int)number(day, "month"),
		      (int)number(day, "day"));
	return true;
}

static bool append_time(struct subject time)
{
	buffer_printf(time.to, "%02d:%02d", (int)number(time, "hour"), (int)number(time, "minute"));
	if (number(time, "second") || number(time, "nano"))
		buffer_printf(time.to, ":%02d", (int)number(time, "second"));
	append_fraction(time.to, number(time, "nano"));
	return true;
}

static bool append_day_and_time(struct subject both)
{
	append_day(part(both, "date"));
	buffer_printf(both.to, "T");
	return append_time(part(both, "time"));
}

static bool append_with_zone(struct subject moment)
{
	struct subject offset = part(moment, "offset"), zone = part(moment, "zone");
	append_day_and_time(part(moment, "dateTime"));
	append_text(part(offset, "id"));
	if (zone.node && zone.node != offset.node) {
		buffer_printf(moment.to, "[");
		append_text(part(zone, "id"));
		buffer_printf(moment.to, "]");
	}
	return true;
}

// These stand for their subclasses too.
static const struct known_class {
	const char *class;
	bool (*append)(struct subject subject); // NULL for a text
} known[] = {
	{ "java/lang/String", NULL },
	{ "java/lang/AbstractStringBuilder", NULL },
	{ "java/lang/Boolean", append_box },
	{ "java/lang/Character", append_box },
	{ "java/lang/Byte", append_box },
	{ "java/lang/Short", append_box },
	{ "java/lang/Integer", append_box },
	{ "java/lang/Long", append_box },
	{ "java/lang/Float", append_box },
	{ "java/lang/Double", append_box },
	{ "java/util/concurrent/atomic/AtomicBoolean", append_box },
	{ "java/util/concurrent/atomic/AtomicInteger", append_box },
	{ "java/util/concurrent/atomic/AtomicLong", append_box },
	{ "java/lang/Enum", append_enum },
	{ "java/util/UUID", append_uuid },
	{ "java/util/Date", append_date },
	{ "java/time/Instant", append_instant },
	{ "java/time/LocalDate", append_day },
	{ "java/time/LocalTime", append_time },
	{ "java/time/LocalDateTime", append_day_and_time },
	{ "java/time/OffsetDateTime", append_with_zone },
	{ "java/time/ZonedDateTime", append_with_zone },
};

static const struct known_class *find_known(const struct graph *graph, uint32_t node,
					    bool *ret_is_subclass)
{
	const struct heap_class *class = node ? graph_class(graph, node) : NULL;
	for (unsigned depth = 0; class && depth < MAX_ANCESTORS;
	     depth++, class = graph_super(graph, class)) {
		const char *name = catalog_text(&graph->catalog, class->name);
		*ret_is_subclass = depth > 0;
		for (size_t i = 0; text_starts_with(name, "java/") && i < COUNT_OF(known); i++)
			if (strcmp(name, known[i].class) == 0)
				return &known[i];
	}
	return NULL;
}

static enum literal append_known(const struct known_class *class, struct subject subject)
{
	return !class			? NO_LITERAL
	       : !class->append		? append_text(subject)
	       : class->append(subject) ? PLAIN_LITERAL
					: NO_LITERAL;
}

enum literal literal_append(struct value_reader *values, struct field value, struct buffer *to)
{
	if (value.type != TYPE_REFERENCE) {
		append_primitive(to, value);
		return PLAIN_LITERAL;
	}
	bool is_subclass;
	return append_known(find_known(values->graph, (uint32_t)value.bits, &is_subclass),
			    (struct subject){ values, (uint32_t)value.bits, to });
}

enum literal literal_read_whole(struct value_reader *values, struct field *value, struct buffer *to)
{
	if (value->type != TYPE_REFERENCE)
		return PLAIN_LITERAL;
	bool is_subclass;
	struct subject subject = { values, (uint32_t)value->bits, to, .is_whole = true };
	const struct known_class *class = find_known(values->graph, subject.node, &is_subclass);
	if (!class || class->append != append_box)
		return append_known(class, subject);
	// Libraries extend the atomics for their state, and such an object is no number.
	struct field inside;
	if (is_subclass || !open_box(subject, &inside))
		return NO_LITERAL;
	*value = inside;
	return PLAIN_LITERAL;
}
