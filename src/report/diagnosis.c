#include "report/diagnosis.h"

#include "base/text.h"
#include "model/roots.h"
#include "view/account.h"

#define TELLING_FRAMES 8
#define HEAP_PER_CLASS (4 * KIB) // a heap with no more holds little but its classes

static const struct cause_kind *const kinds[CAUSE_KIND_COUNT] = {
	&NATIVE_CAUSE,	      &LOADERS_CAUSE,	      &BUFFERS_CAUSE,  &THREADS_CAUSE,
	&FINALIZERS_CAUSE,    &SOFT_REFERENCES_CAUSE, &BACKLOG_CAUSE,  &HUMONGOUS_CAUSE,
	&THREAD_LOCALS_CAUSE, &VIRTUAL_THREADS_CAUSE, &WEAK_MAP_CAUSE, &SHARING_CAUSE
};

static bool is_of_generator(const struct frame_view *frame)
{
	static const char *const marks[] = { ".asm.",
					     ".cglib.",
					     "javassist.",
					     "bytebuddy.",
					     ".classfile.",
					     "ProxyGenerator",
					     "AccessorGenerator",
					     "BytecodeGenerator",
					     "LambdaMetafactory" };
	for (size_t i = 0; i < COUNT_OF(marks); i++)
		if (strstr(frame->class, marks[i]))
			return true;
	return false;
}

// The JDK dumps itself for the heap and for Metaspace, and does not note which.
static struct failure find_failure(const struct jvm_facts *facts,
				   const struct threads_view *threads, bool is_nearly_empty)
{
	if (facts->failed && *facts->message)
		return (struct failure){ .happened = true,
					 .kind_is_known = true,
					 .kind = facts->kind };
	const struct thread_view *thread = threads_failed(threads);
	for (size_t i = 0; thread && i < min_u64(thread->frame_count, TELLING_FRAMES); i++)
		if ((text_starts_with(thread->frames[i].method, "defineClass") &&
		     thread->frames[i].line == LINE_NATIVE) ||
		    (is_nearly_empty && is_of_generator(&thread->frames[i])))
			return (struct failure){ .happened = true,
						 .kind_is_known = true,
						 .kind_is_inferred = true,
						 .kind = OOM_METASPACE };
	return (struct failure){ .happened = facts->failed || thread };
}

static bool comes_before(const struct cause *cause, const struct cause *other)
{
	return cause->explains != other->explains ? cause->explains
						  : cause->heap_size > other->heap_size;
}

static void add_cause(struct diagnosis *diagnosis, struct cause *cause)
{
	size_t at = diagnosis->count++;
	for (; at > 0 && comes_before(cause, diagnosis->causes[at - 1]); at--)
		diagnosis->causes[at] = diagnosis->causes[at - 1];
	diagnosis->causes[at] = cause;
}

void diagnosis_take_notes(struct viewer *viewer, struct diagnosis *ret)
{
	const struct catalog *catalog = &viewer->graph->catalog;
	*ret = (struct diagnosis){ .facts = catalog->facts, .account = catalog->account };
	viewer_check(viewer, account_respell(&ret->account));
}

void diagnosis_examine(struct inquiry *inquiry, const struct threads_view *threads,
		       struct ways *ways, struct diagnosis *ret)
{
	diagnosis_take_notes(inquiry->viewer, ret);
	for (enum strength strength = 0; strength < UNREACHABLE; strength++)
		ret->live_size += inquiry->strengths->amounts[strength].size;
	inquiry->failure = ret->failure = find_failure(
		&ret->facts, threads,
		ret->live_size < inquiry->graph->catalog.classes.count * HEAP_PER_CLASS);
	inquiry->facts = &ret->facts;
	inquiry->account = &ret->account;
	inquiry->live_size = ret->live_size;
	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		struct cause *cause = viewer_allocate(inquiry->viewer, 1, kinds[i]->size);
		if (!cause || !kinds[i]->examine(inquiry, cause)) {
			free(cause);
			continue;
		}
		cause->kind = kinds[i];
		add_cause(ret, cause);
	}
	ret->is_heap_bystander = inquiry->is_heap_bystander && !diagnosis_heap_is_short(ret);
	VECTOR_FOR_EACH (request, &inquiry->requests)
		VECTOR_FOR_EACH (member, &request->members)
			if (inquiry->tree->places[member->node])
				ways_want(ways, member->node);
}

void diagnosis_find_holders(struct inquiry *inquiry, struct ways *ways)
{
	VECTOR_FOR_EACH (request, &inquiry->requests) {
		if (!inquiry->viewer->error)
			request->to->count = view_holders(inquiry->viewer, ways, &request->members,
							  SHOWN_HOLDERS, request->to->shown,
							  &request->to->total);
		VECTOR_FREE(&request->members);
	}
	VECTOR_FREE(&inquiry->requests);
}

// Only where no other cause has the word, since it takes several more searches. A cause that comes
// to nothing may have asked for a thread's name, so it stays in memory.
void diagnosis_conclude(struct inquiry *inquiry, struct diagnosis *diagnosis)
{
	size_t count = diagnosis->count;
	bool is_explained = diagnosis_clears_heap(diagnosis);
	diagnosis->count = 0;
	for (size_t i = 0; i < count; i++) {
		struct cause *cause = diagnosis->causes[i];
		if (cause->kind->conclude &&
		    (is_explained || !cause->kind->conclude(inquiry, cause))) {
			diagnosis->dropped[diagnosis->dropped_count++] = cause;
			continue;
		}
		is_explained |= !cause->is_minor &&
				(cause->explains || cause->heap_size > diagnosis->live_size / 2);
		add_cause(diagnosis, cause);
	}
}

void diagnosis_deinit(struct diagnosis *diagnosis)
{
	while (diagnosis->count)
		free(diagnosis->causes[--diagnosis->count]);
	while (diagnosis->dropped_count)
		free(diagnosis->dropped[--diagnosis->dropped_count]);
}

uint64_t diagnosis_occupied(const struct diagnosis *diagnosis)
{
	uint64_t size = diagnosis->live_size;
	for (size_t i = 0; i < diagnosis->count; i++)
		size += diagnosis->causes[i]->wasted_size;
	return size;
}

// The old generation of Serial and Parallel is two thirds of the heap.
bool diagnosis_heap_has_room(const struct diagnosis *diagnosis)
{
	return diagnosis_occupied(diagnosis) < diagnosis->facts.figures[HEAP_LIMIT] / 5 * 3;
}

bool diagnosis_heap_is_short(const struct diagnosis *diagnosis)
{
	const struct jvm_facts *facts = &diagnosis->facts;
	return !diagnosis->failure.happened &&
	       ((facts->crossing.happened && facts->crossing.kind == METRIC_HEAP) ||
		(facts->figures[HEAP_LIMIT] && !diagnosis_heap_has_room(diagnosis)));
}

bool diagnosis_clears_heap(const struct diagnosis *diagnosis)
{
	const struct failure *failure = &diagnosis->failure;
	bool is_elsewhere =
		failure->kind_is_known && !failure->kind_is_inferred && failure->kind != OOM_HEAP;
	return (is_elsewhere || diagnosis->is_heap_bystander) && diagnosis_heap_has_room(diagnosis);
}
