// Answers for people.
#include "base/phrase.h"
#include "inspect/answer.h"

#define CHAIN_LINES 20
#define HOLDER_LINES 10

void write_inspection_title(const struct inspection *inspection, struct buffer *to)
{
	struct document document = { .format = FORMAT_TEXT, .to = to };
	document_heading(&document, true);
	document_words(&document, "Heap of ");
	write_file_name(&document, &inspection->file);
	write_file_faults(&document, &inspection->file);
	if (inspection->is_redacted) {
		document_line(&document, 0);
		document_words(&document, VALUES_ARE_GONE);
	}
	document_finish(&document);
}

static void begin_row(struct document *document, uint64_t retained)
{
	document_row(document, TEXTS(retained ? phrase_size(retained).text : ""), 0);
}

static void write_named_value(struct document *document, const struct field_view *field)
{
	document_name(document, field->name);
	document_words(document, " = ");
	write_value(document, &field->value, false);
}

static void write_fields(struct document *document, const char *title, const struct answer *answer)
{
	if (!answer->fields.count)
		return;
	document_counted_heading(document, title, 0, 0);
	document_table(document, TEXTS("retained", "field"));
	VECTOR_FOR_EACH (field, &answer->fields) {
		begin_row(document, field->value.retained);
		write_named_value(document, field);
	}
}

static void write_elements(struct document *document, const struct object_answer *object)
{
	if (!object->elements.count)
		return;
	document_counted_heading(document, "Elements", object->elements.count, object->length);
	document_line(document, 0);
	VECTOR_FOR_EACH (element, &object->elements) {
		document_words(document, "%s", element == object->elements.items ? "[" : ", ");
		write_value(document, element, false);
	}
	document_words(document, "%s]", object->elements.count < object->length ? ", ..." : "");
	if (!object->as_text.text)
		return;
	document_line(document, 0);
	document_words(document, "as text: ");
	write_value(document, &object->as_text, false);
}

static void write_entries(struct document *document, const struct entries_view *entries)
{
	if (!entries->largest.count)
		return;
	document_counted_heading(document, "Largest entries", entries->largest.count,
				 entries->size);
	document_table(document, TEXTS("retained", "entry"));
	VECTOR_FOR_EACH (entry, &entries->largest) {
		begin_row(document, entry->retained);
		write_entry(document, entries->kind, entry);
	}
}

static void write_classes(struct document *document, const char *title,
			  const struct class_view *classes, size_t count, size_t total)
{
	document_counted_heading(document, title, count, total);
	document_table(document, TEXTS("objects", "shallow", "class"));
	for (size_t i = 0; i < count; i++) {
		document_row(document,
			     TEXTS(phrase_count(classes[i].shallow.count).text,
				   phrase_size(classes[i].shallow.size).text),
			     0);
		document_name(document, classes[i].name);
	}
}

static void write_referrers(struct document *document, const struct object_answer *object)
{
	if (object->referrer_total + object->root_total)
		document_counted_heading(document, "Referrers",
					 object->referrers.count + object->root_count,
					 object->referrer_total + object->root_total);
	for (size_t i = 0; i < object->root_count; i++) {
		document_line(document, 0);
		document_words(document, "root: ");
		write_chain(document, 1, &object->roots[i], 0);
	}
	VECTOR_FOR_EACH (referrer, &object->referrers) {
		document_line(document, 0);
		document_words(document, "from ");
		write_value(document, &referrer->holder, true);
		document_words(document, " via ");
		document_name(document, referrer->step);
		document_words(document, "%s",
			       !referrer->is_strong	   ? " (no strong reference)"
			       : referrer->holder.retained ? ""
							   : " (itself not strongly reachable)");
	}
}

static void write_dominated(struct document *document, const struct object_answer *object)
{
	document_counted_heading(document, "Objects that it dominates", object->dominated.count,
				 object->dominated_total);
	document_table(document, TEXTS("retained", "object"));
	VECTOR_FOR_EACH (child, &object->dominated) {
		begin_row(document, child->retained);
		write_value(document, child, true);
	}
}

