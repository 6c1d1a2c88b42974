#include "hotspot/classes/class_reader.h"

#include "hotspot/classes/class_edges.h"
#include "hotspot/roots/monitors.h"

// Inherited fields count again in each subclass.
#define MAX_FIELDS_IN_ALL (32 * MIB)

// HotSpot's BasicType numbers the primitives as `newarray` does.
enum {
	T_BOOLEAN = 4,
	T_LONG = 11,
	T_OBJECT = 12
};

// An array's layout helper is negative: a tag, the header's size, the element type and its log2.
static void decode_array_layout(struct reader *reader, const struct heap *heap, uint32_t layout,
				struct java_class *class)
{
	unsigned type = layout >> 8 & 0xff;
	class->kind = KIND_ARRAY;
	class->size = layout >> 16 & 0xff;
	class->element_shift = layout & 3;
	if (type >= T_BOOLEAN && type <= T_LONG)
		class->element_type = TYPE_BOOLEAN + type - T_BOOLEAN;
	unsigned size = class->element_type == TYPE_REFERENCE
				? heap->reference_size
				: field_type_size(class->element_type);
	reader_expect(reader,
		      type >= T_BOOLEAN && type <= T_OBJECT && size == 1U << class->element_shift &&
			      class->size >= heap->length_offset + sizeof(uint32_t),
		      "array layout");
}

static void add_class(struct reader *reader, const struct heap *heap, uint64_t klass,
		      const struct loader *loader, struct class_table *table)
{
	int32_t layout = (int32_t)read_field(reader, klass, VM_KLASS_LAYOUT);
	struct java_class class = { .klass = klass,
				    .mirror = read_handle_field(reader, klass, VM_KLASS_MIRROR),
				    .loader = loader->object,
				    .sticky = loader->is_boot };
	// A class that is still being defined has no objects.
	if (!class.mirror || (layout >= 0 && read_field(reader, klass, VM_KLASS_STATE) <
						     vm_value(reader, VM_KLASS_STATE_LOADED)))
		return;
	class.name = read_symbol(reader, &table->names, read_field(reader, klass, VM_KLASS_NAME));
	if (layout < 0) {
		decode_array_layout(reader, heap, (uint32_t)layout, &class);
	} else {
		class.size = (uint32_t)align_down((uint32_t)layout, WORD);
		reader_expect(reader,
			      class.size >= heap->length_offset && class.size <= MAX_INSTANCE_SIZE,
			      "instance size");
		if (class.sticky && strcmp(class_name(table, &class), "java/lang/Class") == 0)
			class.kind = KIND_MIRROR;
		class.size_varies =
			class.kind == KIND_MIRROR ||
			(class.sticky && strcmp(class_name(table, &class), STACK_CHUNK_CLASS) == 0);
	}
	uint32_t index = (uint32_t)table->all.count;
	if (!reader_expect(reader, !index_map_has(&table->by_klass, klass), "list of classes"))
		return;
	reader_fail(reader, VECTOR_PUSH(&table->all, class));
	reader_fail(reader, index_map_put(&table->by_klass, klass, index));
	reader_fail(reader, index_map_put(&table->by_mirror, class.mirror, index));
}

static void list_classes(struct reader *reader, const struct heap *heap, struct class_table *table,
			 loader_vector *loaders)
{
	struct list_guard loader_guard = { 0 }, class_guard = { 0 };
	for (uint64_t data = read_static(reader, VM_LOADERS);
	     reader_step(reader, &loader_guard, data, MAX_CLASSES, "list of class loaders");
	     data = read_field(reader, data, VM_LOADER_NEXT)) {
		struct loader loader = { .data = data,
					 .object =
						 read_handle_field(reader, data, VM_LOADER_OBJECT),
					 .first_class = table->all.count };
		loader.is_boot = !read_field(reader, data, VM_LOADER_NEXT); // the oldest is last
		for (uint64_t klass = read_field(reader, data, VM_LOADER_CLASSES);
		     reader_step(reader, &class_guard, klass, MAX_CLASSES, "list of classes");
		     klass = read_field(reader, klass, VM_KLASS_NEXT))
			add_class(reader, heap, klass, &loader, table);
		loader.end_class = table->all.count;
		reader_fail(reader, VECTOR_PUSH(loaders, loader));
	}
}

