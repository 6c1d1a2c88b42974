#include "hotspot/vm/perf_data.h"

#include <unistd.h>

#include "base/numbers.h"
#include "os/proc/paths.h"

#define MAX_PERF_DATA_SIZE (2 * MIB)

// Offsets in the file's prologue, and in each entry.
enum {
	FIRST_ENTRY = 24,
	PROLOGUE_SIZE = 32
};
enum {
	ENTRY_LENGTH = 0,
	ENTRY_NAME = 4,
	ENTRY_VALUE = 16,
	ENTRY_HEADER_SIZE = 20
};

const struct mapping *perf_data_find_file(const struct process *process, const struct maps *maps)
{
	VECTOR_FOR_EACH (mapping, &maps->all) {
		const char *name = strrchr(mapping->path, '/');
		if (name && strstr(mapping->path, PERF_DATA_DIRECTORY) &&
		    strtol(name + 1, NULL, 10) == process->inner_pid)
			return mapping;
	}
	return NULL;
}

int perf_data_open_file(const struct process *process, const struct maps *maps, struct buffer *ret)
{
	const struct mapping *mapping = perf_data_find_file(process, maps);
	int file = mapping ? reopen_regular_file(process_open_path(process, mapping->path)) : -1;
	if (file < 0)
		return -1;
	size_t size = min_u64(mapping->end - mapping->start, MAX_PERF_DATA_SIZE);
	uint8_t *bytes = buffer_extend(ret, size);
	if (bytes && pread(file, bytes, size, 0) != (ssize_t)size)
		ret->size = 0;
	return file;
}

void perf_data_read_file(const struct process *process, const struct maps *maps, struct buffer *ret)
{
	int file = perf_data_open_file(process, maps, ret);
	if (file >= 0)
		close(file);
}

uint64_t perf_data_read_memory(const struct memory *memory, const struct vm_entries *entries,
			       struct buffer *ret)
{
	uint64_t start = 0, end = 0;
	if (!memory_peek(memory, entries->of[VM_COUNTERS_START].value, &start, sizeof(start)) ||
	    !memory_peek(memory, entries->of[VM_COUNTERS_END].value, &end, sizeof(end)) ||
	    end - start > MAX_PERF_DATA_SIZE)
		return 0;
	uint8_t *bytes = buffer_extend(ret, end - start);
	return bytes && memory_peek(memory, start, bytes, end - start) ? start : 0;
}

size_t perf_data_find(const struct buffer *data, const char *name)
{
	if (data->size < PROLOGUE_SIZE)
		return 0;
	size_t name_size = strlen(name) + 1;
	for (size_t at = load_u32(data->bytes + FIRST_ENTRY), length;
	     at + ENTRY_HEADER_SIZE <= data->size; at += length) {
		const uint8_t *entry = data->bytes + at;
		length = load_u32(entry + ENTRY_LENGTH);
		if (length < ENTRY_HEADER_SIZE || length > data->size - at)
			break;
		size_t name_at = load_u32(entry + ENTRY_NAME),
		       value_at = load_u32(entry + ENTRY_VALUE);
		if (name_at + name_size <= length && value_at < length &&
		    memcmp(entry + name_at, name, name_size) == 0)
			return at + value_at;
	}
	return 0;
}

const char *perf_data_text(struct buffer *data, const char *name)
{
	size_t offset = perf_data_find(data, name);
	return offset ? buffer_text(data) + offset : "";
}