static void write_exception(struct document *document, const struct object_answer *object)
{
	if (!object->frame_count)
		return;
	document_counted_heading(document, "Stack", 0, 0);
	if (*object->frames->method) {
		write_stack(document, 0, object->frames, object->frame_count, object->frame_count,
			    SIZE_MAX);
		return;
	}
	document_line(document, 0);
	document_words(document, "The dump has only the classes of its frames.");
	for (size_t i = 0; i < object->frame_count; i++) {
		document_line(document, 0);
		document_words(document, "in ");
		document_name(document, object->frames[i].class);
	}
}

static void write_other_ways(struct document *document, const struct answer *answer, size_t lines)
{
	const struct other_ways *ways = &answer->object.ways;
	if (!ways->count)
		return;
	document_heading(document, false);
	document_words(document, "Other ways");
	if (ways->junction.id != answer->value.object.id) {
		document_words(document, " to the ");
		write_object(document, &ways->junction);
		document_words(document, " on that chain");
	}
	for (size_t i = 0; i < ways->count; i++) {
		document_line(document, 0);
		document_words(document, "root: ");
		write_chain(document, 1, &ways->chains[i], lines);
	}
}

static void write_object_answer(struct document *document, const struct answer *answer,
				bool is_whole)
{
	const struct object_answer *object = &answer->object;
	document_line(document, 0);
	if (answer->value.text) {
		document_words(document, "a ");
		document_name(document, answer->value.object.class);
		document_words(document, "; ");
	}
	if (object->is_array)
		document_words(document, "length %s; ", phrase_count(object->length).text);
	document_words(document, "%s itself; ", phrase_size(object->shallow).text);
	if (object->chain)
		document_words(document, "retains %s in %s object%s",
			       phrase_size(answer->value.retained).text,
			       phrase_count(object->retained_count).text,
			       plural(object->retained_count));
	else
		document_words(document, "not strongly reachable");
	if (object->ways.tells_freed) {
		document_line(document, 0);
		document_words(document, "clearing this reference would free %s",
			       object->ways.is_freed
				       ? "all of that"
				       : "nothing, since the object is held otherwise");
	}
	if (!object->entries.kind || !object->is_container)
		write_fields(document, "Fields", answer);
	write_exception(document, object);
	write_elements(document, object);
	write_entries(document, &object->entries);
	if (object->dominated.count && !object->is_container && !answer->value.text)
		write_dominated(document, object);
	if (object->retained_count > 1)
		write_classes(document, "Classes that it retains", object->contents.items,
			      object->contents.count, object->content_total);
	write_referrers(document, object);
	if (object->chain && object->chain->step_count) {
		document_counted_heading(document, "Chain", 0, 0);
		document_line(document, 0);
		document_words(document, "root: ");
		write_chain(document, 1, object->chain, is_whole ? SIZE_MAX : CHAIN_LINES);
	}
	write_other_ways(document, answer, is_whole ? SIZE_MAX : HOLDER_LINES);
}

static void write_local(struct document *document, const struct local_view *local)
{
	document_line(document, 2);
	write_value(document, &local->value, false);
	if (local->value.retained >= MIB)
		document_words(document, ", which retains %s",
			       phrase_size(local->value.retained).text);
	for (size_t i = 0; i < local->text_count; i++) {
		document_line(document, 3);
		write_named_value(document, &local->texts[i]);
	}
}

static void write_thread(struct document *document, const struct thread_answer *answer)
{
	const struct thread_view *thread = &answer->thread;
	document_heading(document, false);
	document_words(document, "== thread ");
	document_name(document, *thread->name ? thread->name : "(no name)");
	document_words(document, " %s", phrase_address(thread->id).text);
	document_line(document, 0);
	document_words(document, "retains %s%s", phrase_size(thread->retained).text,
		       thread->failed ? "; it ran out of memory" : "");
	for (size_t depth = 0, at = 0; depth < thread->frame_count; depth++) {
		document_line(document, 0);
		document_words(document, "at ");
		write_frame(document, &thread->frames[depth]);
		for (; at < answer->locals.count && answer->locals.items[at].depth == depth; at++)
			write_local(document, &answer->locals.items[at]);
	}
	write_stack(document, 0, NULL, 0, thread->depth - thread->frame_count, 0);
	if (!answer->thread_locals.count)
		return;
	document_counted_heading(document, "Thread locals", answer->thread_locals.count,
				 answer->thread_local_total);
	document_table(document, TEXTS("retained", "value"));
	VECTOR_FOR_EACH (local, &answer->thread_locals) {
		begin_row(document, local->value.retained);
		write_named_value(document, local);
	}
}

