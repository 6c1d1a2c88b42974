#include "agent/entries.h"

#include "agent/system.h"
#include "model/roots.h"

#define BUCKET_COUNT 16384
#define MAX_GROUP_DEPTH 64
#define NATIVE_LOCATION (-1)

// What tells one entry from another of its kind. The name may be NULL.
struct key {
	enum record_kind kind;
	const uint64_t *words;
	size_t word_count;
	const char *name;
};

struct entry {
	struct entry *next_in_bucket, *older;
	uint64_t number;
	uint32_t hash, size;
	uint16_t kind, link_count, word_count, text_size;
	bool marked;
	int64_t values[RECORD_VALUES];
	struct entry *links[]; // then the key's words, then the texts
};

static struct {
	interface jvmti;
	struct entry **buckets, *newest;
	uint64_t last_number;
	size_t size;
} table;

static uint64_t *words_of(struct entry *entry)
{
	return (uint64_t *)(entry->links + entry->link_count);
}

static char *texts_of(struct entry *entry)
{
	return (char *)(words_of(entry) + entry->word_count);
}

static size_t kept_length(const char *text)
{
	size_t length = 0;
	while (text && text[length] && length < MAX_ENTRY_TEXT - 1)
		length++;
	return length;
}

static uint32_t hash_of(const struct key *key)
{
	uint64_t hash = key->kind;
	for (size_t i = 0; i < key->word_count; i++)
		hash = (hash ^ hash >> 32 ^ key->words[i]) * 0x9e3779b97f4a7c15ULL;
	for (size_t i = kept_length(key->name); i-- > 0;)
		hash = (hash ^ (uint8_t)key->name[i]) * 0x9e3779b97f4a7c15ULL;
	return (uint32_t)(hash >> 32);
}

static bool has_key(struct entry *entry, const struct key *key)
{
	if (entry->kind != key->kind || entry->word_count != key->word_count)
		return false;
	for (size_t i = 0; i < key->word_count; i++)
		if (words_of(entry)[i] != key->words[i])
			return false;
	size_t length = kept_length(key->name);
	if (key->name && entry->text_size != length + 1)
		return false;
	while (length-- > 0)
		if (texts_of(entry)[length] != key->name[length])
			return false;
	return true;
}

static struct entry *find(const struct key *key)
{
	uint32_t hash = hash_of(key);
	struct entry *entry = table.buckets[hash % BUCKET_COUNT];
	while (entry && (entry->hash != hash || !has_key(entry, key)))
		entry = entry->next_in_bucket;
	return entry;
}

static struct entry *add(const struct key *key, struct entry *const *links, size_t link_count,
			 const char *const *texts, size_t text_count)
{
	size_t text_size = 0;
	for (size_t i = 0; i < text_count; i++)
		text_size += kept_length(texts[i]) + 1;
	size_t size = sizeof(struct entry) + (link_count + key->word_count) * 8 + text_size;
	struct entry *entry = jvmti_allocate(table.jvmti, size);
	if (!entry)
		return NULL;
	uint32_t hash = hash_of(key);
	*entry = (struct entry){ .next_in_bucket = table.buckets[hash % BUCKET_COUNT],
				 .older = table.newest,
				 .number = ++table.last_number,
				 .hash = hash,
				 .size = (uint32_t)size,
				 .kind = key->kind,
				 .link_count = (uint16_t)link_count,
				 .word_count = (uint16_t)key->word_count,
				 .text_size = (uint16_t)text_size };
	table.buckets[hash % BUCKET_COUNT] = table.newest = entry;
	table.size += size;
	memcpy(entry->links, links, link_count * 8);
	memcpy(words_of(entry), key->words, key->word_count * 8);
	char *to = texts_of(entry);
	for (size_t i = 0; i < text_count; to += kept_length(texts[i++]) + 1)
		copy_text(to, MAX_ENTRY_TEXT, texts[i]);
	return entry;
}

static int32_t line_of(const struct jvmti_frame *frame)
{
	struct jvmti_line *lines = NULL;
	int32_t count = 0, line = LINE_UNKNOWN;
	if (frame->location == NATIVE_LOCATION)
		return LINE_NATIVE;
	FUNCTION(table.jvmti, JVMTI_GET_LINES, lines_function)
	(table.jvmti, frame->method, &count, &lines);
	// The table need not be in order.
	int64_t best = -1;
	for (int32_t i = 0; lines && i < count; i++) {
		if (lines[i].start <= frame->location && lines[i].start > best) {
			best = lines[i].start;
			line = lines[i].line;
		}
	}
	jvmti_free(table.jvmti, lines);
	return line;
}

// HotSpot gives the id of an unloaded method to no other.
static struct entry *entry_of_frame(interface jni, const struct jvmti_frame *frame)
{
	struct key key = { .kind = RECORD_FRAME,
			   .words = (const uint64_t *)frame,
			   .word_count = 2 };
	struct entry *entry = find(&key);
	if (entry)
		return entry;
	interface jvmti = table.jvmti;
	char *texts[MAX_ENTRY_TEXTS] = { 0 };
	void *class = NULL;
	int32_t modifiers = 0;
	FUNCTION(jvmti, JVMTI_GET_METHOD_NAME, method_name_function)
	(jvmti, frame->method, &texts[1], &texts[2], NULL);
	jvmti_get(jvmti, JVMTI_GET_METHOD_MODIFIERS, frame->method, &modifiers);
	if (!jvmti_get(jvmti, JVMTI_GET_METHOD_CLASS, frame->method, &class)) {
		FUNCTION(jvmti, JVMTI_GET_CLASS_SIGNATURE, class_signature_function)
		(jvmti, class, &texts[0], NULL);
		jvmti_get(jvmti, JVMTI_GET_SOURCE_FILE, class, &texts[3]);
		jni_delete(jni, JNI_DELETE_LOCAL_REF, class);
	}
	entry = add(&key, NULL, 0, (const char *const *)texts, MAX_ENTRY_TEXTS);
	for (size_t i = 0; i < MAX_ENTRY_TEXTS; i++)
		jvmti_free(jvmti, texts[i]);
	if (entry) {
		entry->values[0] = line_of(frame);
		entry->values[1] = frame->location;
		entry->values[2] = modifiers;
	}
	return entry;
}

