// Reading another process at random is slow, so the marking goes block by block. A worker follows
// references within its block at once. Any other becomes a bit in the `pending` bitmap, and its
// block joins a queue, where it gathers more such bits before its turn comes. Only where
// the frontier is narrow, as along a list, does a worker follow references wherever they lead.
#include "dump/mark/marker.h"

#include "base/cpu.h"
#include "base/log.h"
#include "base/workers.h"
#include "hotspot/classes/objects.h"
#include "hotspot/classes/usual.h"
#include "os/proc/spare.h"

#define STACK_CAPACITY 4096
#define NO_BLOCK UINT64_MAX
// With so few blocks in the queue, none would gather more bits by waiting.
#define SHORT_QUEUE 4
#define CHASE_DEPTH 32
#define OBJECTS_PER_POLL 4096
#define FAR_DELAY 32
#define FAR_BATCH 16
#define LONGEST_WITHOUT_POINTER (64 * KIB) // of a long[], whose rest is then taken for numbers

struct scanner {
	struct marker *marker;
	struct marks *marks;
	struct heap heap;
	const struct cancel *cancel;
	struct owners_table *owners;
	uint64_t lowest_native, native_width; // of what may lead to a block; the latter may be 0
	struct cache cache;
	struct reader resolver;
	uint64_t bytes_read, bytes_chased; // by the last poll; and of those, with a narrow frontier
	bool has_grown_cache;
	uint64_t block;
	uint32_t block_size, block_count;
	uint32_t found, scanned; // since the last poll
	uint64_t references;	 // too
	uint64_t bad_reference;
	size_t depth, chase_depth;
	uint64_t far[FAR_DELAY]; // references whose bits are on their way into the CPU's cache
	unsigned next_far;
	struct usual_classes usual;
	uint64_t stack[STACK_CAPACITY];
};

static void defer(struct marker *marker, uint64_t bit, uint64_t block)
{
	bitmap_claim(&marker->pending, bit);
	if (!bitmap_claim(&marker->queued, block))
		return;
	pthread_mutex_lock(&marker->lock);
	uint64_t tail = marker->queue_head + marker->queue_length++;
	marker->queue[tail % marker->marks->block_count] = (uint32_t)block;
	// We will take one block ourselves. Waking another worker for each link of a scattered
	// list would cost more than reading it.
	if (marker->queue_length > 1)
		pthread_cond_signal(&marker->changed);
	pthread_mutex_unlock(&marker->lock);
}

static inline void claim(struct scanner *scanner, uint64_t reference, size_t room)
{
	uint64_t offset = reference - scanner->heap.start,
		 bit = offset >> scanner->heap.alignment_shift;
	if (!bitmap_claim(&scanner->marks->live, bit))
		return;
	if (scanner->depth < room)
		scanner->stack[scanner->depth++] = reference;
	else
		defer(scanner->marker, bit, offset / BLOCK_SIZE);
}

// In a row, since a CPU looks up their pages side by side only if little work lies between them.
INLINED void prefetch_far(struct scanner *scanner)
{
	const uint64_t *batch = &scanner->far[(scanner->next_far - FAR_BATCH) % FAR_DELAY];
	for (int i = 0; i < FAR_BATCH; i++) {
		if (!batch[i])
			continue;
		bitmap_prefetch(&scanner->marks->live,
				(batch[i] - scanner->heap.start) >> scanner->heap.alignment_shift);
		if (scanner->has_grown_cache)
			cache_prefetch(&scanner->cache, batch[i]);
	}
}

// Puts `reference`, which may be 0, in the place of the oldest far one, and claims that.
static inline void pass_far(struct scanner *scanner, uint64_t reference)
{
	uint64_t *place = &scanner->far[scanner->next_far++ % FAR_DELAY], oldest = *place;
	*place = reference;
	if (scanner->next_far % FAR_BATCH == 0)
		prefetch_far(scanner);
	if (oldest)
		claim(scanner, oldest, scanner->has_grown_cache ? CHASE_DEPTH : 0);
}

