#include "os/elf/library.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/numbers.h"
#include "os/proc/paths.h"

#define MAX_DATA_SIZE (256 * MIB)
#define MAX_SEGMENTS 128

static void add_segment(struct library *library, const Elf64_Phdr *segment)
{
	uint64_t start = library->bias + segment->p_vaddr;
	if (segment->p_type == PT_DYNAMIC)
		library->dynamic = start;
	if (segment->p_type != PT_LOAD)
		return;
	if (segment->p_flags & PF_X)
		library->text_end = start + segment->p_memsz;
	// Of several writable segments, the one with the zeroed variables.
	if (segment->p_flags & PF_W &&
	    (segment->p_memsz > segment->p_filesz || !library->data_end)) {
		library->data_start = align_up(start, sizeof(uint64_t));
		library->data_end = align_down(start + min_u64(segment->p_memsz, MAX_DATA_SIZE),
					       sizeof(uint64_t));
	}
}

// `source` has the program headers at `address`.
static struct error *describe(const Elf64_Ehdr *header, const struct memory *source,
			      uint64_t address, const struct mapping *mapping, struct library *ret)
{
	if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
	    header->e_ident[EI_CLASS] != ELFCLASS64 || !elf_machine_is_known(header->e_machine))
		return error_create(EXIT_NO_JVM, "use --method jvm",
				    "%s is no library for x86-64 or aarch64", mapping->path);
	ret->machine = header->e_machine;
	Elf64_Phdr segments[MAX_SEGMENTS];
	if (header->e_phnum > MAX_SEGMENTS ||
	    !memory_peek(source, address, segments, header->e_phnum * sizeof(*segments)))
		return error_create(EXIT_NO_JVM, "use --method jvm",
				    "cannot read the program headers of %s", mapping->path);
	for (unsigned i = 0; i < header->e_phnum; i++)
		if (segments[i].p_type == PT_LOAD && segments[i].p_offset == 0)
			ret->bias = mapping->start - segments[i].p_vaddr;
	for (unsigned i = 0; i < header->e_phnum; i++)
		add_segment(ret, &segments[i]);
	return NULL;
}

struct error *library_from_file(int file, const uint8_t page[LIBRARY_HEADER_SIZE],
				const struct mapping *mapping, struct library *ret)
{
	*ret = (struct library){ .file = file };
	Elf64_Ehdr header;
	memcpy(&header, page, sizeof(header));
	struct memory source = memory_of_file(file);
	return describe(&header, &source, header.e_phoff, mapping, ret);
}

// Where the loader has put this offset of the library's file, or 0.
static uint64_t address_of_offset(const struct maps *maps, const struct mapping *first,
				  uint64_t offset)
{
	VECTOR_FOR_EACH (mapping, &maps->all)
		if (mapping->start >= first->start && strcmp(mapping->path, first->path) == 0 &&
		    offset - mapping->file_offset < mapping->end - mapping->start)
			return mapping->start + (offset - mapping->file_offset);
	return 0;
}

// The program headers need not be in the first mapping: patchelf may move them to a last segment.
struct error *library_from_memory(const struct memory *memory, const struct maps *maps,
				  const struct mapping *mapping, struct library *ret)
{
	*ret = (struct library){ .file = -1 };
	Elf64_Ehdr header;
	TRY(memory_read(memory, mapping->start, &header, sizeof(header)));
	return describe(&header, memory, address_of_offset(maps, mapping, header.e_phoff), mapping,
			ret);
}

static struct error *describe_without_file(const struct process *process,
					   const struct memory *memory,
					   const struct mapping *mapping, struct library *ret)
{
	struct maps maps;
	TRY(maps_read(process, &maps));
	struct error *error = library_from_memory(memory, &maps, mapping, ret);
	maps_deinit(&maps);
	return error;
}

// The first page holds the places of the file's tables and, where there is one, the build id.
static int keep_if_same(int file, const uint8_t *loaded_page)
{
	uint8_t page[LIBRARY_HEADER_SIZE];
	if (file < 0 || (pread(file, page, sizeof(page), 0) == sizeof(page) &&
			 memcmp(page, loaded_page, sizeof(page)) == 0))
		return file;
	close(file);
	return -1;
}

static int open_loaded_file(const struct process *process, const struct mapping *mapping,
			    const uint8_t *page)
{
	// map_files reaches even a deleted file, but only root may use it.
	char name[64];
	snprintf(name, sizeof(name), "map_files/%" PRIx64 "-%" PRIx64, mapping->start,
		 mapping->end);
	int file = reopen_regular_file(openat(process->directory, name, O_PATH | O_CLOEXEC));
	if (file < 0)
		file = reopen_regular_file(process_open_path(process, mapping->path));
	return keep_if_same(file, page);
}

struct error *library_open(const struct process *process, const struct memory *memory,
			   const struct mapping *mapping, struct library *ret)
{
	*ret = (struct library){ .file = -1 };
	uint8_t page[LIBRARY_HEADER_SIZE];
	TRY(memory_read(memory, mapping->start, page, sizeof(page)));
	int file = open_loaded_file(process, mapping, page);
	TRY(file >= 0 ? library_from_file(file, page, mapping, ret)
		      : describe_without_file(process, memory, mapping, ret));
	// Its registers are the emulator's.
	return ret->machine == OWN_MACHINE
		       ? NULL
		       : error_create(EXIT_NO_JVM, "use --method jvm",
				      "%s is for another CPU, and runs in an emulator",
				      mapping->path);
}

void library_close(struct library *library)
{
	if (library->file >= 0)
		close(library->file);
	library->file = -1;
}
