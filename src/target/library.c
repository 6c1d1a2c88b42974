#include "target/library.h"

#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/numbers.h"

#define HEADER_SIZE (4 * KIB)
#define MAX_SYMBOL_TABLE_SIZE (256 * MIB)

#if defined(__x86_64__)
#define OWN_MACHINE EM_X86_64
#elif defined(__aarch64__)
#define OWN_MACHINE EM_AARCH64
#else
#error "heapdump builds for x86-64 and aarch64"
#endif

static struct error *read_segments(const uint8_t *page, const struct mapping *mapping,
				   struct library *library)
{
	Elf64_Ehdr header;
	memcpy(&header, page, sizeof(header));
	if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
	    header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != OWN_MACHINE ||
	    header.e_phoff > HEADER_SIZE ||
	    header.e_phnum > (HEADER_SIZE - header.e_phoff) / sizeof(Elf64_Phdr))
		return error_create(EXIT_NO_JVM, "use --method jvm",
				    "%s is not a 64-bit library for this CPU", mapping->path);
	for (unsigned i = 0; i < header.e_phnum; i++) {
		Elf64_Phdr segment;
		memcpy(&segment, page + header.e_phoff + i * sizeof(segment), sizeof(segment));
		if (segment.p_type != PT_LOAD)
			continue;
		if (segment.p_offset == 0)
			library->bias = mapping->start - segment.p_vaddr;
		uint64_t start = library->bias + segment.p_vaddr;
		if (segment.p_flags & PF_X)
			library->text_end = start + segment.p_memsz;
		if (segment.p_flags & PF_W) {
			library->data_start = start;
			library->data_end = start + segment.p_memsz;
		}
	}
	return NULL;
}

// The first page holds the segments' sizes and, where there is one, the build id.
static int keep_if_same(int file, const uint8_t *loaded_page)
{
	uint8_t page[HEADER_SIZE];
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
	uint8_t page[HEADER_SIZE];
	TRY(memory_read(memory, mapping->start, page, sizeof(page)));
	TRY(read_segments(page, mapping, ret));
	ret->file = open_loaded_file(process, mapping, page);
	if (ret->file < 0)
		return error_create(EXIT_NO_JVM, "run heapdump as root, which can still reach it",
				    "%s was removed or replaced after process %d loaded it",
				    mapping->path, process->pid);
	return NULL;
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
	return gelf_getshdr(section, ret) &&
	       (ret->sh_type == SHT_SYMTAB || ret->sh_type == SHT_DYNSYM) &&
	       ret->sh_size <= MAX_SYMBOL_TABLE_SIZE &&
	       gelf_getshdr(elf_getscn(elf, ret->sh_link), &strings) &&
	       strings.sh_size <= MAX_SYMBOL_TABLE_SIZE && !(strings.sh_flags & SHF_COMPRESSED);
}

struct error *library_find_symbols(const struct library *library, const char *const *names,
				   size_t count, uint64_t *addresses)
{
	elf_version(EV_CURRENT);
	// Read, not mapped: the file's owner could truncate it under us.
	Elf *elf = elf_begin(library->file, ELF_C_READ, NULL);
	if (!elf)
		return error_create(EXIT_NO_JVM, NULL, "cannot read libjvm: %s", elf_errmsg(-1));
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
				if (names[i] && strcmp(names[i], name) == 0)
					addresses[i] = library->bias + symbol.st_value;
		}
	}
	elf_end(elf);
	return NULL;
}
