// Along a scattered list, each node waits for memory before the next is known. So some objects of
// the nodes' class are chosen as milestones, and the stretches between them are walked many at a
// time. Once the marker reaches a milestone, it knows that the later ones are reachable too, and
// can go on from all of them side by side.
#pragma once

#include "base/cancel.h"
#include "hotspot/classes/classes.h"

// Zero it to start.
struct milestones {
	const struct java_class *class;
	uint32_t link; // the offset of the field
	uint64_t start, count;
	struct milestone *items; // one for each part of the heap
	uint64_t ahead;		 // the next to give out, or 0
};

// Replaces the milestones by those of `class` in what `cache` has loaded. They may be garbage, or
// no objects at all, so nothing that it reads is an error. No object may have moved.
MUST_CHECK struct error *milestones_find(struct milestones *milestones, const struct heap *heap,
					 struct cache *cache, const struct java_class *class,
					 uint32_t link, const struct cancel *cancel);
void milestones_deinit(struct milestones *milestones);

// Tells of a reachable instance of their class.
void milestones_pass(struct milestones *milestones, uint64_t address);

// A reachable one further down the list, or 0. The way from each is given only once.
uint64_t milestones_next(struct milestones *milestones);

// What `link` of that object leads to, if both are of `class`; else 0.
uint64_t milestones_follow(const struct heap *heap, struct cache *cache,
			   const struct java_class *class, uint32_t link, uint64_t address);
