#include "base/phrase.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/numbers.h"

struct phrase phrase_count(uint64_t count)
{
	char digits[24];
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);
	struct phrase phrase = { 0 };
	for (int from = 0, to = 0; from < length; from++) {
		if (from && (length - from) % 3 == 0)
			phrase.text[to++] = ',';
		phrase.text[to++] = digits[from];
	}
	return phrase;
}

struct phrase phrase_size(uint64_t bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB" };
	double value = (double)bytes;
	size_t unit = 0;
	for (; value >= 1024 && unit + 1 < COUNT_OF(units); unit++)
		value /= 1024;
	struct phrase phrase;
	snprintf(phrase.text, sizeof(phrase.text), "%.*f %s", unit ? 1 : 0, value, units[unit]);
	return phrase;
}

struct phrase phrase_duration(uint64_t nanoseconds)
{
	bool brief = nanoseconds < SECOND;
	struct phrase phrase;
	snprintf(phrase.text, sizeof(phrase.text), "%.1f %s",
		 (double)nanoseconds / (double)(brief ? MILLISECOND : SECOND), brief ? "ms" : "s");
	return phrase;
}

struct phrase phrase_share(uint64_t part, uint64_t whole)
{
	struct phrase phrase;
	snprintf(phrase.text, sizeof(phrase.text), "%.1f%%",
		 100.0 * (double)part / (double)max_u64(whole, 1));
	return phrase;
}

struct phrase phrase_address(uint64_t address)
{
	struct phrase phrase;
	snprintf(phrase.text, sizeof(phrase.text), "0x%" PRIx64, address);
	return phrase;
}

struct phrase phrase_change(int64_t change, struct phrase (*put)(uint64_t))
{
	struct phrase phrase;
	const char *sign = change < 0 ? "-" : "+";
	snprintf(phrase.text, sizeof(phrase.text), "%s%.30s", change ? sign : "",
		 put(change < 0 ? -(uint64_t)change : (uint64_t)change).text);
	return phrase;
}
