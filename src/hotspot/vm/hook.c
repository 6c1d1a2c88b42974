#include "hotspot/vm/hook.h"

#include <unistd.h>

#include "base/range.h"
#include "base/text.h"
#include "hotspot/stacks/threads.h"
#include "hotspot/vm/safepoint.h"

static const struct message {
	const char *start;
	enum oom_kind kind;
} messages[] = {
	{ "Java heap space", OOM_HEAP },
	{ "GC overhead", OOM_HEAP },
	{ "Requested array", OOM_HEAP },
	{ "Metaspace", OOM_METASPACE },
	{ "Compressed class space", OOM_METASPACE },
};

// The hook is the only child that the VM thread ever starts.
static bool vm_thread_has_child(const struct vm *vm)
{
	if (!vm->vm_thread) // then we know only of a hook that we are ourselves
		return process_descends_from(getpid(), vm->process->pid);
	struct buffer text = { 0 };
	error_discard(process_read_thread(vm->process, vm->vm_thread, "children", &text));
	bool has_child = text.size > 0;
	error_discard(process_read_thread(vm->process, vm->vm_thread, "wchan", &text));
	has_child |= strcmp(buffer_text(&text), "do_wait") == 0;
	buffer_deinit(&text);
	return has_child;
}

// The operation lives in the stack of the thread that failed, and has the message among its fields.
static bool read_operation(const struct vm *vm, uint64_t operation, struct oom_event *event)
{
	enum {
		FIELDS = 8,
		JDK8_ERROR_FIELD = 6
	};
	uint64_t fields[FIELDS] = { 0 };
	memory_peek(&vm->memory, operation, fields, sizeof(fields));
	if (vm->entries.layout.hook_holds_error)
		memory_peek(&vm->memory, fields[JDK8_ERROR_FIELD], fields, sizeof(fields));
	for (size_t field = 0; field < COUNT_OF(fields); field++) {
		char text[sizeof(event->message)] = "";
		memory_peek(&vm->memory, fields[field], text, sizeof(text) - 1);
		for (size_t i = 0; i < COUNT_OF(messages); i++) {
			if (!text_starts_with(text, messages[i].start))
				continue;
			*event = (struct oom_event){ .happened = true,
						     .kind = messages[i].kind,
						     .message = "",
						     .stack_address = operation };
			TEXT_COPY(event->message, text);
			return true;
		}
	}
	return false;
}

// Without .symtab: some variable of libjvm points to the operation.
static void search_operation(struct reader *reader, const struct vm *vm, struct oom_event *event)
{
	u64_vector threads = { 0 };
	range_vector stacks = { 0 };
	threads_list(reader, &threads);
	VECTOR_FOR_EACH (thread, &threads)
		reader_fail(reader, VECTOR_PUSH(&stacks, thread_stack(reader, *thread)));
	VECTOR_SORT(&stacks, compare_u64);
	for (uint64_t slot = vm->libjvm.data_start; slot < vm->libjvm.data_end && !reader->error;
	     slot += WORD) {
		uint64_t word = read_pointer(reader, slot);
		if (RANGE_FIND(&stacks, word) && read_operation(vm, word, event))
			break;
	}
	VECTOR_FREE(&threads);
	VECTOR_FREE(&stacks);
}

struct oom_event vm_read_hook(const struct vm *vm)
{
	struct oom_event event = { .happened = vm->process && vm_thread_has_child(vm) };
	if (!vm->entries.version)
		return event;
	struct reader reader;
	reader_init(&reader, &vm->memory, &vm->entries, NULL);
	uint64_t operation = read_static(&reader, VM_OPERATION);
	if (phase_operation_is(vm, operation, VM_OPERATION_OOM_HOOK)) {
		event = (struct oom_event){ .happened = true, .stack_address = operation };
		read_operation(vm, operation, &event);
	} else if (event.happened && !vm_has(&reader, VM_OPERATION)) {
		search_operation(&reader, vm, &event);
	}
	error_discard(reader_finish(&reader));
	return event;
}
