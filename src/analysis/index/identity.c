#include "analysis/index/identity.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "gzip/deflate.h"

#define SAMPLE_SIZE (16 * KIB)
#define FINE_TICK (20 * MILLISECOND) // two of the kernel's slowest
#define COARSE_TICK (2 * SECOND)     // FAT's

static bool take_sample(int file, uint64_t offset, uint32_t *ret)
{
	uint8_t bytes[SAMPLE_SIZE];
	ssize_t count = pread(file, bytes, sizeof(bytes), (off_t)offset);
	*ret = count > 0 ? deflate_crc32(bytes, (size_t)count) : 0;
	return count >= 0;
}

bool identity_of(int file, struct file_identity *ret)
{
	struct stat status;
	if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_nlink)
		return false;
	*ret = (struct file_identity){ status.st_dev, status.st_ino, (uint64_t)status.st_size,
				       (uint64_t)status.st_ctim.tv_sec * SECOND +
					       (uint64_t)status.st_ctim.tv_nsec };
	return take_sample(file, 0, &ret->start) &&
	       take_sample(file, subtract_or_zero(ret->size, SAMPLE_SIZE), &ret->end);
}

bool identity_is_same(const struct file_identity *one, const struct file_identity *other)
{
	return memcmp(one, other, sizeof(*one)) == 0;
}

bool identity_holds(int file, const struct file_identity *identity)
{
	struct file_identity now;
	return identity_of(file, &now) && identity_is_same(&now, identity);
}

void identity_let_age(const struct file_identity *identity)
{
	if (identity->size <= 2 * SAMPLE_SIZE)
		return; // the samples are all of it
	uint64_t tick = identity->changed % SECOND ? FINE_TICK : COARSE_TICK;
	clock_sleep(min_u64(
		tick, subtract_or_zero(identity->changed + tick, clock_read(CLOCK_REALTIME))));
}
