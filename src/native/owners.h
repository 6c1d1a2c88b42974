// Who owns each block. The marker's threads offer every long that they meet.
#pragma once

#include <pthread.h>

#include "native/survey.h"

// A Java object's field, or all that belongs to a group without being listed.
struct owner {
	uint64_t object; // or 0
	uint64_t resident;
	uint32_t group;
};

struct owner_group {
	enum group_kind kind;
	uint32_t name;	   // of its field, in `field_names`
	uint32_t unlisted; // the owner of the blocks that no listed object has
	bool is_approximate;
	uint64_t mark; // a block's size or first word, or an address in a library
	uint64_t count, allocated, resident;
	uint64_t crossings; // pointers to the blocks of other groups
	int64_t low_trust;  // how many more of its small numbers hit a block than miss
};

struct owners_table {
	struct survey *survey;
	pthread_mutex_t lock;
	VECTOR(struct owner) all; // from 1 on
	VECTOR(struct owner_group) groups;
	struct names field_names;
	struct index_map by_slot, by_name; // of groups
	size_t limit;			   // of listed objects
	struct error *error;
};

// The JVM's is the first group.
#define JVM_GROUP 0

MUST_CHECK struct error *owners_table_init(struct owners_table *owners, struct survey *survey);
void owners_table_deinit(struct owners_table *owners);

// Gives its index. It has an owner for what is unlisted.
MUST_CHECK struct error *owners_add_group(struct owners_table *owners, struct owner_group group,
					  uint32_t *ret);

// A long at `offset` in `object`; for an element of an array that is 0. True if it leads to a
// block.
bool owners_offer(struct owners_table *owners, const struct java_class *class, uint32_t offset,
		  uint64_t object, uint64_t value);

// Before they are redacted.
void owners_offer_statics(struct owners_table *owners);
