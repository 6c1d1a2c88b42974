#include "analysis/load/catalog.h"

#include "base/text.h"
#include "hprof/account.h"
#include "hprof/facts.h"
#include "hprof/notes.h"
#include "model/roots.h"

#define MAX_SLOTS_IN_ALL (32 * MIB) // inherited fields count again in each subclass
#define ENTRY_COST 96		    // with its share of a hash map

struct visit {
	struct catalog *catalog;
	struct hprof_reader *reader;
	struct heap_class *class;
};

static uint32_t intern(struct catalog *catalog, struct hprof_reader *reader, const void *text,
		       size_t length)
{
	uint32_t name = 0;
	hprof_fail(reader, names_intern(&catalog->names, text, length, &name));
	catalog->bytes_used += length + ENTRY_COST;
	return name;
}

static uint32_t name_of(const struct catalog *catalog, uint64_t id)
{
	uint32_t name = 0;
	index_map_get(&catalog->name_by_id, id, &name);
	return name;
}

static uint32_t add_class(struct catalog *catalog, struct hprof_reader *reader, uint64_t id)
{
	if (catalog->classes.count >= MAX_CATALOG_CLASSES)
		hprof_fail(reader,
			   error_create(EXIT_FAILED, NULL, "it has more than 4 Mi classes"));
	uint32_t index = (uint32_t)catalog->classes.count;
	hprof_fail(reader, VECTOR_PUSH(&catalog->classes,
				       (struct heap_class){ .id = id, .least_gap = UINT64_MAX }));
	if (!reader->error)
		hprof_fail(reader, index_map_put(&catalog->class_by_id, id, index));
	catalog->bytes_used += sizeof(struct heap_class) + ENTRY_COST;
	return index;
}

uint32_t catalog_class_by_id(struct catalog *catalog, struct hprof_reader *reader, uint64_t id)
{
	uint32_t index = 0;
	if (hprof_expect(reader, id, "a class has the id 0") &&
	    !index_map_get(&catalog->class_by_id, id, &index))
		index = add_class(catalog, reader, id);
	return index;
}

uint32_t catalog_class_by_name(struct catalog *catalog, struct hprof_reader *reader,
			       const char *name)
{
	uint32_t number = intern(catalog, reader, name, strlen(name));
	VECTOR_FOR_EACH (class, &catalog->classes)
		if (class->name == number)
			return (uint32_t)(class - catalog->classes.items);
	uint32_t index = add_class(catalog, reader, 0);
	if (!reader->error)
		catalog->classes.items[index].name = number;
	return index;
}

static void add_size_note(void *context, struct note note)
{
	struct visit *visit = context;
	struct catalog *catalog = visit->catalog;
	bool power_of_two = note.value && !(note.value & (note.value - 1));
	if (note.kind == NOTE_ALIGNMENT && power_of_two && note.value >= 8 && note.value <= 256) {
		catalog->alignment = (uint32_t)note.value;
	} else if (note.kind == NOTE_REFERENCE && (note.value == 4 || note.value == 8)) {
		catalog->reference_size = (uint32_t)note.value;
	} else if (note.kind == NOTE_CLASS && note.value <= INT32_MAX) {
		uint32_t index = catalog_class_by_id(catalog, visit->reader, note.id);
		if (!visit->reader->error)
			catalog->classes.items[index].size = (uint32_t)note.value;
	} else if (note.kind == NOTE_OBJECT && note.value <= UINT32_MAX) {
		hprof_fail(visit->reader,
			   VECTOR_PUSH(&catalog->sized_objects,
				       (struct sized_object){ .id = note.id, .size = note.value }));
		catalog->bytes_used += sizeof(struct sized_object);
	}
}

