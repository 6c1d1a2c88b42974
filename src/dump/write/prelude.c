#include "dump/write/prelude.h"

#include "dump/write/allocation_traces.h"
#include "dump/write/notes.h"
#include "dump/write/thrown.h"
#include "hotspot/roots/roots.h"
#include "hprof/account.h"
#include "hprof/facts.h"
#include "hprof/write.h"

// Readers want each thing defined before its use, and nothing but segments once those begin.
struct builder {
	struct image *image;
	const struct marks *marks;
	struct prelude *prelude;
	struct buffer traces;
	struct hprof_segments classes, roots;
	struct names frames; // each distinct frame is written once
	u64_vector trace;    // of the current thread
	uint32_t thread_serial;
	// While Java code makes an error, its constructors and our wrapper lie below the mark.
	bool is_at_mark, wants_message;
	int32_t dropped_frames;
	VECTOR(struct hprof_field) fields;
};

static uint32_t class_serial(const struct builder *builder, const struct java_class *class)
{
	return class_index(&builder->image->classes, class) + 1;
}

static void end_trace(struct builder *builder)
{
	hprof_put_trace(&builder->traces, builder->thread_serial + HPROF_EMPTY_TRACE,
			builder->thread_serial, builder->trace.items,
			(uint32_t)builder->trace.count);
	builder->trace.count = 0;
}

static struct error *put_root(struct builder *builder, struct hprof_root root)
{
	if (marks_has(builder->marks, root.object))
		hprof_put_root(&builder->roots, &root);
	return buffer_check(&builder->roots.bytes);
}

static struct error *put_thread(void *context, struct oop thread, uint32_t serial)
{
	struct builder *builder = context;
	end_trace(builder); // before the first thread, that writes the empty trace
	builder->thread_serial = serial;
	builder->is_at_mark = false;
	builder->dropped_frames = 0;
	builder->prelude->thread_count++;
	return put_root(builder, (struct hprof_root){ .tag = HPROF_ROOT_THREAD,
						      .object = thread.address,
						      .thread_serial = serial });
}

static struct error *put_frame(void *context, const struct stack_frame *frame)
{
	struct builder *builder = context;
	if (builder->is_at_mark && thrown_is_plumbing(builder->image, frame)) {
		builder->dropped_frames++;
		return NULL;
	}
	builder->is_at_mark = builder->image->error_is_thrown && !builder->trace.count &&
			      thrown_is_mark(builder->image, frame);
	const struct java_class *declarer =
		class_by_mirror(&builder->image->classes, frame->declarer.address);
	struct hprof_frame record = { .id = 0,
				      .method_name = frame->method_name,
				      .signature = frame->signature,
				      .source_file = frame->source_file,
				      .class_serial = class_serial(builder, declarer),
				      .line = frame->line };
	size_t known = builder->frames.all.count;
	uint32_t id;
	TRY(names_intern(&builder->frames, &record, sizeof(record), &id));
	record.id = id;
	if (id > known)
		hprof_put_frame(&builder->traces, &record);
	return VECTOR_PUSH(&builder->trace, id);
}

// The locals of the dropped frames count as the mark's.
static int32_t depth_of(const struct builder *builder, struct frame_ref frame)
{
	if (frame.thread_serial != builder->thread_serial || frame.depth < 0)
		return frame.depth;
	return frame.depth > builder->dropped_frames ? frame.depth - builder->dropped_frames : 0;
}

static struct error *put_java_local(void *context, struct oop object, struct frame_ref frame)
{
	struct builder *builder = context;
	if (builder->is_at_mark && builder->wants_message)
		builder->wants_message = !thrown_take_message(builder->image, object.address);
	return put_root(context, (struct hprof_root){ .tag = HPROF_ROOT_JAVA_FRAME,
						      .object = object.address,
						      .handle = 0,
						      .thread_serial = frame.thread_serial,
						      .depth = depth_of(context, frame) });
}

static struct error *put_jni_local(void *context, struct oop object, struct frame_ref frame)
{
	return put_root(context, (struct hprof_root){ .tag = HPROF_ROOT_JNI_LOCAL,
						      .object = object.address,
						      .handle = 0,
						      .thread_serial = frame.thread_serial,
						      .depth = depth_of(context, frame) });
}

static struct error *put_jni_global(void *context, struct oop object, uint64_t handle)
{
	return put_root(context, (struct hprof_root){ .tag = HPROF_ROOT_JNI_GLOBAL,
						      .object = object.address,
						      .handle = handle });
}

