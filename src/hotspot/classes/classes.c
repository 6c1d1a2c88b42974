#include "hotspot/classes/classes.h"

const struct java_class *class_by_name(const struct class_table *table, const char *name)
{
	VECTOR_FOR_EACH (class, &table->all)
		if (class->sticky && strcmp(class_name(table, class), name) == 0)
			return class;
	return NULL;
}

void classes_deinit(struct class_table *table)
{
	VECTOR_FOR_EACH (class, &table->all) {
		VECTOR_FREE(&class->references);
		VECTOR_FREE(&class->hidden_references);
		VECTOR_FREE(&class->longs);
		VECTOR_FREE(&class->fields);
		VECTOR_FREE(&class->statics);
		VECTOR_FREE(&class->declared);
	}
	VECTOR_FREE(&table->all);
	VECTOR_FREE(&table->loader_roots);
	index_map_deinit(&table->by_klass);
	index_map_deinit(&table->by_mirror);
	names_deinit(&table->names);
}

const struct field *class_find_field(const struct class_table *table,
				     const struct java_class *class, const char *name)
{
	for (; class; class = class->super)
		VECTOR_FOR_EACH (field, &class->declared)
			if (!field->is_static &&
			    strcmp(names_text(&table->names, field->name), name) == 0)
				return field;
	return NULL;
}