static void add_type_note(void *context, struct note note)
{
	struct visit *visit = context;
	struct catalog *catalog = visit->catalog;
	if (note.kind == NOTE_ABSTRACT) {
		uint32_t index = catalog_class_by_id(catalog, visit->reader, note.id);
		if (!visit->reader->error)
			catalog->classes.items[index].is_abstract = true;
	} else if (note.kind == NOTE_IMPLEMENTS) {
		struct implementation noted;
		noted.class = catalog_class_by_id(catalog, visit->reader, note.id);
		noted.interface = catalog_class_by_id(catalog, visit->reader, note.value);
		hprof_fail(visit->reader, VECTOR_PUSH(&catalog->implementations, noted));
		catalog->bytes_used += sizeof(noted);
	}
}

static void add_owner_note(void *context, struct note note)
{
	struct visit *visit = context;
	struct catalog *catalog = visit->catalog;
	if (note.kind == NOTE_GROUP) {
		catalog->noted_group = (uint32_t)min_u64(note.id, MAX_ACCOUNT_GROUPS);
	} else if ((note.kind == NOTE_OWNER || note.kind == NOTE_STACK) &&
		   note.value < 1024 * GIB) {
		struct native_owner owner = { .id = note.id,
					      .resident = note.value,
					      .group = note.kind == NOTE_STACK
							       ? GROUP_OF_STACKS
							       : catalog->noted_group };
		hprof_fail(visit->reader, VECTOR_PUSH(&catalog->native_owners, owner));
		catalog->bytes_used += sizeof(owner);
	}
}

// False if `text` is none of ours.
static bool add_notes(struct catalog *catalog, struct hprof_reader *reader, const uint8_t *text,
		      size_t length)
{
	struct visit visit = { .catalog = catalog, .reader = reader };
	bool is_on_types = notes_parse(NOTES_ON_TYPES, text, length, add_type_note, &visit);
	catalog->has_type_notes |= is_on_types;
	return is_on_types || notes_parse(NOTES_ON_SIZES, text, length, add_size_note, &visit) ||
	       notes_parse(NOTES_ON_OWNERS, text, length, add_owner_note, &visit) ||
	       facts_parse(text, length, &catalog->facts) ||
	       account_parse(text, length, &catalog->account);
}

static void add_string(struct catalog *catalog, struct hprof_reader *reader,
		       const struct hprof_item *item)
{
	size_t length = min_u64(item->end - item->body, NOTES_MAX_LENGTH);
	const uint8_t *text = hprof_view(reader, item->body, length);
	// The JDK writes a program's string literals too, but under ids that are addresses.
	bool may_be_ours = reader->id_size == 8 && item->id <= UINT32_MAX;
	if (!text || (may_be_ours && add_notes(catalog, reader, text, length)))
		return;
	uint32_t name = intern(catalog, reader, text, min_u64(length, MAX_NAME_LENGTH));
	hprof_fail(reader, index_map_put(&catalog->name_by_id, item->id, name));
}

// The old hprof agent spells names with dots, and we know the JDK's classes by the VM's spelling.
static uint32_t respell(struct catalog *catalog, struct hprof_reader *reader, uint32_t name)
{
	char text[MAX_NAME_LENGTH + 1];
	TEXT_COPY(text, catalog_text(catalog, name));
	if (!text_starts_with(text, "java.") && !text_starts_with(text, "sun."))
		return name;
	for (char *dot = text; (dot = strchr(dot, '.'));)
		*dot = '/';
	return intern(catalog, reader, text, strlen(text));
}

static void add_class_name(struct catalog *catalog, struct hprof_reader *reader, uint64_t at)
{
	uint64_t serial = hprof_take(reader, &at, 4);
	uint32_t index =
		catalog_class_by_id(catalog, reader, hprof_take(reader, &at, reader->id_size));
	uint32_t name = name_of(catalog, hprof_number(reader, at + 4, reader->id_size));
	if (reader->error)
		return;
	catalog->classes.items[index].name = respell(catalog, reader, name);
	hprof_fail(reader, index_map_put(&catalog->class_by_serial, serial_key(serial), index));
}

