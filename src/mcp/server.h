// Serves dumps to a coding agent by the Model Context Protocol. docs/mcp.md describes the tools.
#pragma once

#include "base/containers/buffer.h"
#include "mcp/options.h"

#define MAX_MESSAGE_SIZE (1 << 20)

struct server;

// `options` outlive it. It fails in a build without Jansson.
MUST_CHECK struct error *server_open(const struct server_options *options, struct server **ret);
void server_close(struct server *server);

// Appends the line that answers one message, if it needs one.
MUST_CHECK struct error *server_answer(struct server *server, const struct buffer *message,
				       struct buffer *to);

// Between messages: saves the index of the heap that is open.
void server_keep_index(struct server *server, struct kept_index *ret);
