// What the parts of one dump share: the output, the limits and the progress.
#pragma once

#include "dump/choose/footprint.h"
#include "dump/mark/tally.h"
#include "dump/request.h"
#include "gzip/writer.h"
#include "model/account.h"
#include "model/facts.h"

struct task {
	const struct dump_options *options;
	struct dump_summary *summary;
	struct cancel cancel; // polls task_poll
	uint64_t started;
	struct footprint footprint;
	struct jvm_facts facts;
	struct account account;
	uint64_t next_reserve_check;
	int turn;	 // -1 unless it is ours
	bool keeps_turn; // to the end
	enum dump_stage stage;
	const struct tally *found; // may be NULL
	uint64_t job_count;
	bool output_is_open;
	struct output output, copy;
	struct gzip_progress written;
};

void task_init(struct task *task, const struct dump_options *options, struct dump_summary *summary);

// Reports progress, and fails when the time is up or the caller says so.
MUST_CHECK struct error *task_poll(void *task);

bool task_could_analyse(const struct task *task, uint64_t objects, uint64_t references);

// Waits until no other heapdump is at work on the JVM.
MUST_CHECK struct error *task_take_turn(struct task *task, const struct process *process);

// The JVM runs again, so another heapdump may begin, unless there is too little memory for two.
void task_offer_turn(struct task *task);

// Unless it is open already.
MUST_CHECK struct error *task_open_output(struct task *task);

// Takes back all that was written, if it can.
bool task_rewind_output(struct task *task);

// If it was opened, commits it unless there is an `error`, which it takes.
MUST_CHECK struct error *task_close_output(struct task *task, struct error *error);

// How long to wait for an answer from the JVM, leaving time to do without one.
uint64_t task_answer_patience(const struct task *task);
MUST_CHECK struct error *task_write(struct task *task, const struct gzip_source *source,
				    struct output *to, const struct cancel *cancel);