static void add_frame(struct catalog *catalog, struct hprof_reader *reader, uint64_t at)
{
	unsigned id_size = reader->id_size;
	uint64_t id = hprof_take(reader, &at, id_size);
	struct heap_frame frame = { .method = name_of(catalog, hprof_take(reader, &at, id_size)) };
	at += id_size; // the signature
	frame.file = name_of(catalog, hprof_take(reader, &at, id_size));
	uint32_t class;
	if (index_map_get(&catalog->class_by_serial, serial_key(hprof_take(reader, &at, 4)),
			  &class))
		frame.class_name = catalog->classes.items[class].name;
	frame.line = (int32_t)hprof_take(reader, &at, 4);
	hprof_fail(reader,
		   index_map_put(&catalog->frame_by_id, id, (uint32_t)catalog->frames.count));
	hprof_fail(reader, VECTOR_PUSH(&catalog->frames, frame));
}

static void add_trace(struct catalog *catalog, struct hprof_reader *reader,
		      const struct hprof_item *item)
{
	uint64_t serial = hprof_number(reader, item->body, 4), at = item->body + 8;
	uint64_t count = hprof_take(reader, &at, 4), start = catalog->trace_frames.count;
	hprof_expect(reader, at + count * reader->id_size <= item->end,
		     "a stack trace is longer than its record");
	for (uint32_t frame; count > 0 && !reader->error; count--)
		if (index_map_get(&catalog->frame_by_id, hprof_take(reader, &at, reader->id_size),
				  &frame))
			hprof_fail(reader, VECTOR_PUSH(&catalog->trace_frames, frame));
	catalog->bytes_used += (catalog->trace_frames.count - start) * sizeof(uint32_t);
	hprof_fail(reader, index_map_put(&catalog->trace_by_serial, serial_key(serial),
					 (uint32_t)catalog->traces.count));
	hprof_fail(reader,
		   VECTOR_PUSH(&catalog->traces,
			       (struct address_range){ start, catalog->trace_frames.count }));
}

static void add_field(void *context, const struct hprof_declared_field *field)
{
	struct visit *visit = context;
	struct hprof_reader *reader = visit->reader;
	uint32_t name = name_of(visit->catalog, field->name);
	visit->catalog->bytes_used += sizeof(struct class_link);
	if (!field->value_offset) {
		hprof_fail(reader, VECTOR_PUSH(&visit->class->fields,
					       (struct class_field){ name, field->type }));
	} else if (field->type == TYPE_REFERENCE) {
		uint64_t id = hprof_number(reader, field->value_offset, reader->id_size);
		hprof_fail(reader,
			   VECTOR_PUSH(&visit->class->links, (struct class_link){ name, id }));
	} else {
		visit->class->static_primitives_size += field_type_size(field->type);
		hprof_fail(reader, VECTOR_PUSH(&visit->catalog->static_primitive_names, name));
	}
}

static void add_class_record(struct catalog *catalog, struct hprof_reader *reader,
			     const struct hprof_item *item)
{
	static const char *const names[LINK_FIRST_STATIC] = { "<super>", "<loader>", "<signers>",
							      "<protection_domain>" };
	uint32_t index = catalog_class_by_id(catalog, reader, item->id);
	// JDK 8 writes some array classes twice.
	if (reader->error || catalog->classes.items[index].links.count)
		return;
	struct visit visit = { .catalog = catalog,
			       .reader = reader,
			       .class = &catalog->classes.items[index] };
	visit.class->record = item->body;
	uint64_t ids[LINK_FIRST_STATIC] = { item->class_id };
	hprof_class_links(reader, item, ids + LINK_LOADER);
	for (size_t i = 0; i < LINK_FIRST_STATIC; i++) {
		struct class_link link = { intern(catalog, reader, names[i], strlen(names[i])),
					   ids[i] };
		hprof_fail(reader, VECTOR_PUSH(&visit.class->links, link));
	}
	hprof_class_fields(reader, item, add_field, &visit);
}