INLINED void follow(struct scanner *scanner, uint64_t reference)
{
	if (!reference)
		return;
	uint64_t offset = reference - scanner->heap.start;
	if (!heap_holds(&scanner->heap, reference)) {
		scanner->bad_reference = reference;
	} else if (offset / BLOCK_SIZE == scanner->block) {
		claim(scanner, reference, STACK_CAPACITY);
	} else if (scanner->chase_depth) {
		claim(scanner, reference, scanner->chase_depth);
	} else {
		pass_far(scanner, reference);
	}
}

static inline uint64_t load_reference(struct scanner *scanner, const uint8_t *slot)
{
	return reader_resolve(&scanner->resolver, heap_load_reference(&scanner->heap, slot),
			      NO_COLOUR);
}

static struct error *remember(struct marker *marker, u64_vector *list, uint64_t address)
{
	pthread_mutex_lock(&marker->lock);
	struct error *error = VECTOR_PUSH(list, address);
	pthread_mutex_unlock(&marker->lock);
	return error;
}

static void scan_class(struct scanner *scanner, const struct java_class *class)
{
	follow(scanner, class->super ? class->super->mirror : 0);
	follow(scanner, class->loader);
	follow(scanner, class->signers);
	follow(scanner, class->protection_domain);
	VECTOR_FOR_EACH (field, &class->statics)
		if (field->type == TYPE_REFERENCE)
			follow(scanner, field->value);
}

// True if it leads to native memory.
static inline bool offer_long(struct scanner *scanner, const struct java_class *class,
			      uint32_t offset, uint64_t address, uint64_t value)
{
	return value - scanner->lowest_native < scanner->native_width &&
	       owners_offer(scanner->owners, class, offset, address, value);
}

static inline void scan_longs(struct scanner *scanner, const struct java_class *class,
			      uint64_t address, const uint8_t *bytes)
{
	for (size_t i = 0; i < class->longs.count; i++)
		offer_long(scanner, class, class->longs.items[i], address,
			   load_u64(bytes + class->longs.items[i]));
}

static struct error *scan_long_array(struct scanner *scanner, uint64_t address,
				     const struct object *object)
{
	uint64_t start = address + object->class->size, end = address + object->size;
	for (uint64_t last_pointer = start;
	     start < end && start - last_pointer < LONGEST_WITHOUT_POINTER;) {
		size_t size = min_u64(end - start, CACHE_PAGE_SIZE - start % CACHE_PAGE_SIZE);
		const uint8_t *bytes = cache_view(&scanner->cache, start, size);
		if (!bytes)
			return cache_take_error(&scanner->cache);
		for (size_t at = 0; at + WORD <= size; at += WORD)
			if (offer_long(scanner, object->class, 0, address, load_u64(bytes + at)))
				last_pointer = start;
		start += size;
		if (start % CACHE_WINDOW_SIZE == 0)
			TRY(cancel_poll(scanner->cancel));
	}
	return NULL;
}

static struct error *scan_instance(struct scanner *scanner, uint64_t address,
				   const struct object *object)
{
	const struct java_class *class = object->class;
	if (class->owns_stack)
		TRY(remember(scanner->marker, &scanner->marks->stack_owners, address));
	if (class->size_varies)
		TRY(remember(scanner->marker, &scanner->marks->varying, address));
	if (class->listed)
		TRY(remember(scanner->marker, &scanner->marks->listed, address));
	const uint8_t *bytes = object_view(&scanner->cache, address, object, class->size);
	if (!bytes)
		return cache_take_error(&scanner->cache);
	scan_longs(scanner, class, address, bytes);
	scanner->references += class->references.count;
	VECTOR_FOR_EACH (offset, &class->references)
		follow(scanner, load_reference(scanner, bytes + *offset));
	VECTOR_FOR_EACH (offset, &class->hidden_references) {
		uint64_t reference = load_reference(scanner, bytes + *offset);
		if (reference && !marks_has(scanner->marks, reference))
			TRY(remember(scanner->marker, &scanner->marker->hidden, reference));
	}
	return NULL;
}

