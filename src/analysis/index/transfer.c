#include "analysis/index/transfer.h"

#include "gzip/deflate.h"

#define ALIGNMENT 8
#define OVERREAD 64		       // packed arrays are read by whole words, also at their ends
#define WRITE_STEP (8 * CHECKED_PIECE) // stays in the CPU's cache from its checksum to its write

static const uint8_t zeros[CHECKED_PIECE];

void transfer_fail(struct transfer *transfer, struct error *error)
{
	transfer->error = error_first(transfer->error, error);
}

bool transfer_expect(struct transfer *transfer, bool holds)
{
	if (!holds && !transfer->error)
		transfer->error = error_create(EXIT_FAILED, NULL, "it is damaged");
	return !transfer->error;
}

static struct error *write_pieces(struct transfer *transfer, const uint8_t *bytes, size_t size)
{
	for (size_t at = 0; at < size; at += CHECKED_PIECE)
		TRY(VECTOR_PUSH(&transfer->checksums, deflate_crc32(bytes + at, CHECKED_PIECE)));
	TRY(cancel_poll(transfer->cancel));
	return output_write(transfer->output, bytes, size, transfer->cancel);
}

static struct error *write_bytes(struct transfer *transfer, const uint8_t *bytes, size_t size)
{
	struct buffer *pending = &transfer->pending;
	for (size_t at = 0, step; at < size; at += step) {
		step = min_u64(size - at, WRITE_STEP - pending->size);
		if (step == WRITE_STEP) {
			TRY(write_pieces(transfer, bytes + at, step));
			continue;
		}
		buffer_append(pending, bytes + at, step);
		TRY(buffer_check(pending));
		if (pending->size < WRITE_STEP)
			continue;
		pending->size = 0;
		TRY(write_pieces(transfer, pending->bytes, WRITE_STEP));
	}
	return NULL;
}

static void put(struct transfer *transfer, const void *bytes, size_t size)
{
	if (transfer->output && !transfer->error)
		transfer->error = write_bytes(transfer, bytes, size);
	transfer->offset += size;
}

static void put_aligned(struct transfer *transfer, const void *bytes, size_t size)
{
	put(transfer, bytes, size);
	put(transfer, zeros, align_up(size, ALIGNMENT) - size);
}

// Passes over so many items, and gives them; or NULL.
static uint8_t *take(struct transfer *transfer, uint64_t count, size_t item_size)
{
	uint64_t start = transfer->offset,
		 left = subtract_or_zero(transfer->map->size, start + OVERREAD);
	if (!transfer_expect(transfer, count <= left / item_size))
		return NULL;
	transfer->offset += align_up(count * item_size, ALIGNMENT);
	return transfer->map->bytes + start;
}

// So that damage which opening comes upon is a mere error.
static const uint8_t *take_checked(struct transfer *transfer, uint64_t count, size_t item_size)
{
	uint64_t start = max_u64(transfer->offset, transfer->admitted);
	const uint8_t *bytes = take(transfer, count, item_size);
	if (!bytes || transfer->offset <= start)
		return bytes;
	transfer->admitted = align_up(transfer->offset, transfer->map->granule);
	return transfer_expect(transfer,
			       checked_map_admit(transfer->map, start, transfer->offset - start))
		       ? bytes
		       : NULL;
}

void transfer_bytes(struct transfer *transfer, void *bytes, size_t size)
{
	if (!transfer_reads(transfer)) {
		put_aligned(transfer, bytes, size);
		return;
	}
	const uint8_t *from = take_checked(transfer, size, 1);
	if (from)
		memcpy(bytes, from, size);
	else
		memset(bytes, 0, size);
}

// Writes all of it, or reads its count.
static uint64_t begin_array(struct transfer *transfer, void *const *items, uint64_t count,
			    size_t item_size)
{
	count = *items || transfer_reads(transfer) ? count : 0;
	TRANSFER(transfer, count);
	if (!transfer_reads(transfer))
		put_aligned(transfer, *items, count * item_size);
	return count;
}

size_t transfer_lend(struct transfer *transfer, void *items, size_t count, size_t item_size)
{
	void **pointer = items;
	count = begin_array(transfer, pointer, count, item_size);
	if (!transfer_reads(transfer))
		return count;
	void *lent = count ? take(transfer, count, item_size) : NULL;
	if (lent)
		transfer_fail(transfer, VECTOR_PUSH(transfer->loans, items));
	*pointer = transfer->error ? NULL : lent;
	return *pointer ? count : 0;
}

size_t transfer_copy(struct transfer *transfer, void *items, size_t count, size_t item_size)
{
	void **pointer = items;
	count = begin_array(transfer, pointer, count, item_size);
	if (!transfer_reads(transfer))
		return count;
	const uint8_t *from = count ? take_checked(transfer, count, item_size) : NULL;
	*pointer = from ? malloc(count * item_size) : NULL;
	if (*pointer)
		memcpy(*pointer, from, count * item_size);
	else if (from)
		transfer_fail(transfer, error_out_of_memory());
	return *pointer ? count : 0;
}

struct error *transfer_finish(struct transfer *transfer)
{
	if (!transfer_reads(transfer)) {
		put(transfer, zeros, OVERREAD);
		put(transfer, zeros, align_up(transfer->offset, CHECKED_PIECE) - transfer->offset);
	}
	if (transfer->pending.size && !transfer->error)
		transfer->error =
			write_pieces(transfer, transfer->pending.bytes, transfer->pending.size);
	buffer_deinit(&transfer->pending);
	return transfer->error;
}

void loans_return(loans *lent)
{
	VECTOR_FOR_EACH (pointer, lent)
		*(void **)*pointer = NULL;
	VECTOR_FREE(lent);
}
