// Any word may be a pointer, and reused memory is full of stale ones, so the order of the rules
// matters: docs/native-memory.md gives it, with the reasons.
#include "native/closure.h"

#define PIECE_SIZE (4 * KIB)
#define LONGEST_WITHOUT_POINTER (64 * KIB) // the rest of such a block is taken for plain data
#define OWNER_IS_CONFIRMED OWNER_IS_NEW	   // of the JVM's blocks, none of which is new by then
#define NEARBY (64 * KIB / BLOCK_HEADER)
#define MAX_NEARBY (4 * KIB)
#define MAX_PUT_OFF (128 * KIB)
#define MAX_GROUPS (8 * KIB)
#define CLASS_RECORD_SIZE 512
#define JVM_LIKE_SHARE 100 // one part in so many of a structure's blocks shows it to be the JVM's
#define LEAST_VM_CHUNK 128
#define VM_CHUNK_SLACK 80 // its header, malloc's, and that of Native Memory Tracking

struct taking {
	uint32_t block, owner;
};

typedef VECTOR(struct taking) taking_vector;

// What an owner would take from the JVM.
struct trial {
	u32_vector taken;
	uint64_t jvm_like; // how many of those point into the JVM
};

struct closure {
	struct owners_table *owners;
	struct survey *survey;
	struct malloc_block *blocks;
	u32_vector pending, spare;
	u32_vector nearby;	// pending blocks that lie close to the one that is being read
	uint32_t position;	// of that one
	taking_vector *put_off; // for pointers far into a block; NULL to follow those at once
	taking_vector disputed; // blocks of the JVM's that the present owner points to
	struct trial *trial;	// NULL unless such a dispute is being tried
	struct index_map by_mark;
};

static struct owner_group *group_of(const struct closure *closure, uint32_t owner)
{
	const struct owners_table *owners = closure->owners;
	return &owners->groups.items[owners->all.items[owner & OWNER_NUMBER].group];
}

static bool is_to_be_had(const struct malloc_block *block)
{
	return !block->owner || (block->owner != NOT_IN_USE && block->owner & OWNER_IS_WEAK);
}

static void take(struct closure *closure, struct taking taking)
{
	closure->blocks[taking.block].owner = taking.owner | OWNER_IS_PENDING;
	reader_fail(&closure->survey->reader, VECTOR_PUSH(&closure->pending, taking.block));
	if (closure->trial)
		reader_fail(&closure->survey->reader,
			    VECTOR_PUSH(&closure->trial->taken, taking.block));
}

static bool is_disputable(const struct closure *closure, const struct malloc_block *block,
			  uint32_t by)
{
	return !(block->owner & OWNER_IS_CONFIRMED) && block->owner &&
	       group_of(closure, block->owner)->kind == GROUP_OF_JVM &&
	       (group_of(closure, by)->kind == GROUP_OF_FIELD ||
		group_of(closure, by)->kind == GROUP_OF_LIBRARY);
}

// Most of a group's members point into the blocks of another if the two share a structure.
static void note_crossing(struct closure *closure, uint32_t from, uint32_t to)
{
	struct owner_group *own = group_of(closure, from), *other = group_of(closure, to);
	if (own == other || own->kind != GROUP_OF_FIELD ||
	    ++own->crossings < divide_up(own->count, 2))
		return;
	own->is_approximate = true;
	other->is_approximate |= other->kind == GROUP_OF_FIELD;
}

// Whether it is a pointer to a block.
static bool follow(struct closure *closure, uint64_t word, uint32_t owner)
{
	uint64_t offset;
	const struct malloc_block *block = blocks_find(&closure->survey->blocks, word, &offset);
	if (!block || block->owner == NOT_IN_USE)
		return false;
	struct taking taking = { (uint32_t)(block - closure->blocks), owner };
	struct reader *reader = &closure->survey->reader;
	if (offset <= NEAR_START && is_disputable(closure, block, owner)) {
		if (closure->trial)
			take(closure, taking);
		else if (closure->disputed.count < MAX_PUT_OFF)
			reader_fail(reader, VECTOR_PUSH(&closure->disputed, taking));
	} else if (!is_to_be_had(block)) {
		if (!offset && !closure->trial)
			note_crossing(closure, owner, block->owner);
	} else if (offset <= NEAR_START || !closure->put_off) {
		take(closure, taking);
	} else if (closure->put_off->count < MAX_PUT_OFF) {
		reader_fail(reader, VECTOR_PUSH(closure->put_off, taking));
	}
	if (block->owner & OWNER_IS_PENDING &&
	    block->position + NEARBY - closure->position < 2 * NEARBY &&
	    closure->nearby.count < MAX_NEARBY)
		reader_fail(reader, VECTOR_PUSH(&closure->nearby, taking.block));
	return true;
}

