#include "native/libraries.h"

#include <ctype.h>

#include "base/text.h"

#define MAX_LIBRARIES 4096
#define MAX_MAPPINGS_BEFORE_CODE 8
#define MAX_MANGLED_SIZE 256
#define LONGEST_VERSION 2 // digits in a row

// Programs map data files too, some of which are slow to read.
static bool has_code(const struct maps *maps, const struct mapping *first)
{
	const struct mapping *end = maps->all.items + maps->all.count;
	for (const struct mapping *at = first; at < end && at - first < MAX_MAPPINGS_BEFORE_CODE;
	     at++)
		if (at->executable && strcmp(at->path, first->path) == 0)
			return true;
	return false;
}

// A library that was unpacked from a jar has random digits in its name, which differ in each run.
static void take_name(const char *path, char *to, size_t size)
{
	size_t length = 0;
	for (const char *at = strrchr(path, '/') + 1; *at && *at != ' ' && length + 1 < size;) {
		size_t digits = strspn(at, "0123456789");
		if (digits > LONGEST_VERSION) {
			at += digits;
			continue;
		}
		to[length++] = isgraph((unsigned char)*at) ? *at : '?';
		at++;
	}
	to[length] = 0;
}

struct error *libraries_list(const struct memory *memory, const struct maps *maps,
			     library_vector *ret)
{
	uint64_t last_end = 0;
	size_t tries = 0;
	VECTOR_FOR_EACH (mapping, &maps->all) {
		if (mapping->file_offset || mapping->shared || *mapping->path != '/' ||
		    mapping->start < last_end || !has_code(maps, mapping) ||
		    tries++ >= MAX_LIBRARIES)
			continue;
		struct library library;
		struct error *error = library_from_memory(memory, maps, mapping, &library);
		struct loaded_library loaded = { .start = mapping->start,
						 .end = max_u64(library.data_end, library.text_end),
						 .data = { library.data_start, library.data_end } };
		bool is_sound = !error && loaded.end - loaded.start < 4 * GIB;
		error_free(error);
		if (!is_sound)
			continue;
		take_name(mapping->path, loaded.name, sizeof(loaded.name));
		TRY(VECTOR_PUSH(ret, loaded));
		last_end = loaded.end;
	}
	return NULL;
}

const struct loaded_library *libraries_find(const library_vector *libraries, uint64_t address)
{
	return RANGE_FIND(libraries, address);
}

const char *libraries_allocator(const library_vector *libraries)
{
	static const struct {
		const char *file, *name;
	} known[] = { { "libjemalloc", "jemalloc" },
		      { "libtcmalloc", "tcmalloc" },
		      { "libmimalloc", "mimalloc" },
		      { "ld-musl", "musl" } };
	for (size_t i = 0; i < COUNT_OF(known); i++)
		VECTOR_FOR_EACH (library, libraries)
			if (text_starts_with(library->name, known[i].file))
				return known[i].name;
	// musl's name where ld-musl is only a link. That of glibc has a version.
	VECTOR_FOR_EACH (library, libraries)
		if (strcmp(library->name, "libc.so") == 0)
			return "musl";
	return NULL;
}

// In the Itanium C++ ABI each part of a name is its length and its letters. What follows those,
// such as a template's arguments, is left out.
static void demangle(const char *name, struct buffer *to)
{
	name += *name == '*';
	bool is_nested = *name == 'N';
	name += is_nested;
	if (text_starts_with(name, "St")) {
		buffer_printf(to, "std");
		name += 2;
	}
	for (bool goes_on = true; goes_on && isdigit((unsigned char)*name); goes_on = is_nested) {
		char *letters;
		size_t length = strtoul(name, &letters, 10), sound = 0;
		while (sound < length &&
		       (isalnum((unsigned char)letters[sound]) || letters[sound] == '_'))
			sound++;
		if (sound < length)
			return;
		buffer_printf(to, "%s%.*s", to->size ? "::" : "", (int)length, letters);
		name = letters + length;
	}
}

// The word before a virtual table leads to the type's record, whose second word is its name. That
// must be one of a library's constants, and so nothing of the program's data.
void libraries_name_class(const library_vector *libraries, struct reader *reader, uint64_t vtable,
			  char *to, size_t size)
{
	uint64_t record = read_pointer(reader, vtable - WORD);
	uint64_t name = libraries_find(libraries, record) ? read_pointer(reader, record + WORD) : 0;
	const struct loaded_library *library = libraries_find(libraries, name);
	char mangled[MAX_MANGLED_SIZE] = "";
	if (library && name < library->data.start)
		read_text(reader, name, mangled, sizeof(mangled));
	struct buffer text = { 0 };
	demangle(mangled, &text);
	text_copy(to, size, buffer_text(&text));
	buffer_deinit(&text);
}
