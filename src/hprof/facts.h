// The facts of a JVM, in a string that no record uses. docs/dumps.md has its format.
#pragma once

#include "base/containers/buffer.h"
#include "model/facts.h"

extern const char *const JVM_FIGURE_KEYS[JVM_FIGURE_COUNT];
extern const char *const OOM_KIND_KEYS[OOM_KIND_COUNT + 1]; // the last is NULL

extern const char *const THRESHOLD_KEYS[METRIC_COUNT];

void facts_put(struct buffer *to, const struct jvm_facts *facts);

// False if `text` is no such string. Lines that it does not know are passed over.
bool facts_parse(const uint8_t *text, size_t length, struct jvm_facts *ret);
