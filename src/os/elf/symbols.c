#include "os/elf/symbols.h"

#include <gelf.h>
#include <unistd.h>

#include "base/numbers.h"
#include "os/elf/exports.h"

#define MAX_SECTIONS 4096
#define MAX_SYMBOL_TABLE_SIZE (256 * MIB)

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
