#include "hotspot/classes/class_edges.h"

#include <stdio.h>

#include "hotspot/classes/pool.h"
#include "hotspot/roots/handles.h"

struct edges {
	struct reader *reader;
	const struct heap *heap;
	struct class_table *table;
	const struct java_class *mirror_class;
	struct index_map covered;  // objects that a loader reaches without its handles
	struct java_class *anchor; // takes the handles of the loader being read
	bool saw_own_mirror;
};

static void add_pseudo_static(struct edges *edges, struct java_class *class, const char *name,
			      uint64_t object)
{
	if (!object)
		return;
	if (!class || class->statics.count >= MAX_STATICS) {
		reader_fail(edges->reader, VECTOR_PUSH(&edges->table->loader_roots, object));
		return;
	}
	char text[80];
	bool bare = *name == '<' ||
		    (vm_layout(edges->reader)->init_lock_is_bare && strcmp(name, "init_lock") == 0);
	snprintf(text, sizeof(text), bare ? "%.64s" : "<%.64s>", name);
	struct static_field field = { .type = TYPE_REFERENCE, .value = object };
	reader_fail(edges->reader,
		    names_intern(&edges->table->names, text, strlen(text), &field.name));
	reader_fail(edges->reader, VECTOR_PUSH(&class->statics, field));
}

static uint64_t read_mirror_field(struct edges *edges, const struct java_class *class,
				  const struct field *field)
{
	uint64_t address = class->mirror + field->offset;
	if (field->type == TYPE_REFERENCE)
		return heap_read_reference(edges->reader, edges->heap, address);
	return read_unsigned(edges->reader, address, field_type_size(field->type));
}

static void read_statics(struct edges *edges, struct java_class *class)
{
	VECTOR_FOR_EACH (field, &class->declared) {
		if (!field->is_static || field->injected ||
		    !reader_expect(edges->reader, class->statics.count < MAX_STATICS,
				   "number of fields"))
			continue;
		struct static_field value = { .name = field->name,
					      .type = field->type,
					      .value = read_mirror_field(edges, class, field) };
		reader_fail(edges->reader, VECTOR_PUSH(&class->statics, value));
	}
}

static void read_mirror(struct edges *edges, struct java_class *class)
{
	VECTOR_FOR_EACH (field, &edges->mirror_class->declared) {
		if (field->is_static || field->type != TYPE_REFERENCE)
			continue;
		const char *name = names_text(&edges->table->names, field->name);
		uint64_t object = read_mirror_field(edges, class, field);
		if (strcmp(name, "signers") == 0 || strcmp(name, "signers_name") == 0)
			class->signers = object;
		else if (strcmp(name, "protectionDomain") == 0 ||
			 strcmp(name, "protection_domain") == 0)
			class->protection_domain = object;
		else if (object != class->loader)
			add_pseudo_static(edges, class, name, object);
	}
}

// ClassLoader.classes lists the classes that a loader defined, but no array or hidden class.
static bool is_listed_by_loader(const struct edges *edges, const struct java_class *class)
{
	return class->kind != KIND_ARRAY && !strstr(class_name(edges->table, class), "+0x");
}

static void read_class(struct edges *edges, struct java_class *class)
{
	struct reader *reader = edges->reader;
	read_statics(edges, class);
	if (class->kind != KIND_ARRAY) {
		uint64_t pool = read_field(reader, class->klass, VM_KLASS_POOL);
		uint64_t references = pool_resolved_references(reader, pool);
		add_pseudo_static(edges, class, "resolved_references", references);
		reader_fail(reader, index_map_put(&edges->covered, references, 0));
	}
	read_mirror(edges, class);
}

static void add_loader_handle(void *context, uint64_t object, uint64_t slot)
{
	(void)slot;
	struct edges *edges = context;
	const struct java_class *class = class_by_mirror(edges->table, object);
	edges->saw_own_mirror |= class != NULL;
	if (index_map_has(&edges->covered, object))
		return;
	reader_fail(edges->reader, index_map_put(&edges->covered, object, 0));
	add_pseudo_static(edges, edges->anchor, "loader_data", object);
}

// A loader is an instance and has no statics. Its oldest class stands in for it: the two hold
// each other.
static void read_loader(struct edges *edges, const struct loader *loader)
{
	edges->anchor = NULL;
	edges->saw_own_mirror = false;
	reader_fail(edges->reader, index_map_put(&edges->covered, loader->object, 0));
	for (size_t i = loader->first_class; i < loader->end_class; i++) {
		struct java_class *class = &edges->table->all.items[i];
		read_class(edges, class);
		bool listed = is_listed_by_loader(edges, class);
		if (loader->is_boot || listed)
			reader_fail(edges->reader,
				    index_map_put(&edges->covered, class->mirror, 0));
		if (!loader->is_boot && class->kind != KIND_ARRAY && (listed || !edges->anchor))
			edges->anchor = class;
	}
	if (edges->anchor)
		reader_fail(edges->reader,
			    index_map_put(&edges->covered, edges->anchor->mirror, 0));
	if (edges->anchor || loader->is_boot) {
		loader_handles_visit(edges->reader, loader->data,
				     (struct slot_visitor){ add_loader_handle, edges });
		reader_expect(edges->reader,
			      edges->saw_own_mirror ||
				      !vm_layout(edges->reader)->mirrors_are_handles,
			      "list of loader handles");
		// JDK 8 has these outside its handles.
		add_loader_handle(
			edges, read_field(edges->reader, loader->data, VM_LOADER_DEPENDENCIES), 0);
		for (size_t i = loader->first_class; i < loader->end_class; i++)
			add_loader_handle(edges, edges->table->all.items[i].mirror, 0);
	}
	index_map_deinit(&edges->covered);
}

// As in Java, an array class has the signers and protection domain of its elements.
static void inherit_protection(struct edges *edges, struct java_class *array)
{
	const struct java_class *element = class_by_klass(
		edges->table, read_field(edges->reader, array->klass, VM_KLASS_INNERMOST_ELEMENT));
	if (element) {
		array->signers = element->signers;
		array->protection_domain = element->protection_domain;
	}
}

void class_edges_read(struct reader *reader, const struct heap *heap, const loader_vector *loaders,
		      struct class_table *table)
{
	struct edges edges = { .reader = reader,
			       .heap = heap,
			       .table = table,
			       .mirror_class = class_by_name(table, "java/lang/Class") };
	VECTOR_FOR_EACH (loader, loaders)
		if (reader_expect(reader, edges.mirror_class, "list of classes"))
			read_loader(&edges, loader);
	VECTOR_FOR_EACH (class, &table->all)
		if (class->kind == KIND_ARRAY && class->element_type == TYPE_REFERENCE)
			inherit_protection(&edges, class);
}