static struct error *scan_elements(struct scanner *scanner, uint64_t start, uint64_t end)
{
	while (start < end) {
		size_t size = min_u64(end - start, CACHE_WINDOW_SIZE - start % CACHE_WINDOW_SIZE);
		const uint8_t *bytes = cache_view(&scanner->cache, start, size);
		if (!bytes)
			return cache_take_error(&scanner->cache);
		for (size_t at = 0; at + scanner->heap.reference_size <= size;
		     at += scanner->heap.reference_size)
			follow(scanner, load_reference(scanner, bytes + at));
		start += size;
		if (size == CACHE_WINDOW_SIZE)
			TRY(cancel_poll(scanner->cancel));
	}
	return NULL;
}

static inline void add_to_block(struct scanner *scanner, uint64_t address, uint32_t size,
				uint32_t count)
{
	uint64_t block = (address - scanner->heap.start) / BLOCK_SIZE;
	scanner->found += count;
	if (block == scanner->block) {
		scanner->block_size += size;
		scanner->block_count += count;
	} else {
		scanner->marks->blocks[block].size += size;
		scanner->marks->blocks[block].count += count;
	}
}

static struct error *count_object(struct scanner *scanner, uint64_t address,
				  const struct object *object)
{
	if (object->size < LARGE_ARRAY_SIZE || object->class->kind != KIND_ARRAY) {
		add_to_block(scanner, address, (uint32_t)object->size, 1);
		return NULL;
	}
	scanner->found++;
	pthread_mutex_lock(&scanner->marker->lock);
	struct error *error = VECTOR_PUSH(&scanner->marks->large_arrays,
					  (struct large_array){ .address = address,
								.class = object->class,
								.length = object->length });
	pthread_mutex_unlock(&scanner->marker->lock);
	return error;
}

static bool needs_no_care(const struct java_class *class)
{
	return class->kind == KIND_ARRAY
		       ? class->element_type != TYPE_REFERENCE && class->element_type != TYPE_LONG
		       : class->kind != KIND_MIRROR && !class->owns_stack && !class->size_varies &&
				 !class->listed && !class->hidden_references.count;
}

static struct error *scan_object(struct scanner *scanner, uint64_t address)
{
	const struct class_table *classes = &scanner->marker->image->classes;
	struct object object;
	TRY(object_read(&scanner->heap, classes, &scanner->cache, address, &object));
	if (!object.class)
		return remember(scanner->marker, &scanner->marker->dormant, address);
	if (!marks_has(scanner->marks, object.class->mirror))
		follow(scanner, object.class->mirror);
	const struct java_class *mirrored = object_mirrored_class(classes, &object, address);
	if (mirrored) {
		// It gets no record of its own, but the gatherer reads its header to learn that.
		add_to_block(scanner, address, (uint32_t)object.size, 0);
		scan_class(scanner, mirrored);
		return NULL;
	}
	if (needs_no_care(object.class))
		usual_add(&scanner->usual, classes, object.class);
	TRY(count_object(scanner, address, &object));
	if (object.class->kind != KIND_ARRAY)
		return scan_instance(scanner, address, &object);
	if (object.class->element_type == TYPE_LONG && scanner->native_width)
		return scan_long_array(scanner, address, &object);
	if (object.class->element_type != TYPE_REFERENCE)
		return NULL;
	scanner->references += object.length;
	return scan_elements(scanner, address + object.class->size, address + object.size);
}

// As scan_object, for as long as the stack has usual objects of this block on top.
static void scan_usual(struct scanner *scanner)
{
	const struct heap heap = scanner->heap; // which no store can change
	const uint64_t block_start = heap.start + scanner->block * BLOCK_SIZE;
	struct usual_view view = { 0 };
	uint64_t size, sizes = 0, references = 0;
	uint32_t count = 0;
	for (; scanner->depth && count < OBJECTS_PER_POLL; count++) {
		uint64_t address = scanner->stack[scanner->depth - 1];
		if (address - block_start >= BLOCK_SIZE)
			break;
		if (address - view.start >= view.size)
			view = usual_view_at(&heap, &scanner->cache,
					     align_down(address, CACHE_WINDOW_SIZE));
		const struct usual_class *usual =
			usual_read(&scanner->usual, &heap, view, address - view.start, &size);
		if (!usual)
			break;
		const uint8_t *bytes = view.bytes + (address - view.start);
		const uint32_t *offsets = usual->class->references.items;
		size_t offset_count = usual->class->references.count;
		scanner->depth--;
		sizes += size;
		references += offset_count;
		scan_longs(scanner, usual->class, address, bytes);
		for (size_t i = 0; i < offset_count; i++)
			follow(scanner,
			       reader_resolve(&scanner->resolver,
					      heap_load_reference(&heap, bytes + offsets[i]),
					      NO_COLOUR));
	}
	add_to_block(scanner, block_start, (uint32_t)sizes, count);
	scanner->references += references;
	scanner->scanned += count;
}

