// Writes JSON, indented. `key` is NULL inside an array and at the top.
#pragma once

#include "base/containers/buffer.h"

// Zero it to start.
struct json {
	struct buffer text;
	unsigned depth;
	bool after_value;
	bool is_one_line; // may be set at the start
};

// `bracket` is one of {[ for json_open and of }] for json_close.
void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);

// An object if `present`, to be closed by the caller; else null.
bool json_open_if(struct json *json, const char *key, bool present);

// NULL and the empty text are null. Broken UTF-8 becomes U+FFFD.
void json_text(struct json *json, const char *key, const char *text);
void json_exact_text(struct json *json, const char *key, const char *text); // only NULL is null
void json_signed(struct json *json, const char *key, int64_t value);
void json_unsigned(struct json *json, const char *key, uint64_t value);
void json_unsigned_if(struct json *json, const char *key, bool present, uint64_t value); // or null
void json_unsigned_or_null(struct json *json, const char *key, uint64_t value);		 // for 0
void json_decimal(struct json *json, const char *key, double value);
void json_verbatim(struct json *json, const char *key, const char *value); // which is JSON
void json_flag(struct json *json, const char *key, bool value);
