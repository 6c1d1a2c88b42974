#include "view/holders.h"

#include "analysis/passes/holders.h"
#include "base/phrase.h"

size_t view_holders(struct viewer *viewer, struct ways *ways, const sized_nodes *members,
		    size_t limit, struct holder_view *ret, size_t *ret_total)
{
	holder_vector holders = { 0 };
	viewer_check(viewer, holders_find(ways, members, &holders));
	size_t count = min_u64(holders.count, limit), done = 0;
	uint32_t *nodes = viewer_allocate(viewer, count, sizeof(*nodes));
	struct chain *chains = viewer_allocate(viewer, count, sizeof(*chains));
	for (size_t i = 0; nodes && i < count; i++)
		nodes[i] = holders.items[i].node;
	if (nodes && chains)
		viewer_check(viewer, chains_find(ways, nodes, count, chains));
	for (; chains && done < count && !viewer->error; done++) {
		struct holder_view *view = &ret[done];
		view->count = holders.items[done].count;
		view->size = holders.items[done].size;
		view_chain(viewer, &chains[done], &view->chain);
		// Many are held by their collection, and not by the wrapper that each has.
		const char *owner =
			view->count > 1 ? view_owner(viewer, &chains[done], true) : NULL;
		if (owner && view->chain.application_field == view->chain.owner)
			view->chain.application_field = owner;
		view->chain.owner = owner ? owner : view->chain.owner;
	}
	*ret_total = holders.count;
	VECTOR_FREE(&holders);
	free(nodes);
	free(chains);
	return done;
}

void write_holder(struct document *document, const struct holder_view *holder, const char *noun,
		  size_t detail)
{
	document_line(document, 0);
	document_words(document, "%s in %s %s%s", phrase_size(holder->size).text,
		       phrase_count(holder->count).text, noun, plural(holder->count));
	document_line(document, 1);
	document_words(document, "root: ");
	write_chain(document, 2, &holder->chain, detail);
}

void json_holder_list(struct json *json, const struct holder_view *holders, size_t count,
		      size_t total)
{
	json_unsigned(json, "holder_count", total);
	json_open(json, "holders", '[');
	for (size_t i = 0; i < count; i++) {
		json_open(json, NULL, '{');
		json_unsigned(json, "count", holders[i].count);
		json_unsigned(json, "size", holders[i].size);
		json_text(json, "owner", holders[i].chain.owner);
		json_chain(json, &holders[i].chain);
		json_close(json, '}');
	}
	json_close(json, ']');
}
