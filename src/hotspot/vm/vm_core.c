// A JVM in a core file.
#include "hotspot/vm/vm_core.h"
#include "hotspot/vm/describe.h"

// The address of this text is in the core's data, but the text may have to come from the file.
static struct error *check_build_text(const struct vm *vm)
{
	char text[64];
	struct reader reader;
	reader_init(&reader, &vm->memory, &vm->entries, NULL);
	read_text(&reader, read_static(&reader, VM_BUILD_TEXT), text, sizeof(text));
	reader_expect(&reader, strstr(text, " VM ("), "version text");
	return reader_finish(&reader);
}

static struct error *identify(struct core *core, struct vm *vm)
{
	const struct mapping *libjvm = NULL;
	TRY(describe_find_libjvm(&core->files, "the core's process", -1, &libjvm));
	TRY(core_open_library(core, libjvm, &vm->libjvm));
	if (!core_stores(core, vm->libjvm.data_end - WORD) && core_stores(core, libjvm->start))
		return error_create(
			EXIT_FAILED,
			"set /proc/PID/coredump_filter to 0x33 or more, and take it again",
			"%s lacks the JVM's own memory", core->path);
	struct error *error = describe_vm(vm);
	if (error && vm->entries.foreign && core_stores(core, libjvm->start))
		return error_with_context(error, "the core's process is not a HotSpot JVM");
	// Where the core lacks libjvm's own pages, nonsense from another build is the only sign.
	struct error *nonsense =
		vm->entries.version ? check_build_text(vm) : error_misread("no version");
	if (nonsense) {
		error_free(nonsense);
		return error_first(core_reject_library(core, libjvm), error);
	}
	if (error)
		return error_with_remedy(error_with_context(error, "cannot use the core"),
					 "dump such a JVM while it runs, with -p");
	return describe_heap(vm);
}

struct error *vm_open_core(struct core *core, struct vm *ret)
{
	*ret = (struct vm){ .core = core,
			    .identity.pid = core->pid,
			    .memory = core_memory(core),
			    .libjvm.file = -1 };
	struct error *error = identify(core, ret);
	if (error)
		vm_close(ret);
	return error;
}
