// Reading another process at random is slow, so the marking goes block by block. A worker follows
// references within its block at once. Any other becomes a bit in the `pending` bitmap, and its
// block joins a queue, where it gathers more such bits before its turn comes.
#include "dump/marks.h"

#include "base/workers.h"
#include "dump/verify.h"
#include "hotspot/objects.h"
#include "hotspot/roots.h"

#define CACHE_BUDGET (16 * MIB) // for all workers together
#define STACK_CAPACITY 4096
#define NO_BLOCK UINT64_MAX

struct marking {
	struct image *image;
	struct marks *marks;
	struct walk *roots;
	size_t stacks_walked;
	struct bitmap pending, queued;
	size_t cache_size;
	pthread_mutex_t lock; // for all that follows, and the lists in `marks`
	pthread_cond_t changed;
	uint32_t *queue; // a ring with room for every block
	uint64_t queue_head, queue_length;
	unsigned busy_workers;
	u64_vector dormant, hidden, unverified;
};

struct marker {
	struct marking *marking;
	struct marks *marks;
	struct heap heap;
	const struct watch *watch;
	struct cache cache;
	uint64_t block;
	uint32_t block_size, block_count;
	uint64_t bad_reference;
	size_t depth;
	uint64_t stack[STACK_CAPACITY];
};

static void defer(struct marking *marking, uint64_t bit, uint64_t block)
{
	bitmap_claim(&marking->pending, bit);
	if (!bitmap_claim(&marking->queued, block))
		return;
	pthread_mutex_lock(&marking->lock);
	uint64_t tail = marking->queue_head + marking->queue_length++;
	marking->queue[tail % marking->marks->block_count] = (uint32_t)block;
	// We will take one block ourselves. Waking another worker for each link of a scattered
	// list would cost more than reading it.
	if (marking->queue_length > 1)
		pthread_cond_signal(&marking->changed);
	pthread_mutex_unlock(&marking->lock);
}

static inline void follow(struct marker *marker, uint64_t reference)
{
	if (!reference)
		return;
	if (!heap_holds(&marker->heap, reference)) {
		marker->bad_reference = reference;
		return;
	}
	uint64_t offset = reference - marker->heap.start,
		 bit = offset >> marker->heap.alignment_shift;
	if (!bitmap_claim(&marker->marks->live, bit))
		return;
	if (offset / BLOCK_SIZE == marker->block && marker->depth < STACK_CAPACITY)
		marker->stack[marker->depth++] = reference;
	else
		defer(marker->marking, bit, offset / BLOCK_SIZE);
}

