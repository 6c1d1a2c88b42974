// Class loaders that should be gone, and what pins them; or whatever else fills Metaspace.
#include "report/causes/cause.h"

#include "analysis/passes/loaders.h"
#include "model/spelling.h"
#include "view/pattern.h"

#define SHOWN_GROUPS 4
#define LEAST_STOPPED 3
#define LEAST_CLASSES 1000
#define LEAST_SHARE 10 // one part in so many of the heap, or of all classes

struct loaders {
	struct cause cause;
	size_t group_count, shown_count;
	struct {
		const char *class;
		struct loader_group sums;
	} shown[SHOWN_GROUPS]; // the first is the one to blame
	const char *pattern;   // of the commonest name among its classes
	uint64_t pattern_count;
	struct holders_view pins;
};

static bool is_much_stale(const struct inquiry *inquiry, const struct loader_group *group)
{
	uint64_t classes =
		min_u64(inquiry->graph->catalog.classes.count / LEAST_SHARE, LEAST_CLASSES);
	// Two applications in one server may have the same libraries.
	return group->stopped >= LEAST_STOPPED ||
	       (group->stale >= (group->stopped ? 1 : LEAST_STOPPED) &&
		(group->stale_classes >= classes ||
		 group->stale_retained >= max_u64(inquiry->live_size / LEAST_SHARE, MIB)));
}

// With an error of Metaspace, classes decide whether they are stale or not.
static uint64_t blame_of(const struct inquiry *inquiry, const struct loader_group *group,
			 bool explains)
{
	uint64_t stale = is_much_stale(inquiry, group) ? group->stale_classes + 1 : 0;
	return explains ? group->classes + 4 * stale : stale;
}

static void find_pattern(struct inquiry *inquiry, const struct loader_census *census,
			 uint32_t group, struct loaders *found)
{
	const struct catalog *catalog = &inquiry->graph->catalog;
	uint32_t *counts = viewer_allocate(inquiry->viewer, catalog->classes.count + 1,
					   sizeof(*counts)),
		 best = 0;
	struct names patterns = { 0 };
	struct buffer name = { 0 }, pattern = { 0 };
	for (size_t i = 0; counts && i < catalog->classes.count; i++) {
		uint32_t loader = census->loader_of_class[i], number = 0;
		if (!loader || census->loaders.items[loader - 1].group != group)
			continue;
		name.size = pattern.size = 0;
		spell_class(&name, catalog_text(catalog, catalog->classes.items[i].name));
		append_pattern(&pattern, buffer_text(&name));
		viewer_check(inquiry->viewer, names_intern_java(&patterns, buffer_text(&pattern),
								pattern.size, &number));
		best = ++counts[number] > counts[best] ? number : best;
	}
	found->pattern = view_text(inquiry->viewer, names_text(&patterns, best));
	found->pattern_count = counts ? counts[best] : 0;
	free(counts);
	names_deinit(&patterns);
	buffer_deinit(&name);
	buffer_deinit(&pattern);
}

static void show(struct inquiry *inquiry, struct loader_group *group, struct loaders *found)
{
	found->shown[found->shown_count].class = view_class(inquiry->viewer, group->name);
	found->shown[found->shown_count++].sums = *group;
	group->loaders = 0;
}

static void describe(struct inquiry *inquiry, struct loader_census *census,
		     struct loader_group *blamed, struct loaders *found)
{
	uint32_t group = (uint32_t)(blamed - census->groups.items);
	sized_nodes members = { .allowance = inquiry->graph->allowance };
	VECTOR_FOR_EACH (loader, &census->loaders)
		if (loader->group == group &&
		    (loader->is_stale || (!blamed->stale && blamed->loaders > 1)))
			viewer_check(
				inquiry->viewer,
				VECTOR_PUSH(&members,
					    (struct sized_node){ loader->node, loader->retained }));
	inquiry_ask_holders(inquiry, &members, &found->pins);
	find_pattern(inquiry, census, group, found);
	found->cause.heap_size = blamed->stale_retained;
	found->group_count = census->groups.count;
	show(inquiry, blamed, found);
	while (found->shown_count < min_u64(SHOWN_GROUPS, census->groups.count)) {
		struct loader_group *next = blamed;
		VECTOR_FOR_EACH (other, &census->groups)
			if (other->loaders && (!next->loaders || other->classes > next->classes))
				next = other;
		show(inquiry, next, found);
	}
}

static bool examine(struct inquiry *inquiry, struct cause *cause)
{
	struct loader_census census;
	struct loader_group *blamed = NULL;
	cause->explains = failure_is(&inquiry->failure, OOM_METASPACE);
	if (viewer_check(inquiry->viewer,
			 loaders_count(&inquiry->viewer->values, inquiry->tree, &census)))
		VECTOR_FOR_EACH (group, &census.groups)
			if (blame_of(inquiry, group, cause->explains) >
			    (blamed ? blame_of(inquiry, blamed, cause->explains) : 0))
				blamed = group;
	if (blamed)
		describe(inquiry, &census, blamed, (struct loaders *)cause);
	loader_census_deinit(&census);
	return blamed;
}

