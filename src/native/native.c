#include "native/native.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/phrase.h"
#include "base/text.h"
#include "native/closure.h"
#include "native/split.h"
#include "native/tally.h"

#define HURRIED_TIME (3 * SECOND)
#define USUAL_TIME (30 * SECOND)
#define BLOCK_COST 16  // with its share of the owners and of the closure's lists
#define CACHE_SHARE 8  // one part in so many
#define SMALL_SHARE 10 // the same
#define MOST_CACHE (4 * MIB)
#define LEAST_CACHE (256 * KIB)

static struct error *poll_native(void *context)
{
	struct native *native = context;
	if (!native->cancelled)
		native->cancelled = cancel_poll(native->request.cancel);
	native->is_late |= clock_now() > native->deadline;
	if (!native->cancelled && !native->is_late)
		return NULL;
	return error_create(EXIT_FAILED, NULL, "the account of native memory is cut short");
}

static void begin_step(struct native *native)
{
	native->deadline = clock_now() + native->time_left;
}

static struct error *end_step(struct native *native, const char *what)
{
	uint64_t left = subtract_or_zero(native->deadline, clock_now());
	log_note("%s took %s", what, phrase_duration(native->time_left - left).text);
	native->time_left = left;
	struct error *error = native->cancelled;
	native->cancelled = NULL;
	return error;
}

static void close_survey(struct survey *survey)
{
	error_discard(reader_finish(&survey->reader));
	survey->reader = (struct reader){ 0 };
	residence_deinit(&survey->residence);
	blocks_drop(&survey->blocks);
	VECTOR_FREE(&survey->libraries);
	VECTOR_FREE(&survey->code);
	VECTOR_FREE(&survey->metaspace);
	survey->account = NULL;
}

static struct error *find_residence(struct native *native)
{
	const struct native_request *request = &native->request;
	const struct vm *vm = request->vm;
	struct residence *residence = &native->survey.residence;
	struct address_range heap = { vm->heap.start, vm->heap.start + vm->heap.size };
	*residence = (struct residence){ .image = request->image,
					 .pagemap = request->pagemap,
					 .cancel = &native->cancel };
	if (vm->core)
		return residence_of_core(vm->core, heap, residence);
	TRY(maps_read(request->process, &native->maps));
	return residence_of_process(request->private_size, &native->maps, heap, residence);
}

struct error *native_begin(struct native_request request, struct native *ret)
{
	*ret = (struct native){ .request = request,
				.survey = { .vm = request.vm, .account = request.account },
				.cancel = { .poll = poll_native, .context = ret },
				.time_left = request.must_hurry ? HURRIED_TIME : USUAL_TIME };
	begin_step(ret);
	struct error *error = find_residence(ret);
	if (error) {
		request.account->gap = ret->is_late ? GAP_TIME : GAP_FAULT;
		close_survey(&ret->survey);
	}
	error_discard(error);
	return end_step(ret, "finding the resident pages");
}

static void find_libraries(struct survey *survey, const struct maps *maps)
{
	reader_fail(&survey->reader,
		    libraries_list(&survey->residence.memory, maps, &survey->libraries));
	survey->libjvm = libraries_find(&survey->libraries, survey->vm->libjvm.data_start);
	VECTOR_FOR_EACH (library, &survey->libraries)
		if (text_starts_with(library->name, "libc.so") ||
		    text_starts_with(library->name, "libc-2."))
			survey->libc = library;
}

static struct address_range first_stack(const struct maps *maps)
{
	VECTOR_FOR_EACH (mapping, &maps->all)
		if (strcmp(mapping->path, "[stack]") == 0)
			return (struct address_range){ mapping->start, mapping->end };
	return (struct address_range){ 0 };
}

// Takes the reader's error. True if there was none.
static bool note_failure(struct native *native)
{
	struct error *error = reader_take_error(&native->survey.reader);
	if (!error)
		return true;
	native->survey.account->gap = native->is_late		       ? GAP_TIME
				      : error == error_out_of_memory() ? GAP_MEMORY
								       : GAP_FAULT;
	error_discard(error);
	return false;
}

static void split(struct native *native)
{
	const struct native_request *request = &native->request;
	struct survey *survey = &native->survey;
	struct account *account = survey->account;
	const struct core *core = request->vm->core;
	reader_init_sized(&survey->reader, &survey->residence.memory, &request->vm->entries,
			  &native->cancel,
			  max_u64(LEAST_CACHE, min_u64(MOST_CACHE, request->memory / CACHE_SHARE)));
	survey->blocks.limit = min_u64(MAX_MALLOC_BLOCKS, request->memory / BLOCK_COST);
	find_libraries(survey, core ? &core->files : &native->maps);
	account->source = core ? ACCOUNT_FROM_CORE : ACCOUNT_FROM_IMAGE;
	account->resident[MEMORY_UNSPLIT] = 0;
	account->resident[MEMORY_HEAP] += core ? request->heap_used : survey->residence.heap_size;
	split_by_kind(survey, first_stack(&native->maps));
	if (note_failure(native) && !account->gap && survey->blocks.is_dropped)
		account->gap = survey->blocks.limit < MAX_MALLOC_BLOCKS ? GAP_MEMORY : GAP_BLOCKS;
	uint64_t most_in_use =
		account->resident[MEMORY_MALLOC_USED] + account->resident[MEMORY_MALLOC_UNREAD];
	if (!account->gap && request->must_hurry && !request->needs_owners &&
	    most_in_use < account_resident(account) / SMALL_SHARE)
		account->gap = GAP_SMALL;
	if (account->gap)
		return;
	reader_fail(&survey->reader, owners_table_init(&native->owners, survey));
	if (note_failure(native))
		owners_offer_statics(&native->owners);
}

struct error *native_split(struct native *native, const struct class_table *classes)
{
	struct survey *survey = &native->survey;
	if (!survey->account)
		return NULL;
	begin_step(native);
	survey->classes = classes;
	split(native);
	maps_deinit(&native->maps);
	if (survey->account->gap) {
		owners_table_deinit(&native->owners);
		close_survey(survey);
	}
	return end_step(native, "splitting them by kind");
}

struct error *native_find_owners(struct native *native)
{
	struct survey *survey = &native->survey;
	struct owners_table *owners = native_owners(native);
	if (!owners)
		return NULL;
	begin_step(native);
	reader_fail(&survey->reader, owners->error);
	owners->error = NULL;
	if (!survey->reader.error)
		closure_find(owners);
	if (!survey->reader.error)
		tally_groups(owners);
	if (!note_failure(native)) {
		survey->account->group_count = 0;
		owners_table_deinit(owners);
	}
	close_survey(survey);
	return end_step(native, "finding the owners of malloc's blocks");
}

void native_deinit(struct native *native)
{
	close_survey(&native->survey);
	VECTOR_FREE(&native->survey.stacks);
	owners_table_deinit(&native->owners);
	maps_deinit(&native->maps);
}
