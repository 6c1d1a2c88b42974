#include "hotspot/safepoint.h"

#include "base/text.h"

enum {
	NOT_SYNCHRONIZED = 0,
	SYNCHRONIZED = 2
};

// In the Itanium C++ ABI an object points two words into its class's vtable.
#define VTABLE_HEADER_SIZE (2 * WORD)

static const enum vm_entry harmless_operations[] = {
	VM_OPERATION_PRINT_THREADS,
	VM_OPERATION_FIND_DEADLOCKS,
	VM_OPERATION_OOM_HOOK,
};

// Past any cache, since this memory changes.
static struct error *read_live(const struct vm *vm, uint64_t address, size_t size, uint64_t *ret)
{
	*ret = 0;
	return memory_read(&vm->memory, address, ret, size);
}

static struct error *runs_harmless_operation(const struct vm *vm, bool *ret)
{
	const struct vm_answer *entries = vm->entries.of;
	uint64_t operation, vtable = 0;
	TRY(read_live(vm, entries[VM_OPERATION].value, WORD, &operation));
	if (operation)
		TRY(read_live(vm, operation, WORD, &vtable));
	*ret = false;
	for (size_t i = 0; i < COUNT_OF(harmless_operations); i++)
		*ret |= vtable == entries[harmless_operations[i]].value + VTABLE_HEADER_SIZE;
	return NULL;
}

struct error *vm_read_phase(const struct vm *vm, enum vm_phase *ret)
{
	const struct vm_answer *entries = vm->entries.of;
	uint64_t state, heap, collecting;
	TRY(read_live(vm, entries[VM_SAFEPOINT_STATE].value, sizeof(uint32_t), &state));
	*ret = state == NOT_SYNCHRONIZED ? PHASE_RUNNING : PHASE_STOPPING;
	if (state != SYNCHRONIZED)
		return NULL;
	bool harmless;
	TRY(read_live(vm, entries[VM_HEAP].value, WORD, &heap));
	TRY(read_live(vm, heap + entries[VM_GC_ACTIVE].value, 1, &collecting));
	TRY(runs_harmless_operation(vm, &harmless));
	*ret = harmless && !collecting ? PHASE_STILL : PHASE_UNSETTLED;
	return NULL;
}

// The hook is the only child that the VM thread ever starts.
static bool vm_thread_has_child(const struct vm *vm)
{
	struct buffer text = { 0 };
	error_free(process_read_thread(vm->process, vm->vm_thread, "children", &text));
	bool has_child = text.size > 0;
	error_free(process_read_thread(vm->process, vm->vm_thread, "wchan", &text));
	has_child |= strcmp(buffer_text(&text), "do_wait") == 0;
	buffer_deinit(&text);
	return has_child;
}

// The operation lives in the stack of the thread that failed, and has the message among its fields.
static void read_hook_operation(struct reader *reader, struct oom_event *event)
{
	enum {
		MOST_FIELDS = 8
	};
	static const char *const messages[] = { "Java heap space", "GC overhead", "Requested array",
						"Metaspace", "Compressed class space" };
	enum {
		FIRST_METASPACE_MESSAGE = 3
	};
	uint64_t operation = read_pointer(reader, vm_value(reader, VM_OPERATION));
	if (!operation || read_pointer(reader, operation) !=
				  vm_value(reader, VM_OPERATION_OOM_HOOK) + VTABLE_HEADER_SIZE)
		return;
	event->happened = true;
	event->stack_address = operation;
	const struct memory *memory = reader->cache.memory;
	for (uint64_t field = 1; field < MOST_FIELDS && !*event->message; field++) {
		char text[sizeof(event->message)] = "";
		memory->read(memory, read_pointer(reader, operation + field * WORD), text,
			     sizeof(text) - 1);
		for (size_t i = 0; i < COUNT_OF(messages); i++) {
			if (text_starts_with(text, messages[i])) {
				TEXT_COPY(event->message, text);
				event->kind =
					i < FIRST_METASPACE_MESSAGE ? OOM_HEAP : OOM_METASPACE;
			}
		}
	}
}

struct oom_event vm_read_hook(const struct vm *vm)
{
	struct oom_event event = { .happened = vm_thread_has_child(vm) };
	if (vm->entries.of[VM_OPERATION_OOM_HOOK].present) {
		struct reader reader;
		reader_init(&reader, &vm->memory, &vm->entries, NULL);
		read_hook_operation(&reader, &event);
		error_free(reader_finish(&reader));
	}
	return event;
}
