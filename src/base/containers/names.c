#include "base/containers/names.h"

#include <string.h>

#include "base/unicode.h"

uint64_t hash_bytes(const uint8_t *bytes, size_t length)
{
	uint64_t hash = 0xcbf29ce484222325ULL;
	for (size_t i = 0; i < length; i++)
		hash = (hash ^ bytes[i]) * 0x100000001b3ULL;
	return hash;
}

struct error *names_append(struct names *names, const void *text, size_t length)
{
	if (!VECTOR_RESERVE(&names->all, names->all.count + 1))
		return error_out_of_memory();
	char *copy = malloc(length + 1);
	if (!copy)
		return error_out_of_memory();
	memcpy(copy, text, length);
	copy[length] = 0;
	names->all.items[names->all.count++] = (struct name){ copy, (uint32_t)length };
	return NULL;
}

struct error *names_intern(struct names *names, const void *text, size_t length, uint32_t *ret)
{
	// Texts with one hash take the odd keys that follow it.
	uint64_t key = hash_bytes(text, length) | 1;
	for (; index_map_get(&names->by_hash, key, ret); key += 2) {
		const struct name *name = &names->all.items[*ret - 1];
		if (name->length == length && memcmp(name->text, text, length) == 0)
			return NULL;
	}
	*ret = 0;
	TRY(names_append(names, text, length));
	*ret = (uint32_t)names->all.count;
	return index_map_put(&names->by_hash, key, *ret);
}

struct error *names_keep(struct names *names, struct buffer *text, const char **ret)
{
	uint32_t number = 0;
	struct error *error = buffer_check(text);
	if (!error)
		error = names_intern(names, buffer_text(text), text->size, &number);
	*ret = names_text(names, number);
	buffer_deinit(text);
	return error;
}

struct error *names_intern_java(struct names *names, const char *text, size_t length, uint32_t *ret)
{
	struct buffer converted = { 0 };
	unicode_append(&converted, MODIFIED_UTF_8, (const uint8_t *)text, length);
	*ret = 0;
	struct error *error = buffer_check(&converted);
	if (!error)
		error = names_intern(names, buffer_text(&converted), converted.size, ret);
	buffer_deinit(&converted);
	return error;
}

void names_deinit(struct names *names)
{
	VECTOR_FOR_EACH (name, &names->all)
		free(name->text);
	VECTOR_FREE(&names->all);
	index_map_deinit(&names->by_hash);
}
