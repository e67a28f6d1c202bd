/*
 * counting_edit.c
 *		Change the tallies of a counting filter.
 *
 * A tally is a fingerprint and its count.  The body is the bit array that encodes the
 * tallies, in groups that each cover a range of fingerprints; see counting_body.h.
 *
 * Every change merges two ascending sequences of tallies, the filter's and an operand's,
 * into a new body.  It takes two passes, since the encoding depends on how many
 * fingerprints there will be.  A change that is small next to the filter finds that
 * number by look-ups instead, and copies the groups that it leaves alone.
 */
#include "core/schemes/counting_edit.h"

#include <inttypes.h>

#include "core/base/bits.h"

/* Tallies that are merged at a time; nearly always more than a group has. */
#define CHUNK 256

/* A change is small if the filter has this many fingerprints for each of the operand's. */
#define SMALL_CHANGE 64

/*
 * The most bytes that one tally can add to a body: a new group's buckets, the low bits, a
 * count, and two of the gaps that say which fingerprints have a count above 1.
 */
#define MAX_TALLY_SIZE 48

/* put_bits() touches this many bytes past the bits that it sets. */
#define OVERWRITE 16

/* A position in the merged sequence.  Copy the struct to return to that position later. */
typedef struct Merger
{
	BfEditOp op;
	BfBodyReader held;
	BfTally next_held;

	BfOperand operand;
	BfBodyReader operand_reader; /* if it is a filter */
	size_t taken;				 /* if it is an array */
	BfTally next_operand;

	bool overflowed;
} Merger;

/* The length of a run of tallies, and the bits needed to encode its counts above 1. */
typedef struct Measure
{
	uint64_t n;
	uint64_t repeated; /* the last with a count above 1, numbered from 1 */
	uint64_t repeat_bits;
} Measure;

/* A body that is being written, into bytes that are all 0 at first. */
typedef struct Writer
{
	BfLayer layer;
	uint8_t *body;
	uint64_t used;
	uint64_t room;
} Writer;

BF_INLINE BfTally
next_of_operand(Merger *merger)
{
	const BfOperand *operand = &merger->operand;
	uint64_t range = merger->held.layer.extra;
	size_t first = merger->taken;
	size_t end = first + 1;
	uint64_t fingerprint;

	if (operand->filter != NULL)
		return bf_body_next(&merger->operand_reader);
	if (first == operand->n)
		return BF_NO_TALLY;
	if (operand->tallies != NULL)
		return operand->tallies[merger->taken++];

	Assert(first == 0 || operand->digests[first - 1] < operand->digests[first]);
	fingerprint = bf_multiply_high(operand->digests[first], range);
	while (end < operand->n && bf_multiply_high(operand->digests[end], range) == fingerprint)
		end++;
	merger->taken = end;
	return (BfTally){fingerprint, end - first};
}

static BfBodyReader
read_groups(const BfFilter *filter, uint64_t first, uint64_t end)
{
	return bf_body_reader(&filter->newest, filter->data + filter->newest.offset, first, end);
}

static Merger
start_merging(const BfFilter *filter, BfEditOp op, BfOperand operand)
{
	Merger merger = {.op = op, .operand = operand};

	merger.held = read_groups(filter, 0, bf_body_groups(&filter->newest));
	merger.next_held = bf_body_next(&merger.held);
	if (operand.filter != NULL)
		merger.operand_reader =
			read_groups(operand.filter, 0, bf_body_groups(&operand.filter->newest));
	merger.next_operand = next_of_operand(&merger);
	return merger;
}

BF_INLINE uint64_t
combine(BfEditOp op, uint64_t held, uint64_t other)
{
	uint64_t least = held < other ? held : other;

	if (op == BF_EDIT_ADD)
		return held + other;
	return op == BF_EDIT_SUBTRACT ? held - least : least;
}

/* Return up to CHUNK of the merged tallies whose fingerprints are below the limit. */
static size_t
merge_chunk(Merger *merger, uint64_t limit, BfTally *restrict chunk)
{
	BfTally held = merger->next_held;
	BfTally other = merger->next_operand;
	size_t n = 0;

	bf_poll();
	while (n < CHUNK)
	{
		uint64_t fingerprint =
			held.fingerprint < other.fingerprint ? held.fingerprint : other.fingerprint;
		uint64_t count;

		if (fingerprint >= limit)
			break;
		count = combine(merger->op, held.fingerprint == fingerprint ? held.count : 0,
						other.fingerprint == fingerprint ? other.count : 0);
		if (held.fingerprint == fingerprint)
			held = bf_body_next(&merger->held);
		if (other.fingerprint == fingerprint)
			other = next_of_operand(merger);
		if (count > BF_MAX_COPIES)
			merger->overflowed = true;
		else if (count > 0)
			chunk[n++] = (BfTally){fingerprint, count};
	}
	merger->next_held = held;
	merger->next_operand = other;
	return n;
}