// A long list whose nodes are scattered would cost a system call for each. Once a worker has read
// more along lists than the JVM has memory, or in all twice that, its cache takes what memory is
// free, leaving enough for the JVM to copy every page.
static void grow_cache(struct scanner *scanner)
{
	struct marker *marker = scanner->marker;
	if (scanner->chase_depth)
		scanner->bytes_chased += scanner->cache.bytes_read - scanner->bytes_read;
	scanner->bytes_read = scanner->cache.bytes_read;
	if (max_u64(scanner->bytes_chased, scanner->bytes_read / 2) <= marker->resident ||
	    atomic_exchange(&marker->cache_grown, true))
		return;
	uint64_t spare = subtract_or_zero(spare_memory_for_certain(), marker->resident) / 2;
	// Only what is read takes memory, and at this size no two windows share a place.
	uint64_t whole = 2 * (scanner->heap.capacity + scanner->heap.capacity / 64);
	uint64_t size = spare >= marker->resident ? whole : min_u64(spare, whole);
	struct cache grown;
	struct error *error = size > 2 * marker->image->footprint->marking_cache
				      ? cache_init(&grown, scanner->cache.memory, size)
				      : error_out_of_memory();
	if (!error) {
		cache_deinit(&scanner->cache);
		scanner->cache = grown;
		scanner->has_grown_cache = true;
		log_note("a cache grows for a long, scattered list");
	}
	error_discard(error);
}

static struct error *take_stock(struct scanner *scanner)
{
	struct marker *marker = scanner->marker;
	scanner->marks->found.objects += scanner->found;
	scanner->marks->found.references += scanner->references;
	scanner->references = scanner->found = scanner->scanned = 0;
	if (scanner->resolver.error)
		TRY(image_excuse(marker->image, reader_take_error(&scanner->resolver)));
	if (scanner->bad_reference && !marker->image->is_running)
		return object_reject(scanner->bad_reference);
	if (!scanner->has_grown_cache)
		grow_cache(scanner);
	scanner->chase_depth =
		!scanner->has_grown_cache && marker->queue_length < SHORT_QUEUE ? CHASE_DEPTH : 0;
	return cancel_poll(scanner->cancel);
}

// With a grown cache, far objects are scanned at once.
static void take_far(struct scanner *scanner)
{
	for (int i = 0; i < FAR_DELAY && !scanner->depth; i++)
		pass_far(scanner, 0);
}

static struct error *scan_from(struct scanner *scanner, uint64_t address)
{
	for (;; address = scanner->stack[--scanner->depth]) {
		struct error *error = scan_object(scanner, address);
		if (error)
			TRY(image_excuse(scanner->marker->image, error));
		if (scanner->depth && !scanner->has_grown_cache)
			scan_usual(scanner);
		if (++scanner->scanned >= (scanner->chase_depth ? CHASE_DEPTH : OBJECTS_PER_POLL))
			TRY(take_stock(scanner));
		if (!scanner->depth && scanner->has_grown_cache)
			take_far(scanner);
		if (!scanner->depth)
			return NULL;
	}
}

static struct error *scan_block(struct scanner *scanner)
{
	struct marker *marker = scanner->marker;
	struct marks *marks = scanner->marks;
	// First, so that whoever sets a pending bit after we have passed it queues the block again.
	bitmap_clear(&marker->queued, scanner->block);
	scanner->block_size = scanner->block_count = 0;
	uint64_t words = BLOCK_SIZE >> scanner->heap.alignment_shift >> 6;
	for (uint64_t word = scanner->block * words; word < (scanner->block + 1) * words; word++)
		for (uint64_t bits = bitmap_take_word(&marker->pending, word); bits;
		     bits &= bits - 1)
			TRY(scan_from(
				scanner,
				marks_address(marks, word * 64 + (uint64_t)__builtin_ctzll(bits))));
	for (int i = 0; i < FAR_DELAY; i++)
		pass_far(scanner, 0);
	marks->blocks[scanner->block].size += scanner->block_size;
	marks->blocks[scanner->block].count += scanner->block_count;
	return take_stock(scanner);
}