struct entry *entry_of_stack(interface jni, const struct jvmti_frame *frames, int32_t count)
{
	struct key key = { .kind = RECORD_STACK,
			   .words = (const uint64_t *)frames,
			   .word_count = 2 * (size_t)count };
	struct entry *entry = find(&key), *links[MAX_SAMPLED_FRAMES];
	if (entry)
		return entry;
	size_t kept = count < MAX_SAMPLED_FRAMES ? (size_t)count : MAX_SAMPLED_FRAMES;
	for (size_t i = 0; i < kept; i++)
		if (!(links[i] = entry_of_frame(jni, &frames[i])))
			return NULL;
	entry = add(&key, links, kept, NULL, 0);
	if (entry)
		entry->values[0] = count > MAX_SAMPLED_FRAMES;
	return entry;
}

// Groups can have equal names and parents, so the identity hash is part of the key.
static struct entry *entry_of_group(void *group)
{
	interface jvmti = table.jvmti;
	struct {
		char *name;
		int32_t identity;
	} line[MAX_GROUP_DEPTH];
	size_t length = 0;
	for (struct jvmti_group info; group && length < MAX_GROUP_DEPTH &&
				      !jvmti_get(jvmti, JVMTI_GET_GROUP_INFO, group, &info);
	     group = info.parent) {
		line[length].name = info.name;
		line[length].identity = 0;
		jvmti_get(jvmti, JVMTI_GET_HASH_CODE, group, &line[length++].identity);
	}
	struct entry *entry = NULL;
	while (length-- > 0) {
		struct entry *parent = entry;
		const uint64_t words[] = { entry_number(parent), (uint32_t)line[length].identity };
		struct key key = { .kind = RECORD_GROUP,
				   .words = words,
				   .word_count = 2,
				   .name = line[length].name };
		entry = find(&key);
		if (!entry)
			entry = add(&key, &parent, 1, &key.name, 1);
		jvmti_free(jvmti, line[length].name);
	}
	return entry;
}

struct entry *entry_of_thread(int64_t id, const struct jvmti_thread *thread)
{
	struct key key = { .kind = RECORD_THREAD,
			   .words = (const uint64_t *)&id,
			   .word_count = 1,
			   .name = thread->name };
	struct entry *entry = find(&key);
	if (entry)
		return entry;
	struct entry *group = entry_of_group(thread->group);
	entry = add(&key, &group, 1, &key.name, 1);
	if (entry) {
		entry->values[0] = id;
		entry->values[1] = system_own_thread();
	}
	return entry;
}

void entry_mark(struct entry *entry)
{
	if (entry)
		entry->marked = true;
}

void entries_sweep(void)
{
	memset(table.buckets, 0, BUCKET_COUNT * sizeof(void *));
	// Links lead only to older entries, so one pass spreads the marks.
	for (struct entry **at = &table.newest, *entry; (entry = *at);) {
		if (!entry->marked) {
			*at = entry->older;
			table.size -= entry->size;
			jvmti_free(table.jvmti, entry);
			continue;
		}
		entry->marked = false;
		for (size_t i = 0; i < entry->link_count; i++)
			entry_mark(entry->links[i]);
		entry->next_in_bucket = table.buckets[entry->hash % BUCKET_COUNT];
		table.buckets[entry->hash % BUCKET_COUNT] = entry;
		at = &entry->older;
	}
}

bool entries_begin(interface jvmti)
{
	table.jvmti = jvmti;
	table.buckets = jvmti_allocate(jvmti, BUCKET_COUNT * sizeof(void *));
	if (table.buckets)
		entries_sweep();
	return table.buckets != NULL;
}

void entries_end(void)
{
	if (table.buckets)
		entries_sweep();
	jvmti_free(table.jvmti, table.buckets);
	table.buckets = NULL;
}

size_t entries_size(void)
{
	return table.size;
}

uint64_t entry_number(const struct entry *entry)
{
	return entry ? entry->number : 0;
}

static void reverse(void)
{
	struct entry *reversed = NULL;
	for (struct entry *entry; (entry = table.newest); reversed = entry) {
		table.newest = entry->older;
		entry->older = reversed;
	}
	table.newest = reversed;
}

void entries_send(int connection)
{
	struct sampling_record record;
	reverse();
	for (struct entry *entry = table.newest; entry; entry = entry->older) {
		record.kind = entry->kind;
		record.link_count = entry->link_count;
		record.number = entry->number;
		memcpy(record.values, entry->values, sizeof(record.values));
		for (size_t i = 0; i < entry->link_count; i++)
			record.links[i] = entry_number(entry->links[i]);
		memcpy(record.links + entry->link_count, texts_of(entry), entry->text_size);
		system_send(connection, &record, record_size(&record) + entry->text_size);
	}
	reverse();
}
