#include "os/elf/library.h"

#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/numbers.h"
#include "os/elf/exports.h"
#include "os/proc/paths.h"

#define MAX_DATA_SIZE (256 * MIB)
#define MAX_SEGMENTS 128
#define MAX_SECTIONS 4096
#define MAX_SYMBOL_TABLE_SIZE (256 * MIB)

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
	    header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != OWN_MACHINE)
		return error_create(EXIT_NO_JVM, "use --method jvm",
				    "%s is not a 64-bit library for this CPU", mapping->path);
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
static struct error *describe_without_file(const struct process *process,
					   const struct memory *memory, const uint8_t *page,
					   const struct mapping *mapping, struct library *ret)
{
	Elf64_Ehdr header;
	memcpy(&header, page, sizeof(header));
	struct maps maps;
	TRY(maps_read(process, &maps));
	uint64_t address = address_of_offset(&maps, mapping, header.e_phoff);
	maps_deinit(&maps);
	return describe(&header, memory, address, mapping, ret);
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
	return file >= 0 ? library_from_file(file, page, mapping, ret)
			 : describe_without_file(process, memory, page, mapping, ret);
}

void library_close(struct library *library)
{
	if (library->file >= 0)
		close(library->file);
	library->file = -1;
}

static bool is_bounded_symbol_table(Elf *elf, Elf_Scn *section, GElf_Shdr *ret)
{
	GElf_Shdr strings;
	return gelf_getshdr(section, ret) && ret->sh_type == SHT_SYMTAB &&
	       ret->sh_size <= MAX_SYMBOL_TABLE_SIZE &&
	       gelf_getshdr(elf_getscn(elf, ret->sh_link), &strings) &&
	       strings.sh_size <= MAX_SYMBOL_TABLE_SIZE && !(strings.sh_flags & SHF_COMPRESSED);
}

// NULL on failure. Read, not mapped: the file's owner could truncate it under us.
static Elf *open_elf(int file)
{
	Elf64_Ehdr header;
	// A count of 0 stands for one that is too large for the header, and libelf would allocate
	// it.
	if (pread(file, &header, sizeof(header), 0) != sizeof(header) || !header.e_shnum ||
	    header.e_shnum > MAX_SECTIONS)
		return NULL;
	elf_version(EV_CURRENT);
	return elf_begin(file, ELF_C_READ, NULL);
}

void library_find_symbols(const struct library *library, const struct memory *memory,
			  const char *const *names, size_t count, uint64_t *addresses)
{
	for (size_t i = 0; i < count; i++)
		addresses[i] = names[i] ? exports_find(library, memory, names[i]) : 0;
	Elf *elf = open_elf(library->file);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		if (!is_bounded_symbol_table(elf, section, &header))
			continue;
		Elf_Data *table = elf_getdata(section, NULL);
		GElf_Sym symbol;
		for (int at = 0; gelf_getsym(table, at, &symbol); at++) {
			if (GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || !symbol.st_shndx)
				continue;
			const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
			for (size_t i = 0; name && i < count; i++)
				if (!addresses[i] && names[i] && strcmp(names[i], name) == 0)
					addresses[i] = library->bias + symbol.st_value;
		}
	}
	elf_end(elf);
}

bool elf_file_has_section(int file, const char *name)
{
	Elf *elf = open_elf(file);
	size_t names = 0;
	GElf_Shdr header;
	bool found = false;
	if (elf && elf_getshdrstrndx(elf, &names) == 0 &&
	    gelf_getshdr(elf_getscn(elf, names), &header) && header.sh_size <= MIB &&
	    !(header.sh_flags & SHF_COMPRESSED)) {
		for (Elf_Scn *section = NULL; !found && (section = elf_nextscn(elf, section));) {
			const char *text = gelf_getshdr(section, &header)
						   ? elf_strptr(elf, names, header.sh_name)
						   : NULL;
			found = text && strcmp(text, name) == 0;
		}
	}
	elf_end(elf);
	return found;
}