static void scan(struct closure *closure, struct address_range range, uint32_t owner,
		 uint64_t patience)
{
	struct survey *survey = closure->survey;
	for (uint64_t barren = 0; range.start + WORD <= range.end && barren < patience;) {
		struct address_range piece = {
			range.start, min_u64(range.end, align_up(range.start + 1, PIECE_SIZE))
		};
		const uint8_t *bytes =
			read_bytes(&survey->reader, piece.start, piece.end - piece.start);
		if (!bytes)
			return;
		barren += piece.end - piece.start;
		for (size_t at = 0; at + WORD <= piece.end - piece.start; at += WORD)
			if (blocks_may_hold(&survey->blocks, load_u64(bytes + at)) &&
			    follow(closure, load_u64(bytes + at), owner))
				barren = 0;
		range.start = piece.end;
	}
}

static void scan_resident(struct closure *closure, struct address_range range, uint32_t owner,
			  uint64_t patience)
{
	while (range.start < range.end && !closure->survey->reader.error) {
		struct address_range run =
			residence_next_run(&closure->survey->residence, range, false);
		scan(closure, run, owner, patience);
		range.start = run.end;
	}
}

// A stale pointer may have led the JVM to another library's object. And the chunks of its own
// arenas are full of stale pointers, after a link to the next and their length.
static bool narrow_for_jvm(struct closure *closure, struct address_range *contents)
{
	struct survey *survey = closure->survey;
	const struct loaded_library *library =
		libraries_find(&survey->libraries, read_pointer(&survey->reader, contents->start));
	uint64_t length = read_pointer(&survey->reader, contents->start + WORD);
	if (length >= LEAST_VM_CHUNK && contents->end - contents->start - length <= VM_CHUNK_SLACK)
		contents->end = contents->start + WORD;
	return !library || library == survey->libjvm;
}

static bool points_into_jvm(struct survey *survey, struct address_range contents)
{
	for (uint64_t at = contents.start; at < min_u64(contents.end, contents.start + NEAR_START);
	     at += WORD) {
		uint64_t word = read_pointer(&survey->reader, at);
		if ((survey->libjvm &&
		     libraries_find(&survey->libraries, word) == survey->libjvm) ||
		    RANGE_FIND(&survey->metaspace, word) || survey_is_in_code(survey, word))
			return true;
	}
	return false;
}

static void scan_block(struct closure *closure, struct malloc_block *block)
{
	if (!(block->owner & OWNER_IS_PENDING))
		return;
	block->owner &= ~OWNER_IS_PENDING;
	closure->position = block->position;
	struct address_range contents = blocks_range(&closure->survey->blocks, block);
	// A block also has the first word of the next one's header.
	contents = (struct address_range){ contents.start + BLOCK_HEADER, contents.end + WORD };
	if (closure->trial)
		closure->trial->jvm_like += points_into_jvm(closure->survey, contents);
	if (group_of(closure, block->owner)->kind == GROUP_OF_JVM &&
	    !narrow_for_jvm(closure, &contents))
		block->owner = 0;
	else
		scan_resident(closure, contents, block->owner, LONGEST_WITHOUT_POINTER);
}

// Blocks that were made together often lie together. Only such a run is worth reading ahead.
static void scan_with_nearby(struct closure *closure, uint32_t index)
{
	enum {
		LONG_RUN = 8
	};
	struct cache *cache = &closure->survey->reader.cache;
	cache->is_sparse =
		closure->blocks[index + 1].position - closure->blocks[index].position < NEARBY / 4;
	scan_block(closure, &closure->blocks[index]);
	for (size_t run = 0; closure->nearby.count; run++) {
		cache->is_sparse = run < LONG_RUN;
		scan_block(closure,
			   &closure->blocks[closure->nearby.items[--closure->nearby.count]]);
	}
	cache->is_sparse = false;
}