static bool
fail_damaged(BfError *error)
{
	return bf_fail_bytes(error, "counting", "Its fingerprints are damaged.");
}

static bool
check_merger(const Merger *merger, BfError *error)
{
	if (merger->held.damaged || merger->operand_reader.damaged)
		return fail_damaged(error);
	if (merger->overflowed)
		return bf_fail(error, BF_OVERFLOW, "count of a key in a Bloom filter is out of range", NULL,
					   "A counting filter holds at most %" PRIu64 " copies of a key.",
					   BF_MAX_COPIES);
	return true;
}

/* How many bits follow a number's leading 1.  Its gamma code is as many 0s, a 1, and those bits. */
static inline uint64_t
trailing_bits(uint64_t number)
{
	Assert(number > 0);
	return 63 - (uint64_t) __builtin_clzll(number);
}

/* Measure the merged tallies below the limit.  If fewer than CHUNK, they are left in chunk[]. */
static Measure
measure_up_to(Merger *merger, uint64_t limit, BfTally *chunk)
{
	Measure measure = {0};

	for (size_t n = CHUNK; n == CHUNK; measure.n += n)
	{
		n = merge_chunk(merger, limit, chunk);
		for (size_t i = 0; i < n; i++)
		{
			if (chunk[i].count == 1)
				continue;
			measure.repeat_bits += 2 * trailing_bits(measure.n + i + 1 - measure.repeated) + 1 +
								   2 * trailing_bits(chunk[i].count - 1) + 1;
			measure.repeated = measure.n + i + 1;
		}
	}
	return measure;
}

BF_INLINE void
put_bits(uint8_t *data, uint64_t at, uint64_t bits)
{
	uint8_t *word = data + at / 64 * 8;

	bf_store64(word, bf_load64(word) | bits << at % 64);
	bf_store64(word + 8, bf_load64(word + 8) | bits >> 1 >> (63 - at % 64));
}

static uint64_t
put_gamma(uint8_t *data, uint64_t at, uint64_t number)
{
	uint64_t nbits = trailing_bits(number);

	put_bits(data, at + nbits, (number & bf_low_mask(nbits)) << 1 | 1);
	return at + 2 * nbits + 1;
}

/* Take room for a group.  Returns NULL if there is none. */
static uint8_t *
reserve(Writer *writer, uint64_t size)
{
	Assert(writer->used <= writer->room);
	if (size > writer->room - writer->used)
		return NULL;
	writer->used += size;
	return writer->body + writer->used - size;
}

/* Write the merged tallies below the limit as a group.  Returns false if there is no room. */
static bool
write_group(Writer *writer, Merger *merger, uint64_t limit)
{
	uint64_t low_bits = writer->layer.options;
	Merger start = *merger;
	BfTally chunk[CHUNK];
	Measure measure = measure_up_to(merger, limit, chunk);
	uint64_t size = (BF_BUCKETS + measure.n * (1 + low_bits) + measure.repeat_bits + 7) / 8;
	uint64_t repeats_at = BF_BUCKETS + measure.n;
	uint64_t repeated = 0;
	uint8_t *group;

	if (measure.n == 0)
		return true;
	if ((group = reserve(writer, size)) == NULL)
		return false;

	for (uint64_t i = 0; i < measure.n; i++)
	{
		BfTally tally;

		if (measure.n >= CHUNK && i % CHUNK == 0)
			merge_chunk(&start, limit, chunk);
		tally = chunk[i % CHUNK];
		bf_bit_set(group, (tally.fingerprint >> low_bits) % BF_BUCKETS + i);
		put_bits(group, size * 8 - (i + 1) * low_bits, tally.fingerprint & bf_low_mask(low_bits));
		if (tally.count > 1)
		{
			repeats_at = put_gamma(group, repeats_at, i + 1 - repeated);
			repeats_at = put_gamma(group, repeats_at, tally.count - 1);
			repeated = i + 1;
		}
	}
	Assert(repeats_at == BF_BUCKETS + measure.n + measure.repeat_bits);
	return true;
}

/* Copy a group without decoding it.  Returns false if it is out of bounds or does not fit. */
static bool
copy_group(Writer *writer, const BfFilter *filter, uint64_t number)
{
	const uint8_t *body = filter->data + filter->newest.offset;
	size_t start;
	size_t size;
	uint8_t *group;

	if (!bf_body_find_group(&filter->newest, body + number * BF_OFFSET_SIZE, &start, &size) ||
		(group = reserve(writer, size)) == NULL)
		return false;
	bf_bits_copy(group, body + start, size);
	return true;
}

/*
 * Write the new body.  If "sparing", groups that the operand does not touch are
 * copied undecoded.
 */
