#include "hotspot/vm.h"

#include "base/text.h"
#include "hotspot/perf_data.h"
#include "target/access.h"

#define SUPPORTED_VERSION 17

static const struct collector {
	enum vm_entry flag;
	bool readable; // the others repair stacks lazily, so roots cannot be read exactly
	const char *name;
} collectors[] = {
	{ VM_USE_G1, true, "G1" },
	{ VM_USE_PARALLEL, true, "Parallel" },
	{ VM_USE_SERIAL, true, "Serial" },
	{ VM_USE_EPSILON, true, "Epsilon" },
	{ VM_USE_SHENANDOAH, false, "Shenandoah" },
	{ VM_USE_Z, false, "ZGC" },
};

static const char USE_METHOD_JVM[] = "use --method jvm";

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
			    "pass the pid of the JVM itself; `heapdump check` lists them",
			    "process %d (%s) is not a JVM", process->pid, process->name);
}

void vm_identity_set_command(struct vm_identity *identity, const char *command)
{
	TEXT_COPY(identity->main_class, command);
	identity->main_class[strcspn(identity->main_class, " ")] = 0;
}

// What can be learnt without reading its memory.
static void describe_from_files(struct vm *vm, const struct maps *maps)
{
	static const char disabled[] = "+DisableAttachMechanism";
	struct buffer counters = { 0 };
	perf_data_read_file(vm->process, maps, &counters);
	vm_identity_set_command(&vm->identity, perf_data_text(&counters, "sun.rt.javaCommand"));
	TEXT_COPY(vm->identity.release, perf_data_text(&counters, "java.property.java.vm.version"));
	char can_attach = perf_data_text(&counters, "sun.rt.jvmCapabilities")[0];
	vm->attach_enabled =
		can_attach ? can_attach == '1'
			   : !process_file_mentions(vm->process, "cmdline", disabled) &&
				     !process_file_mentions(vm->process, "environ", disabled);
	buffer_deinit(&counters);
}

static struct error *describe_from_memory(struct reader *reader, struct vm *vm)
{
	struct vm_identity *identity = &vm->identity;
	vm->version = (unsigned)read_static(reader, VM_MAJOR_VERSION);
	read_text(reader, read_static(reader, VM_RELEASE), identity->release,
		  sizeof(identity->release));
	read_text(reader, read_static(reader, VM_COMMAND), identity->main_class,
		  sizeof(identity->main_class));
	vm_identity_set_command(identity, identity->main_class);
	vm->attach_enabled = !read_static(reader, VM_ATTACH_DISABLED);
	for (size_t i = 0; i < COUNT_OF(collectors); i++) {
		if (!read_static(reader, collectors[i].flag))
			continue;
		TEXT_COPY(identity->collector, collectors[i].name);
		if (!collectors[i].readable)
			return error_create(EXIT_NO_JVM, USE_METHOD_JVM,
					    "%s cannot be read from outside", collectors[i].name);
	}
	if (vm->version != SUPPORTED_VERSION)
		return error_create(EXIT_NO_JVM, USE_METHOD_JVM,
				    "JDK %s cannot be read from outside", identity->release);
	return entries_require_all(&vm->entries);
}

static struct error *read_description(struct vm *vm, const struct mapping *libjvm)
{
	TRY(memory_open(vm->process, false, &vm->memory));
	TRY(library_open(vm->process, &vm->memory, libjvm, &vm->libjvm));
	TRY(entries_resolve(&vm->libjvm, &vm->memory, &vm->entries));
	struct reader reader;
	reader_init(&reader, &vm->memory, &vm->entries, NULL);
	reader_fail(&reader, describe_from_memory(&reader, vm));
	TRY(reader_finish(&reader));
	return access_require_ptrace();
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

static struct error *describe_started(struct vm *vm, const struct maps *maps)
{
	// The service thread starts after the signal handlers and the attach mechanism are set up.
	vm->vm_thread = process_find_thread(vm->process, "VM Thread");
	if (!vm->vm_thread || !process_find_thread(vm->process, "Service Thread"))
		return still_starting(vm);
	if (vm->unreadable)
		return NULL;
	struct reader reader;
	reader_init(&reader, &vm->memory, &vm->entries, NULL);
	heap_describe(&reader, &vm->heap);
	vm->heap_forkable = is_forkable(maps, &vm->heap);
	vm->unreadable = reader_finish(&reader);
	return NULL;
}

static struct error *identify(struct vm *vm, const struct maps *maps, bool started)
{
	const struct mapping *libjvm = maps_find_library(maps, "libjvm.so");
	if (!libjvm)
		return not_a_jvm(vm->process);
	describe_from_files(vm, maps);
	vm->unreadable = read_description(vm, libjvm);
	return started ? describe_started(vm, maps) : NULL;
}

static struct error *open_vm(const struct process *process, bool started, struct vm *ret)
{
	*ret = (struct vm){ .process = process, .identity.pid = process->pid, .libjvm.file = -1 };
	struct maps maps;
	TRY(maps_read(process, &maps));
	struct error *error = identify(ret, &maps, started);
	maps_deinit(&maps);
	if (error)
		vm_close(ret);
	return error;
}

struct error *vm_open(const struct process *process, struct vm *ret)
{
	return open_vm(process, true, ret);
}

struct error *vm_open_early(const struct process *process, struct vm *ret)
{
	return open_vm(process, false, ret);
}

void vm_close(struct vm *vm)
{
	error_free(vm->unreadable);
	vm->unreadable = NULL;
	library_close(&vm->libjvm);
	memory_close(&vm->memory);
}