static int compare_indexes(const void *a, const void *b)
{
	return (load_u32(a) > load_u32(b)) - (load_u32(a) < load_u32(b));
}

// Round by round in address order, since reading at random is many times slower.
static void drain(struct closure *closure)
{
	while (closure->pending.count && !closure->survey->reader.error) {
		u32_vector round = closure->pending;
		closure->pending = closure->spare;
		VECTOR_SORT(&round, compare_indexes);
		VECTOR_FOR_EACH (index, &round)
			scan_with_nearby(closure, *index);
		round.count = 0;
		closure->spare = round;
	}
}

// One of the two pointers is stale, and would take a whole structure along. The JVM keeps the
// structure if that looks like its own.
static void try_dispute(struct closure *closure, struct taking dispute)
{
	struct trial trial = { 0 };
	size_t put_off_count = closure->put_off->count;
	closure->trial = &trial;
	take(closure, dispute);
	drain(closure);
	closure->trial = NULL;
	if (trial.jvm_like * JVM_LIKE_SHARE >= trial.taken.count) {
		closure->put_off->count = put_off_count;
		VECTOR_FOR_EACH (index, &trial.taken)
			closure->blocks[*index].owner =
				closure->owners->groups.items[JVM_GROUP].unlisted |
				OWNER_IS_CONFIRMED;
	}
	VECTOR_FREE(&trial.taken);
}

// Gives the pending blocks' owners all that those lead to by pointers near a start.
static void drain_and_dispute(struct closure *closure)
{
	drain(closure);
	VECTOR_FOR_EACH (dispute, &closure->disputed)
		if (is_disputable(closure, &closure->blocks[dispute->block], dispute->owner))
			try_dispute(closure, *dispute);
	closure->disputed.count = 0;
}

static void take_put_off(struct closure *closure, taking_vector *put_off)
{
	closure->put_off = NULL;
	VECTOR_FOR_EACH (taking, put_off)
		if (is_to_be_had(&closure->blocks[taking->block]))
			take(closure, *taking);
	drain(closure);
	closure->disputed.count = 0;
	VECTOR_FREE(put_off);
}

static void take_for_root(struct closure *closure, struct address_range range, uint32_t group)
{
	scan_resident(closure, range, closure->owners->groups.items[group].unlisted, UINT64_MAX);
}

static bool is_new(const struct malloc_block *block)
{
	return block->owner != NOT_IN_USE && block->owner & OWNER_IS_NEW;
}

static void take_for_group(struct closure *closure, uint32_t group)
{
	VECTOR_FOR_EACH (block, &closure->survey->blocks.all) {
		if (!is_new(block) ||
		    closure->owners->all.items[block->owner & OWNER_NUMBER].group != group)
			continue;
		take(closure, (struct taking){ (uint32_t)(block - closure->blocks),
					       block->owner & OWNER_NUMBER });
	}
}

// A field whose small numbers mostly miss holds no addresses.
static void count_first_blocks(struct closure *closure)
{
	VECTOR_FOR_EACH (block, &closure->survey->blocks.all) {
		if (!block->owner || block->owner == NOT_IN_USE)
			continue;
		struct owner_group *group = group_of(closure, block->owner);
		if (group->low_trust < 0 &&
		    blocks_range(&closure->survey->blocks, block).start < 4 * GIB)
			block->owner = 0;
		group->count += is_new(block);
	}
}

static void take_for_fields(struct closure *closure)
{
	struct reader *reader = &closure->survey->reader;
	u64_vector order = { 0 };
	for (uint64_t i = 0; i < closure->owners->groups.count; i++)
		if (i != JVM_GROUP && closure->owners->groups.items[i].count)
			reader_fail(reader,
				    VECTOR_PUSH(&order,
						closure->owners->groups.items[i].count << 32 | i));
	VECTOR_SORT(&order, compare_u64);
	VECTOR_FOR_EACH (key, &order) {
		taking_vector put_off = { 0 };
		closure->put_off = &put_off;
		take_for_group(closure, (uint32_t)*key);
		drain_and_dispute(closure);
		take_put_off(closure, &put_off);
	}
	VECTOR_FREE(&order);
}

