// Reading another process at random is slow, so the marking goes block by block. A worker follows
// references within its block at once. Any other becomes a bit in the `pending` bitmap, and its
// block joins a queue, where it gathers more such bits before its turn comes. Only where
// the frontier is narrow, as along a list, does a worker follow references wherever they lead.
#include "dump/mark/marker.h"

#include "base/workers.h"
#include "hotspot/classes/objects.h"
#include "os/proc/headroom.h"

#define STACK_CAPACITY 4096
#define NO_BLOCK UINT64_MAX
// With so few blocks in the queue, none would gather more bits by waiting.
#define SHORT_QUEUE 4
#define CHASE_DEPTH 32
#define OBJECTS_PER_POLL 4096
#define REREADS_BEFORE_GROWTH 2
#define FAR_DELAY 16

struct marker {
	struct tracer *tracer;
	struct marks *marks;
	struct heap heap;
	const struct watch *watch;
	struct cache cache;
	bool has_grown_cache;
	uint64_t block;
	uint32_t block_size, block_count;
	uint32_t found, scanned; // since the last poll
	uint64_t references;	 // too
	uint64_t bad_reference;
	size_t depth, chase_depth;
	uint64_t far[FAR_DELAY]; // references whose bits are on their way into the CPU's cache
	unsigned next_far;
	uint64_t stack[STACK_CAPACITY];
};

static void defer(struct tracer *tracer, uint64_t bit, uint64_t block)
{
	bitmap_claim(&tracer->pending, bit);
	if (!bitmap_claim(&tracer->queued, block))
		return;
	pthread_mutex_lock(&tracer->lock);
	uint64_t tail = tracer->queue_head + tracer->queue_length++;
	tracer->queue[tail % tracer->marks->block_count] = (uint32_t)block;
	// We will take one block ourselves. Waking another worker for each link of a scattered
	// list would cost more than reading it.
	if (tracer->queue_length > 1)
		pthread_cond_signal(&tracer->changed);
	pthread_mutex_unlock(&tracer->lock);
}

static inline void claim(struct marker *marker, uint64_t reference, size_t room)
{
	uint64_t offset = reference - marker->heap.start,
		 bit = offset >> marker->heap.alignment_shift;
	if (!bitmap_claim(&marker->marks->live, bit))
		return;
	if (marker->depth < room)
		marker->stack[marker->depth++] = reference;
	else
		defer(marker->tracer, bit, offset / BLOCK_SIZE);
}

// Puts `reference`, which may be 0, in the place of the oldest far one, and claims that.
static inline void pass_far(struct marker *marker, uint64_t reference)
{
	uint64_t *place = &marker->far[marker->next_far++ % FAR_DELAY], oldest = *place;
	*place = reference;
	if (oldest)
		claim(marker, oldest, 0);
}

static inline void follow(struct marker *marker, uint64_t reference)
{
	if (!reference)
		return;
	uint64_t offset = reference - marker->heap.start;
	if (!heap_holds(&marker->heap, reference)) {
		marker->bad_reference = reference;
	} else if (offset / BLOCK_SIZE == marker->block) {
		claim(marker, reference, STACK_CAPACITY);
	} else if (marker->chase_depth) {
		claim(marker, reference, marker->chase_depth);
	} else {
		bitmap_prefetch(&marker->marks->live, offset >> marker->heap.alignment_shift);
		pass_far(marker, reference);
	}
}

static struct error *remember(struct tracer *tracer, u64_vector *list, uint64_t address)
{
	pthread_mutex_lock(&tracer->lock);
	struct error *error = VECTOR_PUSH(list, address);
	pthread_mutex_unlock(&tracer->lock);
	return error;
}

static void scan_class(struct marker *marker, const struct java_class *class)
{
	follow(marker, class->super ? class->super->mirror : 0);
	follow(marker, class->loader);
	follow(marker, class->signers);
	follow(marker, class->protection_domain);
	VECTOR_FOR_EACH (field, &class->statics)
		if (field->type == TYPE_REFERENCE)
			follow(marker, field->value);
}

static struct error *scan_instance(struct marker *marker, uint64_t address,
				   const struct object *object)
{
	const struct java_class *class = object->class;
	if (class->owns_stack)
		TRY(remember(marker->tracer, &marker->marks->stack_owners, address));
	if (class->size_varies)
		TRY(remember(marker->tracer, &marker->marks->varying, address));
	if (class->listed)
		TRY(remember(marker->tracer, &marker->marks->listed, address));
	const uint8_t *bytes = object_view(&marker->cache, address, object, class->size);
	if (!bytes)
		return cache_take_error(&marker->cache);
	marker->references += class->references.count;
	VECTOR_FOR_EACH (offset, &class->references)
		follow(marker, heap_load_reference(&marker->heap, bytes + *offset));
	VECTOR_FOR_EACH (offset, &class->hidden_references) {
		uint64_t reference = heap_load_reference(&marker->heap, bytes + *offset);
		if (reference && !marks_has(marker->marks, reference))
			TRY(remember(marker->tracer, &marker->tracer->hidden, reference));
	}
	return NULL;
}

