#include "view/nearest.h"

#include <ctype.h>

#include "base/numbers.h"
#include "base/text.h"

#define LONGEST_COMPARED 64

// Levenshtein's, without regard to case.
static unsigned distance(const char *one, const char *other)
{
	size_t length = strnlen(other, LONGEST_COMPARED);
	unsigned row[LONGEST_COMPARED + 1];
	for (unsigned k = 0; k <= length; k++)
		row[k] = k;
	for (unsigned i = 0; i < LONGEST_COMPARED && one[i]; i++) {
		unsigned diagonal = row[0]++;
		for (size_t k = 1; k <= length; k++) {
			unsigned changed = diagonal + (tolower((unsigned char)one[i]) !=
						       tolower((unsigned char)other[k - 1]));
			diagonal = row[k];
			row[k] = (unsigned)min_u64(changed, min_u64(row[k], row[k - 1]) + 1);
		}
	}
	return row[length];
}

void nearest_offer(struct nearest *nearest, const char *name, const char *likeness)
{
	size_t length = strlen(nearest->wanted), most = min_u64(1 + length / 4, 4);
	if (strlen(likeness) > length + most || strlen(name) >= NEAREST_LENGTH)
		return;
	struct near_name offer = { .distance = distance(nearest->wanted, likeness) };
	if (offer.distance > most)
		return;
	TEXT_COPY(offer.name, name);
	size_t at = 0;
	for (; at < nearest->count && nearest->found[at].distance <= offer.distance; at++)
		if (strcmp(nearest->found[at].name, name) == 0)
			return;
	if (at == NEAREST_COUNT)
		return;
	nearest->count += nearest->count < NEAREST_COUNT;
	memmove(&nearest->found[at + 1], &nearest->found[at],
		(nearest->count - 1 - at) * sizeof(offer));
	nearest->found[at] = offer;
}

struct error *nearest_suggest(const struct nearest *nearest, struct error *error)
{
	struct buffer list = { 0 };
	for (size_t i = 0; i < nearest->count; i++)
		buffer_printf(&list, "%s%s",
			      !i		       ? ""
			      : i + 1 < nearest->count ? ", "
						       : " or ",
			      nearest->found[i].name);
	if (list.size)
		error = error_with_remedy(error, "did you mean %s?", buffer_text(&list));
	buffer_deinit(&list);
	return error;
}