static bool
write_body(Writer *writer, const BfFilter *filter, Merger *merger, bool sparing)
{
	uint64_t directory_size = bf_body_directory_size(&writer->layer);

	writer->used = directory_size;
	for (uint64_t number = 0; number < bf_body_groups(&writer->layer); number++)
	{
		uint64_t limit = (number + 1) << writer->layer.options << BF_BUCKET_BITS;
		bool untouched = sparing && merger->next_operand.fingerprint >= limit;

		bf_poll_at(number * CHUNK);
		if (sparing && !untouched)
		{
			merger->held = read_groups(filter, number, number + 1);
			merger->next_held = bf_body_next(&merger->held);
		}
		if (!(untouched ? copy_group(writer, filter, number) :
						  write_group(writer, merger, limit)) ||
			merger->held.damaged)
			return false;
		bf_store32(writer->body + (number + 1) * BF_OFFSET_SIZE,
				   (uint32_t) (writer->used - directory_size));
	}
	return true;
}

/* Size a small change by look-ups.  False if it is not small, or alters the number of low bits. */
static bool
plan_by_lookups(Writer *writer, const BfFilter *filter, Merger merger)
{
	const BfLayer *old = &filter->newest;
	uint64_t n =
		merger.operand.filter != NULL ? merger.operand.filter->newest.count : merger.operand.n;

	if (merger.op == BF_EDIT_LEAST || n >= old->count / SMALL_CHANGE)
		return false;
	writer->room = bf_layer_size(old);
	for (BfTally other = merger.next_operand; other.count > 0; other = next_of_operand(&merger))
	{
		uint64_t held = bf_body_count(old, other.fingerprint, bf_fetch_in_place, filter->data);

		bf_poll();
		writer->layer.count += combine(merger.op, held, other.count) > 0;
		writer->layer.count -= held > 0;
		writer->room += MAX_TALLY_SIZE;
	}
	return writer->layer.count <= old->extra &&
		   bf_body_low_bits(old->extra, writer->layer.count) == old->options;
}

/* Size the new body by a trial merge.  Ignoring the groups' boundaries overstates it a little. */
static bool
plan_by_merging(Writer *writer, const BfFilter *filter, Merger merger, BfError *error)
{
	BfLayer *layer = &writer->layer;
	BfTally chunk[CHUNK];
	Measure measure = measure_up_to(&merger, layer->extra, chunk);
	uint64_t least;

	layer->count = measure.n;
	layer->options = bf_body_low_bits(layer->extra, measure.n);
	least = bf_body_directory_size(layer) + measure.n * (1 + layer->options) / 8;
	writer->room =
		least + bf_body_groups(layer) * (BF_BUCKETS / 8 + 1) + measure.repeat_bits / 8 + 2;
	return check_merger(&merger, error) && bf_check_size(&filter->header, least, error);
}

/*
 * Combine a filter's tallies with an operand's.  The new body is written after the
 * old, and then takes its place, so no memory is left behind.  The filter may
 * move; after a failure it holds what it held.
 */
bool
bf_counting_edit(BfFilter *filter, BfEditOp op, BfOperand operand, BfResize resize, BfError *error)
{
	Writer writer = {.layer = filter->newest};
	Merger merger = start_merging(filter, op, operand);
	bool sparing = plan_by_lookups(&writer, filter, merger);
	uint64_t planned;
	bool written;

	Assert((operand.digests != NULL) + (operand.tallies != NULL) + (operand.filter != NULL) <= 1);
	Assert(operand.filter == NULL || operand.filter->newest.extra == filter->newest.extra);
	if (!sparing && !plan_by_merging(&writer, filter, merger, error))
		return false;
	planned = writer.room;
	writer.room = planned < BF_MAX_BYTES ? planned : BF_MAX_BYTES;
	filter->data = resize(filter->data, filter->size + writer.room + OVERWRITE);
	writer.body = filter->data + filter->size;
	bf_bits_clear(writer.body, writer.room + OVERWRITE);

	merger = start_merging(filter, op, operand);
	written = write_body(&writer, filter, &merger, sparing);
	writer.layer.bits = bf_words_for_bits(writer.used * 8) * 64;
	if (!check_merger(&merger, error) ||
		!bf_check_size(&filter->header, written ? bf_layer_size(&writer.layer) : planned, error))
		return false;
	if (!written || writer.layer.count > writer.layer.bits)
		return fail_damaged(error);

	filter->newest = writer.layer;
	filter->size = writer.layer.offset + bf_layer_size(&writer.layer);
	memmove(filter->data + writer.layer.offset, writer.body, bf_layer_size(&writer.layer));
	filter->data = resize(filter->data, filter->size);
	bf_filter_sync(filter);
	return true;
}