static struct error *put_sticky_class(void *context, struct oop mirror)
{
	return put_root(context, (struct hprof_root){ .tag = HPROF_ROOT_STICKY_CLASS,
						      .object = mirror.address });
}

static struct error *put_monitor(void *context, struct oop object, uint32_t thread_serial)
{
	(void)thread_serial; // the record has no place for it
	return put_root(context,
			(struct hprof_root){ .tag = HPROF_ROOT_MONITOR, .object = object.address });
}

static struct error *put_vm_internal(void *context, struct oop object)
{
	return put_root(context,
			(struct hprof_root){ .tag = HPROF_ROOT_UNKNOWN, .object = object.address });
}

static const struct root_visitor root_writer = {
	.thread = put_thread,
	.frame = put_frame,
	.java_local = put_java_local,
	.jni_local = put_jni_local,
	.jni_global = put_jni_global,
	.sticky_class = put_sticky_class,
	.monitor = put_monitor,
	.vm_internal = put_vm_internal,
};

static struct error *put_class(struct builder *builder, const struct java_class *class)
{
	builder->fields.count = 0;
	if (!VECTOR_RESERVE(&builder->fields, class->statics.count + class->own_field_count + 1))
		return error_out_of_memory();
	struct hprof_field *statics = builder->fields.items, *next = statics;
	VECTOR_FOR_EACH (field, &class->statics)
		*next++ = (struct hprof_field){ .name = field->name,
						.type = field->type,
						.value = field->type == TYPE_REFERENCE
								 ? marks_visible(builder->marks,
										 field->value)
								 : field->value };
	for (uint32_t i = 0; i < class->own_field_count; i++)
		next[i] = (struct hprof_field){ .name = class->fields.items[i].name,
						.type = class->fields.items[i].type };
	struct hprof_class record = {
		.id = class->mirror,
		.super = class->super ? class->super->mirror : 0,
		.loader = class->loader,
		.signers = class->signers,
		.protection_domain = class->protection_domain,
		.instance_size = class->values_size,
		.statics = statics,
		.static_count = (uint16_t) class->statics.count,
		.fields = next,
		.field_count = (uint16_t) class->own_field_count,
	};
	hprof_put_class(&builder->classes, &record);
	hprof_put_load_class(&builder->prelude->bytes, class_serial(builder, class), class->mirror,
			     class->name);
	builder->prelude->class_count++;
	return NULL;
}

static struct error *build(struct builder *builder, uint64_t time)
{
	struct image *image = builder->image;
	struct buffer *to = &builder->prelude->bytes;
	// Roots first, since their frames add names.
	struct walk *roots = roots_begin(&image->reader, image->vm, &image->classes, image->moment,
					 &root_writer, builder);
	roots_visit(roots);
	VECTOR_FOR_EACH (owner, &builder->marks->stack_owners)
		roots_visit_heap_stack(roots, *owner);
	roots_end(roots);
	TRY(image_check(image));
	end_trace(builder);
	struct free_numbers first = { builder->frames.all.count + 1,
				      builder->prelude->thread_count + HPROF_EMPTY_TRACE + 1 };
	TRY(allocation_traces_put(image, builder->marks, first, &builder->traces));
	VECTOR_FOR_EACH (address, &builder->marks->hidden_roots)
		TRY(put_vm_internal(builder, (struct oop){ *address }));

	hprof_put_header(to, time);
	uint64_t id = 0;
	VECTOR_FOR_EACH (name, &image->classes.names.all)
		hprof_put_string(to, ++id, name->text, name->length);
	facts_put(to, &image->facts);
	account_put(to, image->native->request.account);
	TRY(image_notes_put(image, builder->marks, to));
	VECTOR_FOR_EACH (class, &image->classes.all)
		if (marks_has(builder->marks, class->mirror))
			TRY(put_class(builder, class));
	buffer_move(to, &builder->traces);
	buffer_move(to, &builder->classes.bytes);
	buffer_move(to, &builder->roots.bytes);
	return buffer_check(to);
}

struct error *prelude_build(struct image *image, const struct marks *marks, uint64_t time,
			    struct prelude *ret)
{
	*ret = (struct prelude){ 0 };
	struct builder builder = {
		.image = image, .marks = marks, .prelude = ret, .wants_message = true
	};
	struct error *error = build(&builder, time);
	buffer_deinit(&builder.traces);
	buffer_deinit(&builder.classes.bytes);
	buffer_deinit(&builder.roots.bytes);
	names_deinit(&builder.frames);
	VECTOR_FREE(&builder.trace);
	VECTOR_FREE(&builder.fields);
	return error;
}