static void add_root(struct catalog *catalog, struct hprof_reader *reader,
		     const struct hprof_item *item)
{
	static const enum root_kind kinds[] = {
		[HPROF_ROOT_JNI_GLOBAL] = ROOT_JNI_GLOBAL,
		[HPROF_ROOT_JNI_LOCAL] = ROOT_JNI_LOCAL,
		[HPROF_ROOT_JAVA_FRAME] = ROOT_JAVA_FRAME,
		[HPROF_ROOT_NATIVE_STACK] = ROOT_NATIVE_STACK,
		[HPROF_ROOT_STICKY_CLASS] = ROOT_STICKY_CLASS,
		[HPROF_ROOT_THREAD_BLOCK] = ROOT_THREAD_BLOCK,
		[HPROF_ROOT_MONITOR] = ROOT_MONITOR,
		[HPROF_ROOT_THREAD] = ROOT_THREAD,
	};
	struct heap_root root = { .id = item->id,
				  .kind = item->tag < COUNT_OF(kinds) ? kinds[item->tag]
								      : ROOT_VM_INTERNAL,
				  .thread = NO_THREAD,
				  .detail = (uint32_t)NO_FRAME };
	if (root.kind >= ROOT_THREAD && root.kind <= ROOT_THREAD_BLOCK)
		root.thread = (uint32_t)hprof_number(reader, item->body, 4);
	if (root.kind >= ROOT_THREAD && root.kind <= ROOT_JNI_LOCAL)
		root.detail = (uint32_t)hprof_number(reader, item->body + 4, 4);
	if (root.kind == ROOT_JNI_GLOBAL)
		root.handle = hprof_number(reader, item->body, reader->id_size);
	hprof_fail(reader, VECTOR_PUSH(&catalog->roots, root));
}

void catalog_add(struct catalog *catalog, struct hprof_reader *reader,
		 const struct hprof_item *item)
{
	uint64_t length = item->end - item->body, id_size = reader->id_size;
	static const char SHORT[] = "a record is too short";
	catalog->bytes_used += ENTRY_COST;
	if (item->in_segment && item->tag == HPROF_CLASS)
		add_class_record(catalog, reader, item);
	else if (item->in_segment)
		add_root(catalog, reader, item);
	else if (item->tag == HPROF_STRING)
		add_string(catalog, reader, item);
	else if (item->tag == HPROF_LOAD_CLASS &&
		 hprof_expect(reader, length >= 8 + 2 * id_size, SHORT))
		add_class_name(catalog, reader, item->body);
	else if (item->tag == HPROF_FRAME && hprof_expect(reader, length >= 8 + 4 * id_size, SHORT))
		add_frame(catalog, reader, item->body);
	else if (item->tag == HPROF_TRACE && hprof_expect(reader, length >= 12, SHORT))
		add_trace(catalog, reader, item);
}

static void note_ancestor(struct heap_class *class, const char *name)
{
	static const char *const references[] = {
		[SOFT] = "java/lang/ref/SoftReference",
		[WEAK] = "java/lang/ref/WeakReference",
		[FINAL] = "java/lang/ref/FinalReference",
		[PHANTOM] = "java/lang/ref/PhantomReference",
	};
	for (enum strength strength = SOFT; strength <= PHANTOM; strength++)
		if (strcmp(name, references[strength]) == 0)
			class->strength = strength;
	class->is_thread |= strcmp(name, "java/lang/Thread") == 0;
}

// Gives whether the referent is among them.
static bool inherit_fields(struct catalog *catalog, struct hprof_reader *reader,
			   struct heap_class *class, const struct heap_class *from)
{
	bool declares_referent =
		strcmp(catalog_text(catalog, from->name), "java/lang/ref/Reference") == 0;
	bool found = false,
	     is_string = strcmp(catalog_text(catalog, from->name), "java/lang/String") == 0;
	VECTOR_FOR_EACH (field, &from->fields) {
		struct class_slot slot = { field->name, class->values_size };
		class->values_size += hprof_value_size(reader, field->type);
		if (field->type != TYPE_REFERENCE) {
			class->primitives_size += field_type_size(field->type);
			if (is_string && strcmp(catalog_text(catalog, field->name), "coder") == 0)
				class->coder_end = class->values_size;
			continue;
		}
		hprof_fail(reader, VECTOR_PUSH(&class->slots, slot));
		if (reader->error || found || !declares_referent ||
		    strcmp(catalog_text(catalog, field->name), "referent") != 0)
			continue;
		found = true;
		class->slots.items[class->slots.count - 1] = class->slots.items[0];
		class->slots.items[0] = slot;
	}
	return found;
}