static struct error *scan_elements(struct marker *marker, uint64_t start, uint64_t end)
{
	while (start < end) {
		size_t size = min_u64(end - start, CACHE_WINDOW_SIZE - start % CACHE_WINDOW_SIZE);
		const uint8_t *bytes = cache_view(&marker->cache, start, size);
		if (!bytes)
			return cache_take_error(&marker->cache);
		for (size_t at = 0; at + marker->heap.reference_size <= size;
		     at += marker->heap.reference_size)
			follow(marker, heap_load_reference(&marker->heap, bytes + at));
		start += size;
		if (size == CACHE_WINDOW_SIZE)
			TRY(watch_poll(marker->watch));
	}
	return NULL;
}

static inline void add_to_block(struct marker *marker, uint64_t address, uint32_t size,
				uint32_t count)
{
	uint64_t block = (address - marker->heap.start) / BLOCK_SIZE;
	marker->found += count;
	if (block == marker->block) {
		marker->block_size += size;
		marker->block_count += count;
	} else {
		marker->marks->blocks[block].size += size;
		marker->marks->blocks[block].count += count;
	}
}

static struct error *count_object(struct marker *marker, uint64_t address,
				  const struct object *object)
{
	if (object->size < LARGE_ARRAY_SIZE || object->class->kind != KIND_ARRAY) {
		add_to_block(marker, address, (uint32_t)object->size, 1);
		return NULL;
	}
	marker->found++;
	pthread_mutex_lock(&marker->tracer->lock);
	struct error *error =
		VECTOR_PUSH(&marker->marks->large_arrays,
			    (struct large_array){ address, object->class, object->length });
	pthread_mutex_unlock(&marker->tracer->lock);
	return error;
}

static struct error *scan_object(struct marker *marker, uint64_t address)
{
	const struct class_table *classes = &marker->tracer->image->classes;
	struct object object;
	TRY(object_read(&marker->heap, classes, &marker->cache, address, &object));
	if (!object.class)
		return remember(marker->tracer, &marker->tracer->dormant, address);
	if (!marks_has(marker->marks, object.class->mirror))
		follow(marker, object.class->mirror);
	const struct java_class *mirrored = object_mirrored_class(classes, &object, address);
	if (mirrored) {
		// It gets no record of its own, but the gatherer reads its header to learn that.
		add_to_block(marker, address, (uint32_t)object.size, 0);
		scan_class(marker, mirrored);
		return NULL;
	}
	TRY(count_object(marker, address, &object));
	if (object.class->kind != KIND_ARRAY)
		return scan_instance(marker, address, &object);
	if (object.class->element_type != TYPE_REFERENCE)
		return NULL;
	marker->references += object.length;
	return scan_elements(marker, address + object.class->size, address + object.size);
}

// A long list whose nodes are scattered would cost a system call for each. Once a worker has read
// all of the JVM's memory again and again, its cache takes what memory is free, leaving enough for
// the JVM to copy every page.
static void grow_cache(struct marker *marker)
{
	struct tracer *tracer = marker->tracer;
	if (marker->cache.bytes_read / REREADS_BEFORE_GROWTH <= tracer->resident ||
	    atomic_exchange(&tracer->cache_grown, true))
		return;
	uint64_t spare = subtract_or_zero(headroom_own_memory(), tracer->resident) / 2;
	// Only what is read takes memory, and at this size no two windows share a place.
	uint64_t whole = 2 * (marker->heap.size + marker->heap.size / 64);
	uint64_t size = spare >= tracer->resident ? whole : min_u64(spare, whole);
	struct cache grown;
	struct error *error = size > 2 * tracer->image->budget->marking_cache
				      ? cache_init(&grown, marker->cache.memory, size)
				      : error_out_of_memory();
	if (!error) {
		cache_deinit(&marker->cache);
		marker->cache = grown;
		marker->has_grown_cache = true;
	}
	error_discard(error);
}

static struct error *take_stock(struct marker *marker)
{
	struct tracer *tracer = marker->tracer;
	marker->marks->found.objects += marker->found;
	marker->marks->found.references += marker->references;
	marker->references = marker->found = marker->scanned = 0;
	marker->chase_depth =
		marker->has_grown_cache || tracer->queue_length < SHORT_QUEUE ? CHASE_DEPTH : 0;
	if (marker->bad_reference && !tracer->image->is_running)
		return object_reject(marker->bad_reference);
	if (!marker->has_grown_cache)
		grow_cache(marker);
	return watch_poll(marker->watch);
}

