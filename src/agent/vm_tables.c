#include "agent/vm_tables.h"

#include <dlfcn.h>

#include "agent/system.h"

// Whichever libc the JVM has provides these, so the file names none.
#pragma weak dlopen
#pragma weak dlsym

struct table {
	const char *rows;
	uint64_t stride, type_column;
};

static struct {
	bool opened;
	void *libjvm;
	struct table fields, types;
	uint64_t field_column, offset_column, address_column, size_column;
	const char *flags;
	uint64_t flag_count, flag_size, flag_name, flag_value;
} vm;

static uint64_t word_at(const void *address)
{
	return address ? *(const uint64_t *)address : 0;
}

static uint64_t exported(const char *name)
{
	return word_at(dlsym(vm.libjvm, name));
}

static const char *text_at(const char *address)
{
	const char *text = (const char *)word_at(address);
	return text ? text : "";
}

// `field` is NULL in the table of types.
static uint64_t look_up(const struct table *table, const char *type, const char *field,
			uint64_t column)
{
	for (const char *row = table->rows;
	     row && table->stride && *text_at(row + table->type_column); row += table->stride)
		if (same_text(text_at(row + table->type_column), type) &&
		    (!field || same_text(text_at(row + vm.field_column), field)))
			return word_at(row + column);
	return 0;
}

static const void *static_field(const char *type, const char *field)
{
	return (const void *)look_up(&vm.fields, type, field, vm.address_column);
}

static void find_tables(void)
{
	// Where this finds nothing, the null handle searches all global symbols.
	vm.libjvm = dlopen("libjvm.so", RTLD_LAZY | RTLD_NOLOAD);
	vm.fields =
		(struct table){ .rows = (const char *)exported("gHotSpotVMStructs"),
				.stride = exported("gHotSpotVMStructEntryArrayStride"),
				.type_column = exported("gHotSpotVMStructEntryTypeNameOffset") };
	vm.types = (struct table){ .rows = (const char *)exported("gHotSpotVMTypes"),
				   .stride = exported("gHotSpotVMTypeEntryArrayStride"),
				   .type_column = exported("gHotSpotVMTypeEntryTypeNameOffset") };
	vm.field_column = exported("gHotSpotVMStructEntryFieldNameOffset");
	vm.offset_column = exported("gHotSpotVMStructEntryOffsetOffset");
	vm.address_column = exported("gHotSpotVMStructEntryAddressOffset");
	vm.size_column = exported("gHotSpotVMTypeEntrySizeOffset");
}

static void find_flags(void)
{
	const char *type = static_field("JVMFlag", "flags") ? "JVMFlag" : "Flag"; // up to JDK 10
	vm.flags = (const char *)word_at(static_field(type, "flags"));
	vm.flag_size = look_up(&vm.types, type, NULL, vm.size_column);
	vm.flag_name = look_up(&vm.fields, type, "_name", vm.offset_column);
	vm.flag_value = look_up(&vm.fields, type, "_addr", vm.offset_column);
	// Either offset may be 0, so a missing one shows only in this way.
	if (vm.flags && vm.flag_size && vm.flag_name != vm.flag_value)
		vm.flag_count = word_at(static_field(type, "numFlags"));
}

bool vm_tables_open(void)
{
	if (!vm.opened && dlopen && dlsym) {
		find_tables();
		find_flags();
	}
	vm.opened = true;
	return vm.flag_count > 0;
}

void *vm_flag(const char *name)
{
	for (uint64_t i = 0; i < vm.flag_count; i++) {
		const char *flag = vm.flags + i * vm.flag_size;
		if (same_text(text_at(flag + vm.flag_name), name))
			return (void *)word_at(flag + vm.flag_value);
	}
	return NULL;
}

bool vm_flag_is_on(const char *name)
{
	const bool *value = vm_flag(name);
	return value && *value;
}

const char *vm_flag_text(const char *name)
{
	return text_at(vm_flag(name));
}

bool vm_has_argument(const char *argument)
{
	const int32_t *count = static_field("Arguments", "_num_jvm_args");
	const char *const *arguments =
		(const char *const *)word_at(static_field("Arguments", "_jvm_args_array"));
	for (int32_t i = 0; count && arguments && i < *count; i++)
		if (same_text(arguments[i], argument))
			return true;
	return false;
}
