#include "analysis/graph/fields.h"

static struct field make_primitive(uint32_t name, enum field_type type, uint64_t bits)
{
	uint64_t sign = (uint64_t)1 << (8 * field_type_size(type) - 1);
	return (struct field){ name, type, type >= TYPE_BYTE ? (bits ^ sign) - sign : bits };
}

static struct field read_primitive(struct value_reader *values, uint32_t node, uint32_t name,
				   enum field_type type, uint64_t offset)
{
	return make_primitive(name, type, reread_bits(values, node, offset, field_type_size(type)));
}

struct listing {
	struct value_reader *values;
	uint32_t node, slot;
	field_vector *fields;
};

static void add_static(void *context, const struct hprof_declared_field *declared)
{
	struct listing *listing = context;
	struct value_reader *values = listing->values;
	const struct graph *graph = values->graph;
	struct field field = { .type = declared->type };
	if (!declared->value_offset)
		return;
	index_map_get(&graph->catalog.name_by_id, declared->name, &field.name);
	if (field.type != TYPE_REFERENCE)
		field = make_primitive(field.name, field.type,
				       hprof_number(&values->records, declared->value_offset,
						    field_type_size(field.type)));
	else if (listing->slot < graph_mirrored(graph, listing->node)->links.count)
		field.bits = graph_slot(graph, listing->node, listing->slot++);
	hprof_fail(&values->records, VECTOR_PUSH(listing->fields, field));
}

// Slots are in the order of the fields, but for a referent, which has changed places with the
// first.
static uint32_t find_slot(const struct heap_class *class, uint32_t likely, uint64_t offset)
{
	if (class->slots.items[likely].offset == offset)
		return likely;
	uint32_t slot = 0;
	while (slot + 1 < class->slots.count && class->slots.items[slot].offset != offset)
		slot++;
	return slot;
}

struct field fields_at(struct value_reader *values, uint32_t node, struct field_place place)
{
	return place.type == TYPE_REFERENCE
		       ? (struct field){ place.name, place.type,
					 graph_slot(values->graph, node, place.at) }
		       : read_primitive(values, node, place.name, place.type, place.at);
}

// Goes through the fields of a class's instances, a subclass's first.
struct walk {
	const struct graph *graph;
	const struct heap_class *own, *declarer;
	uint32_t depth, index, offset, references;
};

static struct walk walk_of(const struct graph *graph, const struct heap_class *class)
{
	return (struct walk){ graph, class, class->kind == CLASS_OF_INSTANCES ? class : NULL };
}

static bool walk_on(struct walk *walk, struct field_place *ret)
{
	while (walk->declarer && walk->index == walk->declarer->fields.count) {
		walk->index = 0;
		walk->declarer = ++walk->depth < MAX_ANCESTORS
					 ? graph_super(walk->graph, walk->declarer)
					 : NULL;
	}
	if (!walk->declarer)
		return false;
	struct class_field field = walk->declarer->fields.items[walk->index++];
	bool is_reference = field.type == TYPE_REFERENCE;
	unsigned size = is_reference ? walk->graph->id_size : field_type_size(field.type);
	// Its class may have been cut off.
	if (walk->offset + size > walk->own->values_size ||
	    (is_reference && walk->references == walk->own->slots.count))
		return false;
	*ret = (struct field_place){
		field.name, field.type,
		is_reference ? find_slot(walk->own, walk->references++, walk->offset) : walk->offset
	};
	walk->offset += size;
	return true;
}

bool fields_locate(const struct graph *graph, const struct heap_class *class, uint32_t declarer,
		   uint32_t name, struct field_place *ret)
{
	for (struct walk walk = walk_of(graph, class); walk_on(&walk, ret);)
		if (ret->name == name && walk.declarer->name == declarer)
			return true;
	return false;
}

static struct error *list_instance(struct value_reader *values, uint32_t node, field_vector *ret)
{
	struct walk walk = walk_of(values->graph, graph_class(values->graph, node));
	for (struct field_place place; walk_on(&walk, &place);)
		TRY(VECTOR_PUSH(ret, fields_at(values, node, place)));
	return NULL;
}

struct error *fields_list(struct value_reader *values, uint32_t node, field_vector *ret)
{
	const struct graph *graph = values->graph;
	const struct heap_class *mirrored = graph_mirrored(graph, node);
	struct listing listing = { values, node, LINK_FIRST_STATIC, ret };
	if (mirrored)
		hprof_class_fields(&values->records,
				   &(struct hprof_item){ .body = mirrored->record }, add_static,
				   &listing);
	else if (node && graph_class(graph, node)->kind == CLASS_OF_INSTANCES)
		return list_instance(values, node, ret);
	return NULL;
}

bool fields_get(struct value_reader *values, uint32_t node, const char *name, struct field *ret)
{
	const struct graph *graph = values->graph;
	if (!graph_mirrored(graph, node)) {
		struct field_place place;
		for (struct walk walk = walk_of(graph, graph_class(graph, node));
		     node && walk_on(&walk, &place);) {
			if (strcmp(catalog_text(&graph->catalog, place.name), name) != 0)
				continue;
			*ret = fields_at(values, node, place);
			return true;
		}
		return false;
	}
	field_vector fields = { 0 };
	bool found = false;
	hprof_fail(&values->records, fields_list(values, node, &fields));
	for (size_t i = 0; i < fields.count && !found; i++) {
		found = strcmp(catalog_text(&graph->catalog, fields.items[i].name), name) == 0;
		*ret = found ? fields.items[i] : *ret;
	}
	VECTOR_FREE(&fields);
	return found;
}

uint32_t fields_length(struct value_reader *values, uint32_t node)
{
	const struct graph *graph = values->graph;
	if (!graph_is_array(graph, node))
		return 0;
	if (graph_class(graph, node)->element_type == TYPE_REFERENCE)
		return graph_element_count(graph, node);
	return (uint32_t)(reread_size(values, node) /
			  field_type_size(graph_class(graph, node)->element_type));
}

struct field fields_element(struct value_reader *values, uint32_t array, uint32_t index)
{
	const struct graph *graph = values->graph;
	enum field_type type = graph_class(graph, array)->element_type;
	if (type == TYPE_REFERENCE)
		return (struct field){ .type = type, .bits = graph_slot(graph, array, index) };
	return read_primitive(values, array, 0, type, (uint64_t)index * field_type_size(type));
}

bool fields_are_redacted(struct value_reader *values)
{
	const struct graph *graph = values->graph;
	struct field constant = { 0 };
	VECTOR_FOR_EACH (class, &graph->catalog.classes)
		if (strcmp(catalog_text(&graph->catalog, class->name), "java/lang/Integer") == 0 &&
		    fields_get(values, class->node, "MAX_VALUE", &constant))
			return !constant.bits;
	return false;
}