void heap_class_reset(struct heap_class *class, enum heap_class_kind kind)
{
	class->kind = kind;
	class->strength = STRONG;
	class->is_thread = false;
	class->slots.count = class->values_size = class->primitives_size = 0;
	class->padding_to_4 = class->padding_to_8 = class->coder_end = 0;
}

bool catalog_lay_out(struct catalog *catalog, struct hprof_reader *reader, uint32_t index)
{
	struct heap_class *class = &catalog->classes.items[index];
	heap_class_reset(class, CLASS_UNUSED);
	bool has_referent = false;
	for (size_t depth = 0;; depth++) {
		const struct heap_class *from = &catalog->classes.items[index];
		catalog->slots_laid_out += from->fields.count + 1;
		catalog->bytes_used += from->fields.count * sizeof(struct class_slot);
		if (catalog->slots_laid_out > MAX_SLOTS_IN_ALL)
			hprof_fail(reader, error_create(EXIT_FAILED, NULL,
							"it has more than 32 Mi fields"));
		if (!from->links.count || !hprof_expect(reader, depth < catalog->classes.count,
							"a class is its own superclass"))
			return false;
		note_ancestor(class, catalog_text(catalog, from->name));
		uint32_t before = class->primitives_size;
		has_referent |= inherit_fields(catalog, reader, class, from);
		class->padding_to_4 += (before - class->primitives_size) % 4;
		class->padding_to_8 += (before - class->primitives_size) % 8;
		uint64_t super = from->links.items[LINK_SUPER].id;
		if (!super)
			break;
		if (!index_map_get(&catalog->class_by_id, super, &index))
			return false;
	}
	class->strength = has_referent ? class->strength : STRONG;
	class->kind = CLASS_OF_INSTANCES;
	return true;
}

size_t catalog_trace(const struct catalog *catalog, uint32_t serial, const uint32_t **ret)
{
	uint32_t index;
	if (!index_map_get(&catalog->trace_by_serial, serial_key(serial), &index))
		return 0;
	struct address_range range = catalog->traces.items[index];
	*ret = range.end > range.start ? catalog->trace_frames.items + range.start : NULL;
	return range.end - range.start;
}

void catalog_deinit(struct catalog *catalog)
{
	VECTOR_FOR_EACH (class, &catalog->classes) {
		VECTOR_FREE(&class->slots);
		VECTOR_FREE(&class->fields);
		VECTOR_FREE(&class->links);
	}
	VECTOR_FREE(&catalog->classes);
	VECTOR_FREE(&catalog->static_primitive_names);
	VECTOR_FREE(&catalog->frames);
	VECTOR_FREE(&catalog->trace_frames);
	VECTOR_FREE(&catalog->traces);
	VECTOR_FREE(&catalog->roots);
	VECTOR_FREE(&catalog->sized_objects);
	VECTOR_FREE(&catalog->implementations);
	VECTOR_FREE(&catalog->native_owners);
	index_map_deinit(&catalog->name_by_id);
	index_map_deinit(&catalog->class_by_id);
	index_map_deinit(&catalog->class_by_serial);
	index_map_deinit(&catalog->frame_by_id);
	index_map_deinit(&catalog->trace_by_serial);
	names_deinit(&catalog->names);
}

bool catalog_has_failed(const struct catalog *catalog, const struct heap_root *root)
{
	const uint32_t *frames = NULL;
	if (!catalog_trace(catalog, root->detail, &frames) || !frames)
		return false;
	const struct heap_frame *top = &catalog->frames.items[frames[0]];
	return strcmp(catalog_text(catalog, top->class_name), "java/lang/OutOfMemoryError") == 0 &&
	       strcmp(catalog_text(catalog, top->method), "<init>") == 0;
}
