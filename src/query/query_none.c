// For a build without SQLite.
#include "query/query.h"

struct error *query_check_build(void)
{
	return error_create(EXIT_FAILED,
			    "take a release, or install libsqlite3-dev and build heapdump again",
			    "this build has no SQLite, which queries need");
}

bool query_is_complete(const char *sql)
{
	(void)sql;
	return true;
}

struct error *query_run(struct inspection *inspection, const struct query_request *request)
{
	(void)inspection;
	(void)request;
	return query_check_build();
}
