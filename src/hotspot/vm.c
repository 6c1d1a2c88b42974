#include "hotspot/vm.h"

#include "base/text.h"

#define SUPPORTED_VERSION 17

static const struct collector {
	enum vm_entry flag;
	const char *name;
	bool readable; // the others repair stacks lazily, so roots cannot be read exactly
} collectors[] = {
	{ VM_USE_G1, "G1", true },
	{ VM_USE_PARALLEL, "Parallel", true },
	{ VM_USE_SERIAL, "Serial", true },
	{ VM_USE_EPSILON, "Epsilon", true },
	{ VM_USE_SHENANDOAH, "Shenandoah", false },
	{ VM_USE_Z, "ZGC", false },
};

static struct error *still_starting(const struct vm *vm)
{
	return error_create(EXIT_NO_JVM, "try again once it runs",
			    "JVM %d is still starting, or is exiting", vm->process->pid);
}

static struct error *not_a_jvm(const struct process *process)
{
	if (strcmp(process->name, "java") == 0)
		return error_create(EXIT_NO_JVM, "try again once it runs",
				    "process %d (java) is still starting: it has loaded no JVM",
				    process->pid);
	return error_create(EXIT_NO_JVM,
			    "pass the pid of the JVM itself; `pgrep -a java` lists them",
			    "process %d (%s) is not a JVM", process->pid, process->name);
}

// A fork does not copy shared memory, and takes huge pages from a pool that the JVM may need.
static bool is_forkable(const struct maps *maps, const struct heap *heap)
{
	VECTOR_FOR_EACH (mapping, &maps->all)
		if (mapping->end > heap->start && mapping->start < heap->start + heap->size &&
		    (mapping->shared || text_starts_with(mapping->path, "/anon_hugepage")))
			return false;
	return true;
}

static struct error *find_collector(struct reader *reader, struct vm *vm)
{
	for (const struct collector *it = collectors; it < collectors + COUNT_OF(collectors);
	     it++) {
		if (!read_static(reader, it->flag))
			continue;
		vm->collector = it->name;
		if (it->readable)
			return NULL;
	}
	return error_create(EXIT_NO_JVM, "use the JDK's jcmd", "%s cannot be read from outside",
			    vm->collector ? vm->collector : "its collector");
}

static struct error *require_readable(struct reader *reader, struct vm *vm)
{
	if (vm->version != SUPPORTED_VERSION)
		return error_create(EXIT_NO_JVM, "use the JDK's jcmd", "only JDK %d is supported",
				    SUPPORTED_VERSION);
	TRY(entries_require_all(&vm->entries));
	return find_collector(reader, vm);
}

static struct error *describe(struct reader *reader, struct vm *vm)
{
	vm->version = (unsigned)read_static(reader, VM_MAJOR_VERSION);
	read_text(reader, read_static(reader, VM_RELEASE), vm->release, sizeof(vm->release));
	if (!read_static(reader, VM_HEAP))
		return still_starting(vm);
	struct error *error = require_readable(reader, vm);
	if (error)
		return error_with_context(error, "cannot read JVM %d (%s)", vm->process->pid,
					  vm->release);
	// The service thread starts after the signal handlers and the attach mechanism are set up.
	vm->vm_thread = process_find_thread(vm->process, "VM Thread");
	if (!vm->vm_thread || !process_find_thread(vm->process, "Service Thread"))
		return still_starting(vm);
	vm->attach_enabled = !read_static(reader, VM_ATTACH_DISABLED);
	heap_describe(reader, &vm->heap);
	return NULL;
}

static struct error *identify(struct vm *vm, const struct maps *maps)
{
	const struct mapping *libjvm = maps_find_library(maps, "libjvm.so");
	if (!libjvm)
		return not_a_jvm(vm->process);
	TRY(memory_open(vm->process, false, &vm->memory));
	TRY(library_open(vm->process, &vm->memory, libjvm, &vm->libjvm));
	TRY(entries_resolve(&vm->libjvm, &vm->memory, &vm->entries));
	struct reader reader;
	reader_init(&reader, &vm->memory, &vm->entries, NULL);
	reader_fail(&reader, describe(&reader, vm));
	vm->heap_forkable = is_forkable(maps, &vm->heap);
	return reader_finish(&reader);
}

struct error *vm_open(const struct process *process, struct vm *ret)
{
	*ret = (struct vm){ .process = process, .libjvm.file = -1 };
	struct maps maps;
	TRY(maps_read(process, &maps));
	struct error *error = identify(ret, &maps);
	maps_deinit(&maps);
	if (error)
		vm_close(ret);
	return error;
}

void vm_close(struct vm *vm)
{
	library_close(&vm->libjvm);
	memory_close(&vm->memory);
}
