// The memory in a core, and the files behind it.
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/range.h"
#include "base/text.h"
#include "os/elf/core.h"
#include "os/proc/paths.h"

static int open_mapped_file(const struct core *core, const struct mapping *mapping)
{
	static const char deleted[] = " (deleted)";
	char path[PATH_MAX];
	TEXT_COPY(path, mapping->path);
	if (text_ends_with(path, deleted))
		path[strlen(path) - strlen(deleted)] = 0;
	int root = open(core->sysroot ? core->sysroot : "/", O_PATH | O_DIRECTORY | O_CLOEXEC);
	return reopen_regular_file(open_path_in_root(root, path));
}

static int descriptor_of(const struct core *core, const struct mapping *mapping)
{
	_Atomic int *slot = &core->descriptors[mapping - core->files.all.items];
	int unset = 0, file = *slot ? -1 : open_mapped_file(core, mapping);
	if (!atomic_compare_exchange_strong(slot, &unset, file) && file >= 0)
		close(file);
	return *slot;
}

bool core_stores(const struct core *core, uint64_t address)
{
	const struct core_segment *segment = RANGE_FIND(&core->segments, address);
	return segment && address - segment->start < segment->stored_size;
}

// Gives how much it has read; that ends at the latest where the source changes.
static size_t read_piece(const struct core *core, uint64_t address, uint8_t *to, size_t size)
{
	const struct core_segment *segment = RANGE_FIND(&core->segments, address);
	const struct mapping *mapping = RANGE_FIND(&core->files.all, address);
	ssize_t count = 0;
	if (segment && address - segment->start < segment->stored_size) {
		uint64_t within = address - segment->start;
		count = pread(core->file, to, min_u64(size, segment->stored_size - within),
			      (off_t)(segment->offset + within));
	} else if (mapping) {
		struct memory file = memory_of_file(descriptor_of(core, mapping));
		count = file.read(&file, mapping->file_offset + (address - mapping->start), to,
				  min_u64(size, mapping->end - address));
	}
	// Anonymous memory that was left out stays unreadable: zeros could pass for nulls.
	return count > 0 ? (size_t)count : 0;
}

static ssize_t read_core(const struct memory *memory, uint64_t address, void *to, size_t size)
{
	size_t done = 0;
	for (size_t count = 1; done < size && count; done += count)
		count = read_piece(memory->source, address + done, (uint8_t *)to + done,
				   size - done);
	return (ssize_t)done;
}

struct memory core_memory(const struct core *core)
{
	return (struct memory){ .read = read_core, .file = -1, .pid = core->pid, .source = core };
}

struct error *core_reject_library(const struct core *core, const struct mapping *mapping)
{
	return error_create(EXIT_FAILED,
			    "point --sysroot at a copy of the file system that the JVM ran in",
			    "%s%s does not match the libjvm that the core's JVM had loaded",
			    core->sysroot ? core->sysroot : "", mapping->path);
}

struct error *core_open_library(struct core *core, const struct mapping *mapping,
				struct library *ret)
{
	uint8_t in_file[LIBRARY_HEADER_SIZE], in_core[LIBRARY_HEADER_SIZE];
	int file = descriptor_of(core, mapping);
	bool have_file = file >= 0 && pread(file, in_file, sizeof(in_file), 0) == sizeof(in_file);
	if (!have_file)
		return error_create(
			EXIT_FAILED,
			"point --sysroot at a copy of the file system that the JVM ran in",
			"cannot read %s%s, the libjvm of the core's JVM",
			core->sysroot ? core->sysroot : "", mapping->path);
	// The first page has the places of the file's tables and any build id. Most cores hold it.
	struct memory memory = core_memory(core);
	TRY(memory_read(&memory, mapping->start, in_core, sizeof(in_core)));
	if (memcmp(in_core, in_file, sizeof(in_file)) != 0)
		return core_reject_library(core, mapping);
	return library_from_file(fcntl(file, F_DUPFD_CLOEXEC, 0), in_file, mapping, ret);
}
