#include "analysis/load/origins.h"

#include "model/origin.h"
#include "model/spelling.h"

#define PACKAGE_PARTS 2 // that a program's own packages have in common

enum {
	SOURCE_HAS_LIBRARY = 1, // by the list of well-known packages
	SOURCE_IS_OWN = 2,	// the main class's, or a folder
};

struct origins {
	struct graph *graph;
	struct index_map sources; // the flags of each jar or folder, by the node of its URL
	struct names packages;	  // of the classes that are surely the application's
};

static uint32_t source_of(const struct graph *graph, const struct heap_class *class)
{
	uint32_t domain = class->node ? graph_slot(graph, class->node, LINK_DOMAIN) : 0;
	return graph_field(graph, graph_field(graph, domain, "codesource"), "location");
}

static uint32_t flags_of(const struct origins *origins, uint32_t source)
{
	uint32_t flags = 0;
	index_map_get(&origins->sources, source, &flags);
	return flags;
}

static struct error *add_flag(struct origins *origins, uint32_t source, uint32_t flag)
{
	return index_map_put(&origins->sources, source, flags_of(origins, source) | flag);
}

// The launcher remembers it.
static const struct heap_class *find_main_class(const struct graph *graph)
{
	const struct catalog *catalog = &graph->catalog;
	VECTOR_FOR_EACH (class, &catalog->classes) {
		if (!class->node ||
		    strcmp(catalog_text(catalog, class->name), "sun/launcher/LauncherHelper") != 0)
			continue;
		for (uint32_t slot = LINK_FIRST_STATIC; slot < class->links.count; slot++)
			if (strcmp(catalog_text(catalog, class->links.items[slot].name),
				   "appClass") == 0)
				return graph_mirrored(graph, graph_slot(graph, class->node, slot));
	}
	return NULL;
}

static struct error *judge_by_names(struct origins *origins)
{
	struct graph *graph = origins->graph;
	struct buffer name = { 0 };
	struct error *error = NULL;
	VECTOR_FOR_EACH (class, &graph->catalog.classes) {
		name.size = 0;
		spell_class(&name, catalog_text(&graph->catalog, class->name));
		bool is_unlisted = is_of_application(buffer_text(&name));
		class->is_of_application = class->kind != CLASS_OF_ARRAYS && is_unlisted;
		if (!error && !is_unlisted)
			error = add_flag(origins, source_of(graph, class), SOURCE_HAS_LIBRARY);
	}
	error = error_first(error, buffer_check(&name));
	buffer_deinit(&name);
	return error;
}

// The class path has a loader of this class for each folder.
static struct error *find_folders(struct origins *origins)
{
	u32_vector loaders = { 0 };
	struct error *error = graph_instances(origins->graph, "/URLClassPath$FileLoader", &loaders);
	VECTOR_FOR_EACH (loader, &loaders)
		if (!error)
			error = add_flag(origins, graph_field(origins->graph, *loader, "base"),
					 SOURCE_IS_OWN);
	VECTOR_FREE(&loaders);
	return error;
}

// Gives the number of its package's first parts, which is new if it is above the count before.
static struct error *intern_package(struct origins *origins, const struct heap_class *class,
				    uint32_t *ret)
{
	const char *name = catalog_text(&origins->graph->catalog, class->name), *end = name;
	for (int parts = 0; parts < PACKAGE_PARTS && strchr(end, '/'); parts++)
		end = strchr(end, '/') + 1;
	return names_intern(&origins->packages, name, (size_t)(end - name), ret);
}

static struct error *judge_by_sources(struct origins *origins)
{
	struct graph *graph = origins->graph;
	const struct heap_class *main = find_main_class(graph);
	uint32_t package;
	TRY(find_folders(origins));
	if (main && main->is_of_application) {
		TRY(add_flag(origins, source_of(graph, main), SOURCE_IS_OWN));
		TRY(intern_package(origins, main, &package));
	}
	// A jar that has the libraries too says nothing of its other classes.
	VECTOR_FOR_EACH (class, &graph->catalog.classes)
		if (class->is_of_application &&
		    flags_of(origins, source_of(graph, class)) == SOURCE_IS_OWN)
			TRY(intern_package(origins, class, &package));
	size_t own_count = origins->packages.all.count;
	VECTOR_FOR_EACH (class, &graph->catalog.classes) {
		if (!class->is_of_application)
			continue;
		TRY(intern_package(origins, class, &package));
		class->is_of_application = own_count
						   ? package <= own_count
						   : !(flags_of(origins, source_of(graph, class)) &
						       SOURCE_HAS_LIBRARY);
	}
	return NULL;
}

struct error *origins_set(struct graph *graph)
{
	struct origins origins = { .graph = graph };
	struct error *error = judge_by_names(&origins);
	if (!error)
		error = judge_by_sources(&origins);
	index_map_deinit(&origins.sources);
	names_deinit(&origins.packages);
	return error;
}