// The rest of Metaspace is far larger, and points only to names, which a table leads to as well.
static void take_for_classes(struct closure *closure)
{
	u64_vector records = { 0 };
	VECTOR_FOR_EACH (class, &closure->survey->classes->all)
		reader_fail(&closure->survey->reader, VECTOR_PUSH(&records, class->klass));
	VECTOR_SORT(&records, compare_u64);
	VECTOR_FOR_EACH (record, &records)
		take_for_root(closure,
			      (struct address_range){ *record, *record + CLASS_RECORD_SIZE },
			      JVM_GROUP);
	VECTOR_FREE(&records);
}

static void take_for_libraries(struct closure *closure)
{
	struct survey *survey = closure->survey;
	VECTOR_FOR_EACH (library, &survey->libraries) {
		uint32_t group;
		if (library == survey->libjvm || survey->reader.error)
			continue;
		reader_fail(&survey->reader,
			    owners_add_group(closure->owners,
					     (struct owner_group){ GROUP_OF_LIBRARY,
								   .mark = library->start },
					     &group));
		if (survey->reader.error)
			continue;
		taking_vector put_off = { 0 };
		closure->put_off = &put_off;
		take_for_root(closure, library->data, group);
		drain_and_dispute(closure);
		take_put_off(closure, &put_off);
	}
}

// Gives the owner of its group. Past a limit, new marks all count as 0.
static uint32_t count_for_nobody(struct closure *closure, uint64_t mark)
{
	struct reader *reader = &closure->survey->reader;
	uint32_t group;
	if (closure->by_mark.count >= MAX_GROUPS && !index_map_has(&closure->by_mark, mark + 1))
		mark = 0;
	if (!index_map_get(&closure->by_mark, mark + 1, &group)) {
		reader_fail(reader,
			    owners_add_group(closure->owners,
					     (struct owner_group){ GROUP_OF_NOBODY, .mark = mark },
					     &group));
		reader_fail(reader, index_map_put(&closure->by_mark, mark + 1, group));
	}
	if (reader->error)
		return 0;
	closure->owners->groups.items[group].count++;
	return closure->owners->groups.items[group].unlisted;
}

// A C++ object begins with an address in its library, and takes along what it points to.
static void take_for_nobody(struct closure *closure)
{
	struct survey *survey = closure->survey;
	taking_vector ignored = { .count = MAX_PUT_OFF };
	closure->put_off = &ignored;
	VECTOR_FOR_EACH (block, &survey->blocks.all) {
		if (block->owner || survey->reader.error)
			continue;
		uint64_t first = read_pointer(
			&survey->reader, blocks_range(&survey->blocks, block).start + BLOCK_HEADER);
		const struct loaded_library *library = libraries_find(&survey->libraries, first);
		// Malloc leaves links to its bins in a block.
		if (!library || library == survey->libc)
			continue;
		take(closure,
		     (struct taking){ (uint32_t)(block - closure->blocks),
				      library == survey->libjvm
					      ? closure->owners->groups.items[JVM_GROUP].unlisted
					      : count_for_nobody(closure, first) });
		drain(closure);
	}
	VECTOR_FOR_EACH (block, &survey->blocks.all)
		if (!block->owner && !survey->reader.error)
			block->owner = count_for_nobody(
				closure,
				(uint64_t)(block[1].position - block->position) * BLOCK_HEADER);
	closure->put_off = NULL;
}

void closure_find(struct owners_table *owners)
{
	struct survey *survey = owners->survey;
	const struct library *libjvm = &survey->vm->libjvm;
	taking_vector of_jvm = { 0 };
	struct closure closure = { .owners = owners,
				   .survey = survey,
				   .blocks = survey->blocks.all.items,
				   .put_off = &of_jvm };
	count_first_blocks(&closure);
	take_for_group(&closure, JVM_GROUP);
	take_for_root(&closure, (struct address_range){ libjvm->data_start, libjvm->data_end },
		      JVM_GROUP);
	VECTOR_FOR_EACH (range, &survey->code)
		take_for_root(&closure, *range, JVM_GROUP);
	take_for_classes(&closure);
	drain(&closure);
	take_for_fields(&closure);
	take_for_libraries(&closure);
	take_put_off(&closure, &of_jvm);
	take_for_nobody(&closure);
	VECTOR_FREE(&closure.pending);
	VECTOR_FREE(&closure.spare);
	VECTOR_FREE(&closure.nearby);
	VECTOR_FREE(&closure.disputed);
	index_map_deinit(&closure.by_mark);
}
