#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/numbers.h"

#define MAX_TEXT_SIZE (64 * MIB)

static int read_to_end(int file, struct buffer *ret)
{
	while (ret->size <= MAX_TEXT_SIZE) {
		char piece[8192];
		ssize_t count = read(file, piece, sizeof(piece));
		if (count == 0)
			return 0;
		if (count < 0 && errno != EINTR)
			return errno;
		if (count > 0)
			buffer_append(ret, piece, (size_t)count);
		if (ret->failed)
			return ENOMEM;
	}
	return EFBIG;
}

int text_read_file(int directory, const char *path, struct buffer *ret)
{
	ret->size = 0;
	int file = openat(directory, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
	if (file < 0)
		return errno;
	int errnum = read_to_end(file, ret);
	close(file);
	return errnum;
}

const char *text_next_line(const char *line)
{
	const char *end = strchrnul(line, '\n');
	return *end ? end + 1 : end;
}

const char *text_value(const char *text, const char *key)
{
	size_t length = strlen(key);
	for (const char *line = text; *line; line = text_next_line(line))
		if (text_starts_with(line, key) && isblank((unsigned char)line[length]))
			return line + length + strspn(line + length, " \t");
	return NULL;
}

bool text_number(const char *text, const char *key, uint64_t *ret)
{
	const char *value = text_value(text, key);
	if (!value || !isdigit((unsigned char)*value))
		return false;
	*ret = strtoull(value, NULL, 10);
	return true;
}

void text_copy(char *to, size_t size, const char *text)
{
	size_t length = strnlen(text, size - 1);
	memmove(to, text, length);
	to[length] = 0;
}

char *text_trim(char *text)
{
	static const char space[] = " \t\r\n\v\f";
	for (char *end = text + strlen(text); end > text && strchr(space, end[-1]);)
		*--end = 0;
	return text + strspn(text, space);
}
