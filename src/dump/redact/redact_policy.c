#include "dump/redact/redact_policy.h"

#include "base/numbers.h"
#include "base/text.h"

// A declarer that ends in a slash stands for a package and those below it. One that starts with a
// star may have been shaded into another package.
static const struct rule {
	const char *declarer, *fields[8];
} kept_fields[] = {
	{ "java/lang/String", { "coder" } },
	{ "java/lang/AbstractStringBuilder", { "coder", "count" } },
	{ "java/lang/Thread", { "tid", "priority", "daemon", "threadStatus" } },
	{ "java/lang/Thread$FieldHolder", { "priority", "daemon", "threadStatus" } },
	{ "java/lang/ThreadGroup", { "nthreads", "ngroups", "nweaks" } },
	{ "java/lang/ThreadLocal$ThreadLocalMap", { "size" } },
	{ "java/nio/Buffer", { "capacity", "address" } },
	{ "*io/netty/buffer/PoolChunk", { "freeBytes" } },
	{ "*io/netty/buffer/PooledByteBuf", { "maxLength" } },
	{ "jdk/internal/loader/URLClassPath", { "closed" } },
	{ "sun/misc/URLClassPath", { "closed" } },
	{ "java/util/", { "size", "count", "elementCount", "baseCount", "head", "tail" } },
	{ "it/unimi/dsi/fastutil/", { "size" } },
	{ "java/util/concurrent/ArrayBlockingQueue", { "takeIndex", "putIndex" } },
	{ "java/util/concurrent/ConcurrentHashMap$CounterCell", { "value" } },
};

static bool applies_to(const struct rule *rule, const char *declarer)
{
	if (*rule->declarer == '*')
		return text_ends_with(declarer, rule->declarer + 1);
	return text_ends_with(rule->declarer, "/") ? text_starts_with(declarer, rule->declarer)
						   : strcmp(declarer, rule->declarer) == 0;
}

bool redact_keeps_field(const char *declarer, const char *field)
{
	for (const struct rule *rule = kept_fields; rule < kept_fields + COUNT_OF(kept_fields);
	     rule++) {
		if (!applies_to(rule, declarer))
			continue;
		for (const char *const *name = rule->fields; *name; name++)
			if (strcmp(*name, field) == 0)
				return true;
	}
	return false;
}

bool redact_keeps_text(const char *declarer, const char *field)
{
	return strcmp(field, "name") == 0 && (strcmp(declarer, "java/lang/Thread") == 0 ||
					      strcmp(declarer, "java/lang/ThreadGroup") == 0);
}

bool redact_is_string_value(const char *declarer, const char *field)
{
	return strcmp(declarer, "java/lang/String") == 0 && strcmp(field, "value") == 0;
}

bool redact_is_string_coder(const char *declarer, const char *field)
{
	return strcmp(declarer, "java/lang/String") == 0 && strcmp(field, "coder") == 0;
}
