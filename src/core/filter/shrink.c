/*
 * shrink.c
 *		Make a filter smaller, without its keys.
 *
 * To fold a layer by a factor is to OR each run of that many blocks into one.
 * The factor must divide the number of blocks.  Then the result has exactly the
 * bits that the same keys would have set at that size, so it can be added to
 * and merged like any other filter.
 */
#include "core/filter/shrink.h"

#include <inttypes.h>

#include "core/filter/filter.h"

static bool
require_folding(const BfHeader *header, BfError *error)
{
	if (header->scheme->folding == NULL)
		return bf_fail(error, BF_UNSUPPORTED, "cannot shrink a Bloom filter of this scheme",
					   "Build the filter with the scheme \"blocked\" or \"parquet\".",
					   "A %s filter is not made of blocks that can be folded together.",
					   header->scheme->name);
	if (header->growth > 0)
		return bf_fail(error, BF_UNSUPPORTED, "cannot shrink a growing Bloom filter",
					   "Build filters that will be shrunk with growth => 0.",
					   "The filter has a growth factor of %" PRIu32 ".", header->growth);
	return true;
}

/*
 * How many segments a folded filter has.  One is best, since it then merges with
 * ordinary filters.
 */
static uint64_t
kept_segments(const BfFilter *filter)
{
	const BfFolding *folding = filter->header.scheme->folding;

	if (folding->needs_segments != NULL && folding->needs_segments(&filter->newest))
		return filter->newest.segments;
	return 1;
}

/* The factor that leaves one block in each kept segment.  Every valid factor divides it. */
static uint64_t
greatest_factor(const BfFilter *filter)
{
	return filter->newest.bits / filter->header.scheme->folding->block_bits / kept_segments(filter);
}

/*
 * Scale the capacity down with the size, so that the stated rate still applies at
 * capacity.  A capacity of 0 means unknown, and stays 0.
 */
static uint64_t
folded_capacity(uint64_t capacity, uint64_t factor)
{
	return capacity > 0 && capacity < factor ? 1 : capacity / factor;
}

static BfLayer
folded_layer(const BfFilter *filter, uint64_t factor)
{
	BfLayer layer = filter->newest;

	layer.bits /= factor;
	layer.segments = kept_segments(filter);
	layer.capacity = folded_capacity(layer.capacity, factor);
	return layer;
}

/* Fold a bit array of size bytes.  This may be done in place. */
static void
fold_bits(const BfFolding *folding, uint8_t *to, const uint8_t *from, size_t size, uint64_t factor)
{
	size_t block_size = folding->block_bits / 8;

	Assert(folding->block_bits <= BF_MAX_FOLDED_BLOCK_BITS && size % (block_size * factor) == 0);
	for (size_t offset = 0; offset < size; to += block_size)
	{
		uint64_t block[BF_MAX_FOLDED_BLOCK_BITS / 64] = {0};

		for (uint64_t i = 0; i < factor; i++, offset += block_size)
		{
			bf_poll_at(offset);
			for (size_t word = 0; word < block_size / 8; word++)
				block[word] |= bf_load64(from + offset + 8 * word);
		}
		for (size_t word = 0; word < block_size / 8; word++)
			bf_store64(to + 8 * word, block[word]);
	}
}

static bool
fold(BfFilter *result, const BfFilter *filter, uint64_t factor, BfResize resize, BfError *error)
{
	BfShape shape = {filter->header, folded_layer(filter, factor)};

	Assert(greatest_factor(filter) % factor == 0);
	shape.header.capacity = folded_capacity(shape.header.capacity, factor);
	if (!bf_filter_create(result, &shape, resize, error))
		return false;
	fold_bits(shape.header.scheme->folding, result->data + result->newest.offset,
			  filter->data + filter->newest.offset, bf_layer_size(&filter->newest), factor);
	return true;
}

/*
 * Fold by a factor, and go on halving the result while it is within the rate.
 * Returns the greatest factor that stayed within it, or "best" if that is greater.
 */