static struct error *remember(struct marking *marking, u64_vector *list, uint64_t address)
{
	pthread_mutex_lock(&marking->lock);
	struct error *error = VECTOR_PUSH(list, address);
	pthread_mutex_unlock(&marking->lock);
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
				   const struct java_class *class)
{
	if (class->owns_stack)
		TRY(remember(marker->marking, &marker->marks->stack_owners, address));
	if (class->size_varies)
		TRY(remember(marker->marking, &marker->marks->varying, address));
	if (class->listed)
		TRY(remember(marker->marking, &marker->marks->listed, address));
	const uint8_t *bytes = cache_view(&marker->cache, address, class->size);
	if (!bytes)
		return cache_take_error(&marker->cache);
	VECTOR_FOR_EACH (offset, &class->references)
		follow(marker, heap_load_reference(&marker->heap, bytes + *offset));
	VECTOR_FOR_EACH (offset, &class->hidden_references) {
		uint64_t reference = heap_load_reference(&marker->heap, bytes + *offset);
		if (reference && !marks_has(marker->marks, reference))
			TRY(remember(marker->marking, &marker->marking->hidden, reference));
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

static struct error *count_object(struct marker *marker, uint64_t address,
				  const struct object *object)
{
	if (object->class->kind != KIND_ARRAY || object->size < LARGE_ARRAY_SIZE) {
		marker->block_size += (uint32_t)object->size;
		marker->block_count++;
		return NULL;
	}
	marker->marks->object_count++;
	pthread_mutex_lock(&marker->marking->lock);
	struct error *error =
		VECTOR_PUSH(&marker->marks->large_arrays,
			    (struct large_array){ address, object->class, object->length });
	pthread_mutex_unlock(&marker->marking->lock);
	return error;
}

static struct error *scan_object(struct marker *marker, uint64_t address)
{
	const struct class_table *classes = &marker->marking->image->classes;
	struct object object = { 0 };
	TRY(object_read(&marker->heap, classes, &marker->cache, address, &object));
	if (!object.class)
		return remember(marker->marking, &marker->marking->dormant, address);
	follow(marker, object.class->mirror);
	const struct java_class *mirrored = object_mirrored_class(classes, &object, address);
	if (mirrored) {
		// It gets no record of its own, but the encoder reads its header to learn that.
		marker->block_size += (uint32_t)object.size;
		scan_class(marker, mirrored);
		return NULL;
	}
	TRY(count_object(marker, address, &object));
	if (object.class->kind != KIND_ARRAY)
		return scan_instance(marker, address, object.class);
	if (object.class->element_type == TYPE_REFERENCE)
		return scan_elements(marker, address + object.class->size, address + object.size);
	return NULL;
}

static struct error *scan_block(struct marker *marker)
{
	struct marking *marking = marker->marking;
	struct marks *marks = marker->marks;
	// First, so that whoever sets a pending bit after we have passed it queues the block again.
	bitmap_clear(&marking->queued, marker->block);
	marker->block_size = marker->block_count = 0;
	uint64_t words = BLOCK_SIZE >> marker->heap.alignment_shift >> 6;
	for (uint64_t word = marker->block * words; word < (marker->block + 1) * words; word++) {
		for (uint64_t bits = bitmap_take_word(&marking->pending, word); bits;
		     bits &= bits - 1) {
			TRY(scan_object(
				marker,
				marks_address(marks, word * 64 + (uint64_t)__builtin_ctzll(bits))));
			while (marker->depth)
				TRY(scan_object(marker, marker->stack[--marker->depth]));
		}
	}
	marks->blocks[marker->block].size += marker->block_size;
	marks->blocks[marker->block].count += marker->block_count;
	marks->object_count += marker->block_count;
	return marker->bad_reference ? object_reject(marker->bad_reference) : NULL;
}

// Gives up the marker's block and takes the next, if there is one. False when all work is done.
static bool exchange_block(struct marker *marker)
{
	struct marking *marking = marker->marking;
	pthread_mutex_lock(&marking->lock);
	marking->busy_workers -= marker->block != NO_BLOCK;
	marker->block = NO_BLOCK;
	if (!marking->queue_length && marking->busy_workers)
		workers_wait_briefly(&marking->changed, &marking->lock);
	if (marking->queue_length) {
		marker->block = marking->queue[marking->queue_head++ % marker->marks->block_count];
		marking->queue_length--;
		marking->busy_workers++;
	}
	bool working = marking->busy_workers > 0;
	if (!working)
		pthread_cond_broadcast(&marking->changed);
	pthread_mutex_unlock(&marking->lock);
	return working;
}

static struct marker *marker_create(struct marking *marking, const struct watch *watch)
{
	struct marker *marker = calloc(1, sizeof(*marker));
	if (marker) {
		marker->marking = marking;
		marker->marks = marking->marks;
		marker->heap = *marking->image->heap;
		marker->watch = watch;
		marker->block = NO_BLOCK;
	}
	return marker;
}

static struct error *drain_queue(void *context, unsigned worker, const struct watch *watch)
{
	(void)worker;
	struct marking *marking = context;
	struct marker *marker = marker_create(marking, watch);
	if (!marker)
		return error_out_of_memory();
	struct error *error =
		cache_init(&marker->cache, marking->image->memory, marking->cache_size);
	while (!error && exchange_block(marker)) {
		error = watch_poll(watch);
		if (!error && marker->block != NO_BLOCK)
			error = scan_block(marker);
	}
	cache_deinit(&marker->cache);
	free(marker);
	return error;
}

static struct error *mark_root(void *context, struct oop object)
{
	struct marker *marker = context;
	if (object.unverified)
		return VECTOR_PUSH(&marker->marking->unverified, object.address);
	follow(marker, object.address);
	return marker->bad_reference ? object_reject(marker->bad_reference) : NULL;
}

static struct error *mark_thread_root(void *context, struct oop object, uint32_t serial)
{
	(void)serial;
	return mark_root(context, object);
}

static struct error *mark_frame(void *context, const struct stack_frame *frame)
{
	return mark_root(context, frame->holder);
}

static struct error *mark_local(void *context, struct oop object, struct frame_ref frame)
{
	(void)frame;
	return mark_root(context, object);
}

static struct error *mark_global(void *context, struct oop object, uint64_t handle)
{
	(void)handle;
	return mark_root(context, object);
}

static const struct root_visitor root_marker = {
	.thread = mark_thread_root,
	.frame = mark_frame,
	.java_local = mark_local,
	.jni_local = mark_local,
	.jni_global = mark_global,
	.sticky_class = mark_root,
	.monitor = mark_thread_root,
	.vm_internal = mark_root,
};

// HPROF cannot show an injected field. What nothing else reaches is marked, and becomes a root.
static struct error *mark_hidden(struct marker *marker)
{
	struct marking *marking = marker->marking;
	VECTOR_FOR_EACH (address, &marking->hidden) {
		if (marks_has(marker->marks, *address))
			continue;
		TRY(VECTOR_PUSH(&marker->marks->hidden_roots, *address));
		TRY(mark_root(marker, (struct oop){ *address }));
	}
	marking->hidden.count = 0;
	return NULL;
}

// A virtual thread's frames are known only once the thread has been found.
static struct error *mark_heap_stacks(struct marking *marking)
{
	u64_vector *owners = &marking->marks->stack_owners;
	if (owners->count > marking->stacks_walked)
		qsort(owners->items + marking->stacks_walked,
		      owners->count - marking->stacks_walked, sizeof(*owners->items), compare_u64);
	while (marking->stacks_walked < owners->count)
		roots_visit_heap_stack(marking->roots, owners->items[marking->stacks_walked++]);
	return image_check(marking->image);
}

static struct error *mark_queued(struct marker *marker, unsigned workers, const struct watch *watch)
{
	while (marker->marking->queue_length) {
		TRY(workers_run(workers, drain_queue, marker->marking, watch));
		TRY(mark_heap_stacks(marker->marking));
		if (!marker->marking->queue_length)
			TRY(mark_hidden(marker));
	}
	return NULL;
}

// In address order, so that an array is known before a pointer into it is judged.
static struct error *mark_verified(struct marker *marker, unsigned workers,
				   const struct watch *watch)
{
	struct marking *marking = marker->marking;
	struct verifier verifier;
	VECTOR_SORT(&marking->unverified, compare_u64);
	struct error *error = verifier_init(&verifier, marking->image, marking->marks);
	VECTOR_FOR_EACH (address, &marking->unverified) {
		bool sound = false;
		if (!error && !marks_has(marking->marks, *address))
			error = verify_object(&verifier, *address, &sound);
		if (!error && sound) {
			follow(marker, *address);
			error = mark_queued(marker, workers, watch);
		}
	}
	verifier_deinit(&verifier);
	return error;
}

static void unmark_dormant(struct marking *marking)
{
	struct marks *marks = marking->marks;
	VECTOR_SORT(&marking->dormant, compare_u64);
	VECTOR_FOR_EACH (address, &marking->dormant) {
		bitmap_clear(&marks->live, marks_bit(marks, *address));
		marks->dormant_start = marking->dormant.items[0];
		marks->dormant_end = *address + 1;
	}
}

static struct error *mark_all(struct marker *marker, unsigned workers, const struct watch *watch)
{
	struct marking *marking = marker->marking;
	struct marks *marks = marking->marks;
	struct image *image = marking->image;
	uint64_t bit_count = marks->block_count * BLOCK_SIZE >> image->heap->alignment_shift;
	TRY(bitmap_init(&marks->live, bit_count));
	TRY(bitmap_init(&marking->pending, bit_count));
	TRY(bitmap_init(&marking->queued, marks->block_count));

	marking->roots = roots_begin(&image->reader, image->vm, &image->classes, image->moment,
				     &root_marker, marker);
	marks->running_threads = roots_visit(marking->roots);
	TRY(image_check(image));
	TRY(mark_queued(marker, workers, watch));
	if (marking->unverified.count)
		TRY(mark_verified(marker, workers, watch));
	unmark_dormant(marking);
	VECTOR_SORT(&marks->large_arrays, compare_u64);
	VECTOR_SORT(&marks->varying, compare_u64);
	return NULL;
}

struct error *mark_reachable(struct image *image, unsigned workers, const struct watch *watch,
			     struct marks *ret)
{
	ret->heap = image->heap;
	ret->block_count = divide_up(image->heap->size, BLOCK_SIZE);
	ret->blocks = calloc(ret->block_count, sizeof(*ret->blocks));
	struct marking marking = { .image = image,
				   .marks = ret,
				   .cache_size = max_u64(CACHE_BUDGET / workers, 2 * BLOCK_SIZE),
				   .lock = PTHREAD_MUTEX_INITIALIZER,
				   .changed = PTHREAD_COND_INITIALIZER,
				   .queue = calloc(ret->block_count, sizeof(*marking.queue)) };
	struct marker *marker = marker_create(&marking, watch);
	struct error *error = ret->blocks && marking.queue && marker
				      ? mark_all(marker, workers, watch)
				      : error_out_of_memory();
	roots_end(marking.roots);
	free(marker);
	free(marking.queue);
	bitmap_deinit(&marking.pending);
	bitmap_deinit(&marking.queued);
	VECTOR_FREE(&marking.dormant);
	VECTOR_FREE(&marking.hidden);
	VECTOR_FREE(&marking.unverified);
	return error;
}

void marks_deinit(struct marks *marks)
{
	bitmap_deinit(&marks->live);
	free(marks->blocks);
	VECTOR_FREE(&marks->large_arrays);
	VECTOR_FREE(&marks->hidden_roots);
	VECTOR_FREE(&marks->listed);
	VECTOR_FREE(&marks->varying);
	VECTOR_FREE(&marks->stack_owners);
}
