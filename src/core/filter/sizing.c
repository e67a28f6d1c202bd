/*
 * sizing.c
 *		Check sizing arguments, for every entry point, and ask the scheme.
 */
#include "core/filter/sizing.h"

#include <inttypes.h>
#include <math.h>

static bool
check_capacity(double capacity, BfError *error)
{
	if (isnan(capacity))
		return bf_fail(error, BF_BAD_ARGUMENT, "Bloom filter capacity must be a number", NULL,
					   "The capacity is NaN.");
	if (capacity < 0)
		return bf_fail(
			error, BF_BAD_ARGUMENT, "Bloom filter capacity must not be negative",
			"If it comes from reltuples, which is -1 at first, run ANALYZE on the table.",
			"The capacity is %g.", capacity);
	if (capacity > 0 && capacity < 1)
		return bf_fail(error, BF_BAD_ARGUMENT, "Bloom filter capacity must not be between 0 and 1",
					   "Check the order of the arguments: the capacity comes before the rate. To "
					   "give an aggregate only a rate, write bf_agg(key, NULL, fpp).",
					   "The capacity is %g.", capacity);
	if (capacity > (double) BF_MAX_CAPACITY)
		return bf_fail(error, BF_OVER_LIMIT, "Bloom filter capacity is too large", NULL,
					   "The capacity is %g, and the limit is %g.", capacity,
					   (double) BF_MAX_CAPACITY);
	return true;
}

/* Fail unless a false positive rate is strictly between 0 and 1. */
bool
bf_check_fpp(double fpp, BfError *error)
{
	if (fpp > 0 && fpp < 1)
		return true;
	return bf_fail(error, BF_BAD_ARGUMENT, "false positive rate must be between 0 and 1",
				   "The rate is a fraction: write 0.01 for 1%.", "The rate is %g.", fpp);
}

static bool
check_growth(const BfScheme *scheme, int64_t growth, BfError *error)
{
	if (bf_scheme_allows_growth(scheme, growth))
		return true;
	if (scheme->growth == NULL)
		return bf_fail(error, BF_BAD_ARGUMENT, "Bloom filter growth is out of range", NULL,
					   "Growth is %" PRId64 ", but a %s filter cannot grow.", growth, scheme->name);
	return bf_fail(error, BF_BAD_ARGUMENT, "Bloom filter growth is out of range", NULL,
				   "Growth is %" PRId64 ", but for a %s filter it is 0, or from %u to %u.", growth,
				   scheme->name, scheme->growth->min_factor, scheme->growth->max_factor);
}

/* Check the arguments that all schemes take, and fill in a shape as far as they go. */
bool
bf_shape_start(BfShape *shape, const BfScheme *scheme, double capacity, double fpp, int64_t growth,
			   BfError *error)
{
	uint64_t keys;

	if (!check_capacity(capacity, error) || !bf_check_fpp(fpp, error) ||
		!check_growth(scheme, growth, error))
		return false;

	keys = (uint64_t) fmax(1, ceil(capacity));
	shape->header = (BfHeader){
		.scheme = scheme, .capacity = keys, .fpp = fpp, .growth = (uint32_t) growth, .nlayers = 1};
	shape->layer = (BfLayer){.segments = 1, .capacity = keys, .fpp = fpp};
	return true;
}

/* Check the arguments, and have the scheme size a filter for them. */
bool
bf_shape_for_capacity(BfShape *shape, const BfScheme *scheme, double capacity, double fpp,
					  int64_t growth, BfError *error)
{
	return bf_shape_start(shape, scheme, capacity, fpp, growth, error) &&
		   scheme->shapes.size(&shape->header, &shape->layer, error);
}

/* Shape a fixed filter with these numbers of bits and hashes, if the scheme allows them. */
bool
bf_shape_exact(BfShape *shape, const BfScheme *scheme, int64_t bits, int64_t hashes, BfError *error)
{
	const char *fault = "a number of bits or hashes below 1";

	if (scheme->bits == NULL)
		return bf_fail(error, BF_UNSUPPORTED, "scheme cannot be sized by bits and hashes",
					   "Use bf_create(), or a scheme that sets bits, such as \"blocked\".",
					   "A %s filter stores fingerprints, and is sized by its capacity.",
					   scheme->name);

	shape->header = (BfHeader){.scheme = scheme, .nlayers = 1};
	shape->layer = (BfLayer){.bits = (uint64_t) bits, .segments = 1};
	if (bits >= 1 && hashes >= 1)
	{
		if (!bf_check_size(&shape->header, bf_layer_size(&shape->layer), error))
			return false;
		shape->layer.hashes = hashes < UINT32_MAX ? (uint32_t) hashes : UINT32_MAX;
		if (scheme->shapes.complete != NULL)
			scheme->shapes.complete(&shape->header, &shape->layer);
		if ((fault = bf_shape_fault(&shape->header, &shape->layer)) == NULL)
			return true;
	}
	return bf_fail(error, BF_BAD_ARGUMENT, "scheme cannot hold a Bloom filter of this shape", NULL,
				   "With %" PRId64 " bits and %" PRId64 " hashes, a %s filter would have %s.", bits,
				   hashes, scheme->name, fault);
}

/* The layer of a shape, with the bits that it takes when it holds its capacity. */
BfLayer
bf_shape_full_layer(const BfShape *shape)
{
	const BfTallying *tallies = shape->header.scheme->tallies;
	BfLayer layer = shape->layer;

	if (tallies != NULL)
		layer.bits = tallies->size_for(&layer, layer.capacity) * 8;
	return layer;
}

/* Shape the layer that follows a growing filter's newest. */
bool
bf_shape_next_layer(const BfFilter *filter, BfLayer *next, BfError *error)
{
	const BfHeader *header = &filter->header;

	*next = (BfLayer){.segments = 1, .number = header->nlayers + 1};
	next->capacity = filter->newest.capacity * header->growth;
	if (next->capacity <= BF_MAX_CAPACITY)
	{
		if (!header->scheme->growth->grow(header, &filter->newest, next, error))
			return false;
		if (next->number <= BF_MAX_LAYERS && bf_shape_fault(header, next) == NULL)
			return true;
	}
	return bf_fail(error, BF_OVER_LIMIT, "Bloom filter cannot grow further",
				   "Rebuild it with another capacity or growth factor.",
				   "A %s filter cannot have layer %u with a capacity of %" PRIu64 ".",
				   header->scheme->name, next->number, next->capacity);
}