static void link_class(struct reader *reader, struct class_table *table,
		       const struct java_class *object_class, struct java_class *class)
{
	if (class->kind == KIND_ARRAY) {
		class->super = object_class;
		return;
	}
	fields_read(reader, &table->names, class->klass, &class->declared);
	class->super = class_by_klass(table, read_field(reader, class->klass, VM_KLASS_SUPER));
	reader_expect(reader, class->super || class == object_class, "class hierarchy");
}

static void add_instance_field(struct reader *reader, const struct heap *heap,
			       const struct field *field, struct java_class *class)
{
	bool is_reference = field->type == TYPE_REFERENCE;
	uint64_t size = is_reference ? heap->reference_size : field_type_size(field->type);
	if (!reader_expect(reader,
			   field->offset >= heap->length_offset &&
				   field->offset + size <= class->size,
			   "field layout"))
		return;
	u32_vector *offsets = field->injected ? &class->hidden_references : &class->references;
	if (is_reference)
		reader_fail(reader, VECTOR_PUSH(offsets, field->offset));
	if (field->type == TYPE_LONG && !field->injected)
		reader_fail(reader, VECTOR_PUSH(&class->longs, field->offset));
	if (!field->injected) {
		reader_fail(reader, VECTOR_PUSH(&class->fields, *field));
		class->values_size += field_type_size(field->type);
	}
}

static void inherit_fields(struct reader *reader, const struct heap *heap, struct java_class *class,
			   uint64_t *total)
{
	struct list_guard guard = { 0 };
	for (const struct java_class *from = class;
	     from && reader_step(reader, &guard, from->klass, MAX_CLASSES, "class hierarchy");
	     from = from->super) {
		*total += from->declared.count + 1;
		if (!reader_expect(reader, *total <= MAX_FIELDS_IN_ALL, "number of fields"))
			return;
		VECTOR_FOR_EACH (field, &from->declared)
			if (!field->is_static)
				add_instance_field(reader, heap, field, class);
		if (from == class)
			class->own_field_count = (uint32_t) class->fields.count;
	}
	reader_expect(reader, class->own_field_count <= UINT16_MAX, "number of fields");
}

struct monitor_listing {
	struct reader *reader;
	const struct heap *heap;
	struct class_table *table;
};

// The mark word of its object becomes one more key of that object's class.
static void add_monitor(void *context, uint64_t monitor)
{
	const struct monitor_listing *listing = context;
	struct reader *reader = listing->reader;
	const uint8_t *header =
		read_bytes(reader, monitor + vm_value(reader, VM_MONITOR_HEADER), WORD);
	const struct java_class *class =
		header ? class_by_klass(listing->table, heap_load_klass(listing->heap, header))
		       : NULL;
	if (class)
		reader_fail(reader,
			    index_map_put(&listing->table->by_klass, monitor | MARK_HAS_MONITOR,
					  class_index(listing->table, class)));
}

void classes_read(struct reader *reader, const struct heap *heap, struct class_table *ret)
{
	*ret = (struct class_table){ 0 };
	loader_vector loaders = { 0 };
	list_classes(reader, heap, ret, &loaders);
	const struct java_class *object_class = class_by_name(ret, "java/lang/Object");
	if (reader_expect(reader, object_class, "list of classes")) {
		uint64_t total = 0;
		VECTOR_FOR_EACH (class, &ret->all)
			link_class(reader, ret, object_class, class);
		VECTOR_FOR_EACH (class, &ret->all)
			inherit_fields(reader, heap, class, &total);
		class_edges_read(reader, heap, &loaders, ret);
	}
	if (heap->monitors_take_headers)
		monitors_visit(reader, add_monitor, &(struct monitor_listing){ reader, heap, ret });
	VECTOR_FREE(&loaders);
}