static void write_threads(struct document *document, const struct answer *answer)
{
	VECTOR_FOR_EACH (thread, &answer->threads)
		write_thread(document, thread);
	if (answer->thread_total > answer->threads.count) {
		document_heading(document, false);
		document_words(document, "%s more match; --top lists more.",
			       phrase_count(answer->thread_total - answer->threads.count).text);
	}
	document_finish(document);
}

static void write_instance_count(struct document *document, const struct class_answer *class)
{
	const struct subtypes_answer *subtypes = &class->subtypes;
	document_line(document, 0);
	if (subtypes->are_unknown) {
		document_words(document, "No object has exactly this class. If it is an interface, "
					 "what implements it cannot be known from this dump.");
		document_line(document, 0);
		document_words(document,
			       "Name an implementing class, or take a dump with heapdump's "
			       "method fork or freeze, which notes interfaces.");
		return;
	}
	document_words(document, "%s instance%s of %s in all", phrase_count(class->all.count).text,
		       plural(class->all.count), phrase_size(class->all.size).text);
	if (class->all.count)
		document_words(document, "; %s strongly reachable, retaining %s",
			       phrase_count(class->strong.count).text,
			       phrase_size(class->retained).text);
	if (!subtypes->count)
		return;
	if (!subtypes->are_included) {
		document_line(document, 0);
		document_words(document, "besides %s instance%s of its subclasses",
			       phrase_count(subtypes->count).text, plural(subtypes->count));
	}
	write_classes(document, subtypes->are_included ? "By class" : "Subclasses",
		      subtypes->classes.items, subtypes->classes.count, subtypes->class_total);
}

static void write_class_answer(struct document *document, const struct answer *answer,
			       bool is_whole)
{
	const struct class_answer *class = &answer->class;
	write_instance_count(document, class);
	if (class->holder_count)
		document_counted_heading(document, "Holders", class->holder_count,
					 class->holder_total);
	for (size_t i = 0; i < class->holder_count; i++)
		write_holder(document, &class->holders[i], "instance",
			     is_whole ? SIZE_MAX : HOLDER_LINES);
	if (class->largest.count) {
		document_counted_heading(document, "Largest instances", class->largest.count,
					 class->strong.count);
		document_table(document, TEXTS("retained", "instance"));
	}
	VECTOR_FOR_EACH (instance, &class->largest) {
		begin_row(document, instance->retained);
		write_value(document, instance, true);
	}
	write_fields(document, "Static fields", answer);
}

void write_answer(const struct inspection *inspection, const struct answer *answer,
		  struct buffer *to)
{
	struct document document = { .format = FORMAT_TEXT, .to = to };
	if (answer->error)
		return;
	if (answer->thread_total) {
		write_threads(&document, answer);
		return;
	}
	document_heading(&document, false);
	document_words(&document, "== ");
	if (answer->is_class) {
		document_words(&document, "class ");
		document_name(&document, answer->class.name);
	} else {
		document_name(&document, answer->question);
		document_words(&document, " = ");
		write_value(&document, &answer->value, true);
	}
	if (answer->copies > 1) {
		document_line(&document, 0);
		document_words(&document,
			       "%s loaders have such a class; the static fields are of the one "
			       "that retains most",
			       phrase_count(answer->copies).text);
	}
	if (answer->is_class)
		write_class_answer(&document, answer, inspection->top);
	else if (answer->value.object.id)
		write_object_answer(&document, answer, inspection->top);
	document_finish(&document);
}
