#include "base/json.h"

#include <inttypes.h>

#include "base/escape.h"

static void begin_value(struct json *json, const char *key)
{
	if (json->depth && json->is_one_line)
		buffer_printf(&json->text, "%s", json->after_value ? ", " : "");
	else if (json->depth)
		buffer_printf(&json->text, "%s\n%*s", json->after_value ? "," : "",
			      2 * (int)json->depth, "");
	if (key)
		buffer_printf(&json->text, "\"%s\": ", key);
	json->after_value = true;
}

void json_open(struct json *json, const char *key, char bracket)
{
	begin_value(json, key);
	buffer_append(&json->text, &bracket, 1);
	json->depth++;
	json->after_value = false;
}

void json_close(struct json *json, char bracket)
{
	json->depth--;
	if (json->after_value && !json->is_one_line)
		buffer_printf(&json->text, "\n%*s", 2 * (int)json->depth, "");
	buffer_printf(&json->text, "%c%s", bracket, json->depth ? "" : "\n");
	json->after_value = true;
}

void json_text(struct json *json, const char *key, const char *text)
{
	json_exact_text(json, key, text && *text ? text : NULL);
}

void json_exact_text(struct json *json, const char *key, const char *text)
{
	begin_value(json, key);
	if (!text) {
		buffer_printf(&json->text, "null");
		return;
	}
	buffer_append(&json->text, "\"", 1);
	while (*text) {
		uint32_t character;
		unsigned length = utf8_decode(text, &character);
		if (!length)
			buffer_printf(&json->text, "\\ufffd");
		else if (character == '"' || character == '\\')
			buffer_printf(&json->text, "\\%c", *text);
		else if (escape_is_needed(text, character))
			buffer_printf(&json->text, "\\u%04x", character);
		else
			buffer_append(&json->text, text, length);
		text += length ? length : 1;
	}
	buffer_append(&json->text, "\"", 1);
}

void json_unsigned(struct json *json, const char *key, uint64_t value)
{
	begin_value(json, key);
	buffer_printf(&json->text, "%" PRIu64, value);
}

void json_signed(struct json *json, const char *key, int64_t value)
{
	begin_value(json, key);
	buffer_printf(&json->text, "%" PRId64, value);
}

void json_decimal(struct json *json, const char *key, double value)
{
	begin_value(json, key);
	buffer_printf(&json->text, "%.3f", value);
}

void json_verbatim(struct json *json, const char *key, const char *value)
{
	begin_value(json, key);
	buffer_printf(&json->text, "%s", value);
}

void json_flag(struct json *json, const char *key, bool value)
{
	begin_value(json, key);
	buffer_printf(&json->text, "%s", value ? "true" : "false");
}

bool json_open_if(struct json *json, const char *key, bool present)
{
	if (present)
		json_open(json, key, '{');
	else
		json_text(json, key, NULL);
	return present;
}

void json_unsigned_if(struct json *json, const char *key, bool present, uint64_t value)
{
	if (present)
		json_unsigned(json, key, value);
	else
		json_text(json, key, NULL);
}

void json_unsigned_or_null(struct json *json, const char *key, uint64_t value)
{
	json_unsigned_if(json, key, value != 0, value);
}