static const struct pin {
	const char *step, *key, *words;
} pins[] = {
	{ ".threadLocals", "thread_local", "a thread local" },
	{ ".inheritableThreadLocals", "thread_local", "a thread local" },
	{ "java.sql.DriverManager.registeredDrivers", "jdbc_driver",
	  "a JDBC driver that is still registered" },
	{ "java.lang.ApplicationShutdownHooks.hooks", "shutdown_hook", "a shutdown hook" },
	{ NULL, "thread", "a thread that still runs" },
};

// NULL if it is some other field.
static const struct pin *pin_of(const struct chain_view *chain)
{
	const struct pin *thread = &pins[COUNT_OF(pins) - 1];
	for (const struct step_view *step = chain->steps; step < chain->steps + chain->step_count;
	     step++)
		for (const struct pin *pin = pins; pin < thread; pin++)
			if (strcmp(step->name, pin->step) == 0)
				return pin;
	return chain->kind == ROOT_THREAD && !chain->owner ? thread : NULL;
}

static void write_pin(struct document *document, const struct chain_view *chain)
{
	const struct pin *pin = pin_of(chain);
	if (pin)
		document_words(document, "%s", pin->words);
	else
		write_owner(document, chain);
}

static void sum_up(struct document *document, const struct cause *cause)
{
	const struct loaders *found = (const struct loaders *)cause;
	const struct loader_group *sums = &found->shown->sums;
	document_words(document, "%s class loader%s (", phrase_count(sums->loaders).text,
		       plural(sums->loaders));
	document_name(document, found->shown->class);
	document_words(document, ") %s %s classes", sums->loaders == 1 ? "has" : "have",
		       phrase_count(sums->classes).text);
	if (2 * found->pattern_count > sums->classes) {
		document_words(document, ", %s of them ", phrase_count(found->pattern_count).text);
		document_name(document, found->pattern);
	}
	if (sums->stale)
		document_words(document, "; %s %s", phrase_count(sums->stale).text,
			       sums->stopped ? "of the loaders were stopped or closed"
					     : "of the loaders repeat another's classes");
	if (found->pins.count) {
		document_words(document, "; %s %s pinned by ",
			       phrase_count(found->pins.shown->count).text,
			       found->pins.shown->count == 1 ? "is" : "are");
		write_pin(document, &found->pins.shown->chain);
	}
	document_words(document, ".");
}

static void write(struct document *document, const struct cause *cause, size_t detail)
{
	const struct loaders *found = (const struct loaders *)cause;
	document_table(document,
		       TEXTS("loaders", "stale", "classes", "duplicates", "retained", "class"));
	for (size_t i = 0; i < min_u64(found->shown_count, detail); i++) {
		const struct loader_group *sums = &found->shown[i].sums;
		document_row(document,
			     TEXTS(phrase_count(sums->loaders).text, phrase_count(sums->stale).text,
				   phrase_count(sums->classes).text,
				   phrase_count(sums->duplicates).text,
				   phrase_size(sums->retained).text),
			     0);
		document_name(document, found->shown[i].class);
	}
	for (size_t i = 0; i < holders_worth_showing(&found->pins, detail); i++) {
		const struct holder_view *pin = &found->pins.shown[i];
		document_line(document, 0);
		document_words(document, "%s loader%s with %s, pinned by ",
			       phrase_count(pin->count).text, plural(pin->count),
			       phrase_size(pin->size).text);
		write_pin(document, &pin->chain);
		document_line(document, 1);
		document_words(document, "root: ");
		write_chain(document, 2, &pin->chain, detail);
	}
}

static void add_json(struct json *json, const struct cause *cause)
{
	const struct loaders *found = (const struct loaders *)cause;
	json_unsigned(json, "group_count", found->group_count);
	json_open(json, "groups", '[');
	for (size_t i = 0; i < found->shown_count; i++) {
		const struct loader_group *sums = &found->shown[i].sums;
		json_open(json, NULL, '{');
		json_text(json, "class", found->shown[i].class);
		json_unsigned(json, "loaders", sums->loaders);
		json_unsigned(json, "stale", sums->stale);
		json_unsigned(json, "stopped", sums->stopped);
		json_unsigned(json, "classes", sums->classes);
		json_unsigned(json, "duplicates", sums->duplicates);
		json_unsigned(json, "retained", sums->retained);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_text(json, "class", found->pattern);
	json_unsigned(json, "class_count", found->pattern_count);
	const struct pin *pin = found->pins.count ? pin_of(&found->pins.shown->chain) : NULL;
	json_text(json, "pin", pin ? pin->key : NULL);
	json_holders(json, &found->pins);
}

const struct cause_kind LOADERS_CAUSE = {
	.key = "loaders",
	.title = "Class loaders",
	.size = sizeof(struct loaders),
	.examine = examine,
	.sum_up = sum_up,
	.write = write,
	.add_json = add_json,
};
