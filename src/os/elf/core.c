// Reads a core's headers and notes.
#include "os/elf/core.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <sys/procfs.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/numbers.h"

#define MAX_SEGMENTS MIB
#define MAX_NOTES_SIZE GIB

static struct error *reject(const struct core *core, const char *problem)
{
	return error_create(EXIT_FAILED,
			    "give a whole, uncompressed core of the JVM, from the kernel or gcore",
			    "%s %s", core->path, problem);
}

// A count and a page size, then the start, end and page offset of each mapping, then their paths.
static struct error *add_files(struct core *core, const uint8_t *note, size_t size)
{
	uint64_t count = size < 16 ? UINT64_MAX : load_u64(note);
	if (count > size / 24 || 16 + count * 24 > size)
		return reject(core, "has a corrupt list of files");
	const char *path = (const char *)note + 16 + count * 24, *end = (const char *)note + size;
	for (const uint8_t *row = note + 16; count > 0; count--, row += 24) {
		const char *next = memchr(path, 0, (size_t)(end - path));
		if (!next)
			return reject(core, "has a corrupt list of files");
		// The note does not say which mappings are code.
		TRY(VECTOR_PUSH(
			&core->files.all,
			(struct mapping){ .start = load_u64(row),
					  .end = load_u64(row + 8),
					  .file_offset = load_u64(row + 16) * load_u64(note + 8),
					  .executable = true,
					  .shared = false,
					  .path = path }));
		path = next + 1;
	}
	return NULL;
}

static struct error *add_note(struct core *core, uint32_t type, const uint8_t *note, size_t size)
{
	size_t registers_at = offsetof(struct elf_prstatus, pr_reg);
	if (type == NT_FILE)
		return add_files(core, note, size);
	if (type == NT_PRSTATUS && size > registers_at)
		return VECTOR_PUSH(&core->threads,
				   (struct core_thread){ .registers = note + registers_at,
							 .registers_size = size - registers_at });
	if (type == NT_PRPSINFO && size >= sizeof(struct elf_prpsinfo))
		core->pid = (pid_t)load_u32(note + offsetof(struct elf_prpsinfo, pr_pid));
	if (type == NT_FPREGSET && core->threads.count) {
		core->threads.items[core->threads.count - 1].vectors = note;
		core->threads.items[core->threads.count - 1].vectors_size = size;
	}
	return NULL;
}

static struct error *read_notes(struct core *core, Elf *elf, const GElf_Phdr *segment)
{
	Elf_Data *data = segment->p_filesz <= MAX_NOTES_SIZE
				 ? elf_getdata_rawchunk(elf, (int64_t)segment->p_offset,
							segment->p_filesz, ELF_T_NHDR)
				 : NULL;
	if (!data || core->files.text.size)
		return data ? NULL : reject(core, "has corrupt notes");
	buffer_append(&core->files.text, data->d_buf, data->d_size);
	TRY(buffer_check(&core->files.text));
	GElf_Nhdr note;
	for (size_t at = 0, name, body; (at = gelf_getnote(data, at, &note, &name, &body));)
		if (note.n_namesz == sizeof("CORE") &&
		    memcmp(core->files.text.bytes + name, "CORE", sizeof("CORE")) == 0)
			TRY(add_note(core, note.n_type, core->files.text.bytes + body,
				     note.n_descsz));
	return NULL;
}

static struct error *reject_truncated(const struct core *core, uint64_t size, uint64_t needed)
{
	return error_create(
		EXIT_FAILED, "take it again with `ulimit -c unlimited` and enough disk space",
		"%s is truncated: it has %" PRIu64 " bytes, and needs at least %" PRIu64,
		core->path, size, needed);
}

static struct error *read_headers(struct core *core, Elf *elf, uint64_t size)
{
	GElf_Ehdr header;
	size_t count = 0;
	if (!elf || !gelf_getehdr(elf, &header) || header.e_type != ET_CORE)
		return reject(core, "is not an ELF core file");
	if (gelf_getclass(elf) != ELFCLASS64 || !elf_machine_is_known(header.e_machine))
		return error_create(EXIT_NO_JVM, "give the core of a JVM on x86-64 or aarch64",
				    "%s is a core of another kind of CPU", core->path);
	uint64_t needed = header.e_phoff + (uint64_t)header.e_phnum * sizeof(GElf_Phdr);
	if (needed > size || elf_getphdrnum(elf, &count) != 0)
		return reject_truncated(core, size, needed);
	if (count > MAX_SEGMENTS)
		return reject(core, "has too many segments");
	GElf_Phdr segment;
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_filesz)
			needed = max_u64(needed, segment.p_filesz > UINT64_MAX - segment.p_offset
							 ? UINT64_MAX
							 : segment.p_offset + segment.p_filesz);
	if (needed > size)
		return reject_truncated(core, size, needed);
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_NOTE)
			TRY(read_notes(core, elf, &segment));
		if (segment.p_type == PT_LOAD)
			TRY(VECTOR_PUSH(
				&core->segments,
				(struct core_segment){
					.start = segment.p_vaddr,
					.end = segment.p_vaddr + segment.p_memsz,
					.stored_size = min_u64(segment.p_filesz, segment.p_memsz),
					.offset = segment.p_offset }));
	}
	VECTOR_SORT(&core->segments, compare_u64);
	VECTOR_SORT(&core->files.all, compare_u64);
	core->descriptors = calloc(core->files.all.count + 1, sizeof(*core->descriptors));
	return core->descriptors ? NULL : error_out_of_memory();
}

struct error *core_open(const char *path, const char *sysroot, struct core *ret)
{
	*ret = (struct core){ .path = path,
			      .sysroot = sysroot,
			      .file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) };
	struct stat status;
	if (ret->file < 0 || fstat(ret->file, &status) != 0)
		return error_with_remedy(
			error_from_errno(errno == EACCES ? EXIT_DENIED : EXIT_FAILED, errno,
					 "cannot read %s", path),
			"name a core file that you can read");
	if (!S_ISREG(status.st_mode))
		return reject(ret, "is not a regular file");
	elf_version(EV_CURRENT);
	Elf *elf = elf_begin(ret->file, ELF_C_READ, NULL);
	struct error *error = read_headers(ret, elf, (uint64_t)status.st_size);
	elf_end(elf);
	return error;
}

void core_close(struct core *core)
{
	for (size_t i = 0; core->descriptors && i < core->files.all.count; i++)
		if (core->descriptors[i] > 0)
			close(core->descriptors[i]);
	free((void *)core->descriptors);
	if (core->file >= 0)
		close(core->file);
	VECTOR_FREE(&core->segments);
	VECTOR_FREE(&core->threads);
	maps_deinit(&core->files);
}