// Gives up the scanner's block and takes the next, if there is one. False when all work is done.
static bool exchange_block(struct scanner *scanner)
{
	struct marker *marker = scanner->marker;
	pthread_mutex_lock(&marker->lock);
	marker->busy_workers -= scanner->block != NO_BLOCK;
	scanner->block = NO_BLOCK;
	if (!marker->queue_length && marker->busy_workers)
		workers_wait_briefly(&marker->changed, &marker->lock);
	if (marker->queue_length) {
		scanner->block = marker->queue[marker->queue_head++ % scanner->marks->block_count];
		marker->queue_length--;
		marker->busy_workers++;
	}
	bool working = marker->busy_workers > 0;
	if (!working)
		pthread_cond_broadcast(&marker->changed);
	pthread_mutex_unlock(&marker->lock);
	return working;
}

static struct error *drain_queue(void *context, unsigned worker, const struct cancel *cancel)
{
	(void)worker;
	struct marker *marker = context;
	const struct footprint *footprint = marker->image->footprint;
	struct scanner *scanner = malloc(sizeof(*scanner));
	if (!scanner)
		return error_out_of_memory();
	*scanner = (struct scanner){ .marker = marker,
				     .marks = marker->marks,
				     .heap = *marker->image->heap,
				     .cancel = cancel,
				     .owners = marker->image->native
						       ? native_owners(marker->image->native)
						       : NULL,
				     .block = NO_BLOCK };
	if (scanner->owners) {
		scanner->lowest_native = scanner->owners->survey->blocks.lowest;
		scanner->native_width = scanner->owners->survey->blocks.width;
	}
	struct error *error =
		cache_init(&scanner->cache, marker->image->memory,
			   max_u64(footprint->marking_cache / footprint->workers, 2 * BLOCK_SIZE));
	image_open_resolver(marker->image, &scanner->resolver);
	while (!error && exchange_block(scanner)) {
		error = cancel_poll(cancel);
		if (!error && scanner->block != NO_BLOCK)
			error = scan_block(scanner);
	}
	error = error_first(error, reader_finish(&scanner->resolver));
	cache_deinit(&scanner->cache);
	free(scanner);
	return error;
}

struct error *marker_run(struct marker *marker, const struct cancel *cancel)
{
	return workers_run(marker->image->footprint->workers, drain_queue, marker, cancel);
}

struct error *marker_add(struct marker *marker, uint64_t address)
{
	struct marks *marks = marker->marks;
	if (!heap_holds(marks->heap, address))
		return address ? image_excuse(marker->image, object_reject(address)) : NULL;
	if (bitmap_claim(&marks->live, marks_bit(marks, address)))
		defer(marker, marks_bit(marks, address),
		      (address - marks->heap->start) / BLOCK_SIZE);
	return NULL;
}

struct error *marker_init(struct marker *marker, const struct image *image, struct marks *marks)
{
	const struct vm *vm = image->vm;
	*marker = (struct marker){ .image = image,
				   .marks = marks,
				   .resident = image->heap->capacity,
				   .lock = PTHREAD_MUTEX_INITIALIZER,
				   .queue = calloc(marks->block_count, sizeof(*marker->queue)) };
	workers_init_condition(&marker->changed);
	if (vm->process)
		marker->resident = process_resident_size(vm->process);
	if (!marker->queue)
		return error_out_of_memory();
	TRY(bitmap_init(&marker->pending, marks->live.word_count * 64));
	return bitmap_init(&marker->queued, marks->block_count);
}

void marker_deinit(struct marker *marker)
{
	free(marker->queue);
	bitmap_deinit(&marker->pending);
	bitmap_deinit(&marker->queued);
	VECTOR_FREE(&marker->dormant);
	VECTOR_FREE(&marker->hidden);
}