static struct error *scan_from(struct marker *marker, uint64_t address)
{
	for (;; address = marker->stack[--marker->depth]) {
		struct error *error = scan_object(marker, address);
		if (error)
			TRY(image_excuse(marker->tracer->image, error));
		if (++marker->scanned >= (marker->chase_depth ? CHASE_DEPTH : OBJECTS_PER_POLL))
			TRY(take_stock(marker));
		if (!marker->depth)
			return NULL;
	}
}

static struct error *scan_block(struct marker *marker)
{
	struct tracer *tracer = marker->tracer;
	struct marks *marks = marker->marks;
	// First, so that whoever sets a pending bit after we have passed it queues the block again.
	bitmap_clear(&tracer->queued, marker->block);
	marker->block_size = marker->block_count = 0;
	uint64_t words = BLOCK_SIZE >> marker->heap.alignment_shift >> 6;
	for (uint64_t word = marker->block * words; word < (marker->block + 1) * words; word++)
		for (uint64_t bits = bitmap_take_word(&tracer->pending, word); bits;
		     bits &= bits - 1)
			TRY(scan_from(
				marker,
				marks_address(marks, word * 64 + (uint64_t)__builtin_ctzll(bits))));
	for (int i = 0; i < FAR_DELAY; i++)
		pass_far(marker, 0);
	marks->blocks[marker->block].size += marker->block_size;
	marks->blocks[marker->block].count += marker->block_count;
	return take_stock(marker);
}

// Gives up the marker's block and takes the next, if there is one. False when all work is done.
static bool exchange_block(struct marker *marker)
{
	struct tracer *tracer = marker->tracer;
	pthread_mutex_lock(&tracer->lock);
	tracer->busy_workers -= marker->block != NO_BLOCK;
	marker->block = NO_BLOCK;
	if (!tracer->queue_length && tracer->busy_workers)
		workers_wait_briefly(&tracer->changed, &tracer->lock);
	if (tracer->queue_length) {
		marker->block = tracer->queue[tracer->queue_head++ % marker->marks->block_count];
		tracer->queue_length--;
		tracer->busy_workers++;
	}
	bool working = tracer->busy_workers > 0;
	if (!working)
		pthread_cond_broadcast(&tracer->changed);
	pthread_mutex_unlock(&tracer->lock);
	return working;
}

static struct error *drain_queue(void *context, unsigned worker, const struct watch *watch)
{
	(void)worker;
	struct tracer *tracer = context;
	const struct budget *budget = tracer->image->budget;
	struct marker *marker = malloc(sizeof(*marker));
	if (!marker)
		return error_out_of_memory();
	*marker = (struct marker){ tracer, tracer->marks, *tracer->image->heap, watch,
				   .block = NO_BLOCK };
	struct error *error =
		cache_init(&marker->cache, tracer->image->memory,
			   max_u64(budget->marking_cache / budget->workers, 2 * BLOCK_SIZE));
	while (!error && exchange_block(marker)) {
		error = watch_poll(watch);
		if (!error && marker->block != NO_BLOCK)
			error = scan_block(marker);
	}
	cache_deinit(&marker->cache);
	free(marker);
	return error;
}

struct error *tracer_run(struct tracer *tracer, const struct watch *watch)
{
	return workers_run(tracer->image->budget->workers, drain_queue, tracer, watch);
}

struct error *tracer_add(struct tracer *tracer, uint64_t address)
{
	struct marks *marks = tracer->marks;
	if (!heap_holds(marks->heap, address))
		return address ? image_excuse(tracer->image, object_reject(address)) : NULL;
	if (bitmap_claim(&marks->live, marks_bit(marks, address)))
		defer(tracer, marks_bit(marks, address),
		      (address - marks->heap->start) / BLOCK_SIZE);
	return NULL;
}

struct error *tracer_init(struct tracer *tracer, const struct image *image, struct marks *marks)
{
	const struct vm *vm = image->vm;
	*tracer = (struct tracer){ image,
				   marks,
				   .resident = image->heap->size,
				   .lock = PTHREAD_MUTEX_INITIALIZER,
				   .changed = PTHREAD_COND_INITIALIZER,
				   .queue = calloc(marks->block_count, sizeof(*tracer->queue)) };
	if (vm->process)
		tracer->resident = process_resident_size(vm->process);
	if (!tracer->queue)
		return error_out_of_memory();
	TRY(bitmap_init(&tracer->pending, marks->live.word_count * 64));
	return bitmap_init(&tracer->queued, marks->block_count);
}

void tracer_deinit(struct tracer *tracer)
{
	free(tracer->queue);
	bitmap_deinit(&tracer->pending);
	bitmap_deinit(&tracer->queued);
	VECTOR_FREE(&tracer->dormant);
	VECTOR_FREE(&tracer->hidden);
}
