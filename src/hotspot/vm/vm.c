#include "hotspot/vm/vm.h"

#include "base/text.h"
#include "model/command.h"

void vm_identity_set_command(struct vm_identity *identity, const char *command,
			     const char *class_path)
{
	size_t length = main_class_length(command, class_path);
	text_copy(identity->main_class, min_u64(length + 1, sizeof(identity->main_class)), command);
}

void vm_close(struct vm *vm)
{
	error_free(vm->unreadable);
	vm->unreadable = NULL;
	library_close(&vm->libjvm);
	memory_close(&vm->memory);
}

bool vm_lacks_sampler(const struct vm_identity *identity)
{
	return text_starts_with(identity->release, "8u") ||
	       text_starts_with(identity->release, "1.");
}

// JDK-8225690 added the restart, and it could deadlock the VM until JDK-8235211.
bool vm_restarts_listener(const struct vm_identity *identity)
{
	static const struct {
		const char *prefix;
		unsigned long first_update;
	} lines[] = { { "8u", 342 }, { "1.8.0_", 342 }, { "11.0.", 13 }, { "", 15 } };
	size_t line = 0;
	while (!text_starts_with(identity->release, lines[line].prefix))
		line++;
	return strtoul(identity->release + strlen(lines[line].prefix), NULL, 10) >=
	       lines[line].first_update;
}

bool vm_sampler_carries_overshoot(const struct vm_identity *identity)
{
	return text_starts_with(identity->release, "11.");
}
