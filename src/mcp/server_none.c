// For a build without Jansson.
#include "mcp/server.h"

struct error *server_open(const struct server_options *options, struct server **ret)
{
	(void)options;
	*ret = NULL;
	return error_create(EXIT_FAILED,
			    "take a release, or install libjansson-dev and build heapdump again",
			    "this build has no Jansson, which the MCP server needs");
}

void server_close(struct server *server)
{
	(void)server;
}

struct error *server_answer(struct server *server, const struct buffer *message, struct buffer *to)
{
	(void)message, (void)to;
	return server_open(NULL, &server);
}

void server_keep_index(struct server *server, struct kept_index *ret)
{
	(void)server;
	*ret = (struct kept_index){ 0 };
}
