#include "native/owners.h"

#include "base/text.h"

#define MAX_FIELDS 256
#define MAX_LISTED (128 * KIB) // half of which are kept for large blocks
#define LARGE_BLOCK (64 * KIB)
#define LEAST_HIGH_ADDRESS (4 * GIB) // below it, counts and ids look like pointers
#define STATIC_SLOT 0x80000000U

struct error *owners_add_group(struct owners_table *owners, struct owner_group group, uint32_t *ret)
{
	*ret = (uint32_t)owners->groups.count;
	group.unlisted = (uint32_t)owners->all.count;
	TRY(VECTOR_PUSH(&owners->all, (struct owner){ .group = *ret }));
	return VECTOR_PUSH(&owners->groups, group);
}

struct error *owners_table_init(struct owners_table *owners, struct survey *survey)
{
	uint32_t jvm;
	*owners = (struct owners_table){ .survey = survey,
					 .lock = PTHREAD_MUTEX_INITIALIZER,
					 .limit = survey->blocks.limit /
						  (MAX_MALLOC_BLOCKS / MAX_LISTED) };
	TRY(VECTOR_PUSH(&owners->all, (struct owner){ 0 }));
	return owners_add_group(owners, (struct owner_group){ .kind = GROUP_OF_JVM }, &jvm);
}

void owners_table_deinit(struct owners_table *owners)
{
	VECTOR_FREE(&owners->all);
	VECTOR_FREE(&owners->groups);
	names_deinit(&owners->field_names);
	index_map_deinit(&owners->by_slot);
	index_map_deinit(&owners->by_name);
	error_free(owners->error);
	*owners = (struct owners_table){ 0 };
}

// A slot is a field's offset, 0 for an element, or STATIC_SLOT and the index of a static field.
static void spell_slot(const struct class_table *classes, const struct java_class *class,
		       uint32_t slot, struct buffer *to)
{
	uint32_t name = slot & STATIC_SLOT ? class->statics.items[slot & ~STATIC_SLOT].name : 0;
	const struct java_class *declarer = class;
	for (const struct java_class *at = class; slot && at && !name; at = at->super)
		VECTOR_FOR_EACH (field, &at->declared)
			if (!field->is_static && field->offset == slot) {
				name = field->name;
				declarer = at;
			}
	if (name)
		buffer_printf(to, "%s.%s", class_name(classes, declarer),
			      names_text(&classes->names, name));
	else
		buffer_printf(to, "long[]");
}

static struct error *find_named_group(struct owners_table *owners, const char *name, uint32_t *ret)
{
	struct owner_group group = { .kind = GROUP_OF_FIELD };
	// That one leads to the JVM's own record of the thread.
	*ret = JVM_GROUP;
	if (strcmp(name, "java/lang/Thread.eetop") == 0)
		return NULL;
	TRY(names_intern(&owners->field_names, name, strlen(name), &group.name));
	if (index_map_get(&owners->by_name, group.name, ret))
		return NULL;
	*ret = UINT32_MAX;
	if (owners->by_name.count >= MAX_FIELDS)
		return NULL;
	TRY(owners_add_group(owners, group, ret));
	return index_map_put(&owners->by_name, group.name, *ret);
}

// It is UINT32_MAX past the limit.
static struct error *find_group(struct owners_table *owners, const struct java_class *class,
				uint32_t slot, uint32_t *ret)
{
	const struct class_table *classes = owners->survey->classes;
	uint64_t key = (class_index(classes, class) + 1ULL) << 32 | slot;
	if (index_map_get(&owners->by_slot, key, ret))
		return NULL;
	struct buffer name = { 0 };
	spell_slot(classes, class, slot, &name);
	struct error *error = buffer_check(&name);
	if (!error)
		error = find_named_group(owners, buffer_text(&name), ret);
	buffer_deinit(&name);
	return error ? error : index_map_put(&owners->by_slot, key, *ret);
}

// Libraries copy the addresses of the JDK's buffers, and keep their own in tables too.
static int rank_of(const char *field)
{
	if (text_starts_with(field, "java/nio/"))
		return 0;
	return strcmp(field, "java/lang/Long.value") == 0 || strcmp(field, "long[]") == 0 ? 2 : 1;
}

// By names and addresses, so that the order in which the marker's threads come decides nothing.
static bool comes_before(const struct owners_table *owners, struct owner one, struct owner other)
{
	const struct owner_group *groups = owners->groups.items;
	const char *name = names_text(&owners->field_names, groups[one.group].name),
		   *other_name = names_text(&owners->field_names, groups[other.group].name);
	int order = rank_of(name) - rank_of(other_name);
	order = order ? order : strcmp(name, other_name);
	return order ? order < 0 : one.object < other.object;
}

static struct error *assign(struct owners_table *owners, struct malloc_block *block,
			    struct owner owner, uint32_t flag)
{
	uint32_t number = block->owner & OWNER_NUMBER;
	bool is_firmer = block->owner & OWNER_IS_WEAK && flag != OWNER_IS_WEAK;
	if (number && !is_firmer &&
	    (!(block->owner & flag) || !comes_before(owners, owner, owners->all.items[number])))
		return NULL;
	bool is_large = block[1].position - block->position >= LARGE_BLOCK / BLOCK_HEADER;
	if (owners->all.items[number].object) {
		owners->all.items[number] = owner;
	} else if (owners->all.count < owners->limit / (is_large ? 1 : 2)) {
		number = (uint32_t)owners->all.count;
		TRY(VECTOR_PUSH(&owners->all, owner));
	} else {
		number = owners->groups.items[owner.group].unlisted;
	}
	block->owner = number | flag;
	return NULL;
}

struct offer {
	const struct java_class *class;
	uint32_t slot;
	uint64_t object;
	struct malloc_block *block;
	uint64_t offset;
	bool is_low;
};

static struct error *take_offer(struct owners_table *owners, const struct offer *offer, bool *ret)
{
	struct owner owner = { .object = offer->object };
	*ret = offer->block->owner != NOT_IN_USE && !(offer->is_low && offer->offset);
	if (!*ret && !offer->is_low)
		return NULL;
	TRY(find_group(owners, offer->class, offer->slot, &owner.group));
	if (owner.group == UINT32_MAX)
		return NULL;
	if (offer->is_low)
		owners->groups.items[owner.group].low_trust += *ret ? 1 : -1;
	return *ret ? assign(owners, offer->block, owner,
			     offer->offset <= NEAR_START ? OWNER_IS_NEW : OWNER_IS_WEAK)
		    : NULL;
}

bool owners_offer(struct owners_table *owners, const struct java_class *class, uint32_t offset,
		  uint64_t object, uint64_t value)
{
	struct offer offer = { class, offset, object, .is_low = value < LEAST_HIGH_ADDRESS };
	offer.block = blocks_find(&owners->survey->blocks, value, &offer.offset);
	bool leads_to_block = false;
	if (!offer.block)
		return false;
	pthread_mutex_lock(&owners->lock);
	if (!owners->error)
		owners->error = take_offer(owners, &offer, &leads_to_block);
	pthread_mutex_unlock(&owners->lock);
	return leads_to_block;
}

void owners_offer_statics(struct owners_table *owners)
{
	VECTOR_FOR_EACH (class, &owners->survey->classes->all)
		for (uint32_t i = 0; i < class->statics.count; i++)
			if (class->statics.items[i].type == TYPE_LONG)
				owners_offer(owners, class, STATIC_SLOT | i, class->mirror,
					     class->statics.items[i].value);
}