static uint64_t
try_halving(const BfFilter *filter, uint64_t factor, double fpp, uint64_t best, uint8_t *scratch)
{
	const BfScheme *scheme = filter->header.scheme;
	const uint8_t *from = filter->data + filter->newest.offset;
	size_t size = bf_layer_size(&filter->newest);

	for (uint64_t step = factor; greatest_factor(filter) % factor == 0; step = 2, factor *= 2)
	{
		BfLayer layer = folded_layer(filter, factor);

		fold_bits(scheme->folding, scratch, from, size, step);
		from = scratch;
		size = bf_layer_size(&layer);
		if (factor < best)
			continue;
		if (scheme->probing.estimate(&layer, scratch).fpp > fpp)
			break;
		best = factor;
	}
	return best;
}

/*
 * Fold a filter as far as its estimated rate stays within fpp.  If there is
 * nothing to change, the result is a view of the filter's own bytes.
 *
 * Every factor is an odd one doubled some number of times, and folding further
 * never lowers the rate.  So one pass over the filter for each odd factor is
 * enough, and a size that came from a capacity has at most nine of those.
 */
bool
bf_filter_shrink(BfFilter *result, const BfFilter *filter, double fpp, BfResize resize,
				 BfError *error)
{
	uint8_t *scratch;
	uint64_t odd_part;
	uint64_t best;

	*result = *filter;
	if (!bf_check_fpp(fpp, error))
		return false;
	if (filter->header.scheme == NULL)
		return true;
	if (!require_folding(&filter->header, error))
		return false;

	scratch = resize(NULL, bf_layer_size(&filter->newest) / 2);
	best = try_halving(filter, 2, fpp, 1, scratch);
	odd_part = greatest_factor(filter) >> __builtin_ctzll(greatest_factor(filter));
	for (uint64_t odd = 3; odd <= odd_part; odd += 2)
		if (odd_part % odd == 0)
			best = try_halving(filter, odd, fpp, best, scratch);
	return best == 1 || fold(result, filter, best, resize, error);
}

/* The least valid factor that leaves at most this many bits, or the greatest if none does. */
static uint64_t
factor_for(const BfFilter *filter, uint64_t bits)
{
	uint64_t greatest = greatest_factor(filter);
	uint64_t factor = (filter->newest.bits + bits - 1) / bits;

	while (factor < greatest && greatest % factor != 0)
		factor++;
	return factor < greatest ? factor : greatest;
}

/*
 * Fold a filter to exactly this many bits.  If there is nothing to change, as for
 * the empty filter, the result is a view of the filter's own bytes.
 */
bool
bf_filter_shrink_to(BfFilter *result, const BfFilter *filter, int64_t bits, BfResize resize,
					BfError *error)
{
	uint64_t factor;

	*result = *filter;
	if (bits < 1)
		return bf_fail(error, BF_BAD_ARGUMENT, "cannot shrink a Bloom filter to this size", NULL,
					   "The number of bits is %" PRId64 ", but it must be positive.", bits);
	if (filter->header.scheme == NULL)
		return true;
	if (!require_folding(&filter->header, error))
		return false;

	factor = factor_for(filter, (uint64_t) bits);
	if (filter->newest.bits / factor != (uint64_t) bits)
		return bf_fail(error, BF_BAD_ARGUMENT, "cannot shrink a Bloom filter to this size",
					   "To merge two filters, shrink both to the gcd() of their bits.",
					   "The size must divide the filter's %" PRIu64
					   " bits and be a multiple of %" PRIu64 ". %" PRId64
					   " does not suit, but %" PRIu64 " would.",
					   filter->newest.bits, filter->newest.bits / greatest_factor(filter), bits,
					   filter->newest.bits / factor);
	if (factor == 1 && kept_segments(filter) == filter->newest.segments)
		return true;
	return fold(result, filter, factor, resize, error);
}
