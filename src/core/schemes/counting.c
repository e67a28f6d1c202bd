/*
 * counting.c
 *		Our scheme from which keys can be removed: a multiset of fingerprints.
 *
 * A key's fingerprint is a number below capacity / fpp, so at capacity at most
 * that share of the numbers is taken.  Keys with one fingerprint share a count.
 * That is why a count is never too low, and why removing a key that was never
 * added can take away another.
 *
 * The capacity fixes nothing else.  The bytes are a function of the tallies
 * alone, and grow and shrink with them.
 */
#include "core/schemes/counting.h"

#include <inttypes.h>
#include <math.h>

#include "core/base/bits.h"
#include "core/base/sort.h"
#include "core/filter/filter.h"
#include "core/schemes/counting_edit.h"

/* The number of possible fingerprints, or 0 if the rate is 0 or that exceeds BF_MAX_RANGE. */
uint64_t
bf_counting_range(const BfHeader *header)
{
	double range = header->fpp > 0 ? ceil((double) header->capacity / header->fpp) : 0;

	return range <= (double) BF_MAX_RANGE ? (uint64_t) range : 0;
}

/* Describe a layer with no keys.  It has one empty group, so its body is just two offsets of 0. */
static void
counting_clear(BfLayer *layer)
{
	layer->bits = (uint64_t) 2 * BF_OFFSET_SIZE * 8;
	layer->options = bf_body_low_bits(layer->extra, 0);
}

static bool
counting_size(BfHeader *header, BfLayer *layer, BfError *error)
{
	layer->hashes = 1;
	layer->extra = bf_counting_range(header);
	if (layer->extra == 0)
		return bf_fail(error, BF_OVER_LIMIT, "false positive rate is too low", NULL,
					   "The rate is %g, and the lowest that a counting filter offers at a "
					   "capacity of %" PRIu64 " is %g.",
					   header->fpp, header->capacity,
					   (double) header->capacity / (double) BF_MAX_RANGE);
	counting_clear(layer);
	return true;
}

static const char *
counting_fault(const BfHeader *header, const BfLayer *layer)
{
	if (header->options != 0 || header->extra != 0 || layer->segments != 1 || layer->hashes != 1)
		return "options that its scheme does not have";
	if (layer->capacity != header->capacity || layer->fpp != header->fpp || layer->extra == 0 ||
		layer->extra != bf_counting_range(header))
		return "a range that does not follow from its capacity and rate";
	if (layer->count > layer->extra || layer->count > layer->bits ||
		layer->options != bf_body_low_bits(layer->extra, layer->count) || layer->bits % 64 != 0 ||
		bf_body_directory_size(layer) > bf_layer_size(layer))
		return "a size that does not suit its number of fingerprints";
	return NULL;
}

static const char *
counting_contents_fault(const BfFilter *filter)
{
	if (!bf_body_is_sound(&filter->newest, filter->data + filter->newest.offset))
		return "fingerprints that are out of order or wrongly coded";
	return NULL;
}

static uint64_t
counting_count(const BfLayer *layer, const BfHash *hash, BfFetch fetch, void *value)
{
	return bf_body_count(layer, bf_counting_fingerprint(hash, layer->extra), fetch, value);
}

static bool
counting_test_by_fetch(const BfLayer *layer, const BfHash *hash, BfFetch fetch, void *value)
{
	return counting_count(layer, hash, fetch, value) > 0;
}

/* The rate is exact.  The count is of distinct keys, allowing for those that collided. */
static BfEstimate
counting_estimate(const BfLayer *layer, const uint8_t *bits)
{
	double taken = (double) layer->count / (double) layer->extra;

	return (BfEstimate){.bits_set = bf_bits_count(bits, bf_layer_size(layer)),
						.count = (double) layer->extra * -log1p(-taken),
						.fpp = taken};
}

/*
 * Estimate the bytes, allowing each group a byte of padding and each collision two
 * bytes of counts.
 */
static uint64_t
counting_size_for(const BfLayer *layer, uint64_t keys)
{
	double range = (double) layer->extra;
	BfLayer full = *layer;
	uint64_t bits;

	full.count = (uint64_t) fmin(ceil(range * -expm1(-(double) keys / range)), (double) keys);
	full.options = bf_body_low_bits(full.extra, full.count);
	bits = bf_body_directory_size(&full) * 8 + bf_body_groups(&full) * (BF_BUCKETS + 8) +
		   full.count * (1 + full.options) + (keys - full.count) * 16;
	return bf_words_for_bits(bits) * 8;
}

/* Sort digests into an operand.  That sorts their fingerprints too, which rise with them. */
static BfOperand
sorted(uint64_t *digests, size_t n)
{
	bf_sort_hashes(digests, n);
	return (BfOperand){.digests = digests, .n = n};
}

static bool
counting_add(BfFilter *filter, uint64_t *digests, size_t n, BfResize resize, BfError *error)
{
	return bf_counting_edit(filter, BF_EDIT_ADD, sorted(digests, n), resize, error);
}

static bool
counting_remove(BfFilter *filter, uint64_t *digests, size_t n, BfResize resize, BfError *error)
{
	return bf_counting_edit(filter, BF_EDIT_SUBTRACT, sorted(digests, n), resize, error);
}

static bool
counting_merge(BfFilter *into, const BfFilter *from, BfMergeOp op, BfResize resize, BfError *error)
{
	return bf_counting_edit(into, op == BF_UNION ? BF_EDIT_ADD : BF_EDIT_LEAST,
							(BfOperand){.filter = from}, resize, error);
}

/*
 * Make a filter of tallies that ascend, with no fingerprint twice and no count of
 * 0.  It takes the header's capacity, rate, kind of key and secret.
 */
bool
bf_counting_create(BfFilter *filter, const BfHeader *header, const BfTally *tallies, size_t n,
				   BfResize resize, BfError *error)
{
	BfShape shape;

	if (!bf_shape_for_capacity(&shape, &bf_scheme_counting, (double) header->capacity, header->fpp,
							   0, error))
		return false;
	shape.header.kind = header->kind;
	shape.header.row_signature = header->row_signature;
	shape.header.secret = header->secret;
	return bf_filter_create(filter, &shape, resize, error) &&
		   bf_counting_edit(filter, BF_EDIT_ADD, (BfOperand){.tallies = tallies, .n = n}, resize,
							error);
}

const BfScheme bf_scheme_counting = {
	.name = "counting",
	.id = 6,
	.keys = {.kind_for = bf_own_kind_for, .hash = bf_own_hash},
	.shapes = {.size = counting_size, .fault = counting_fault},
	.probing = {.test = bf_body_test,
				.test_by_fetch = counting_test_by_fetch,
				.estimate = counting_estimate},
	.copies = &(const BfCopyKeeping){.add = counting_add,
									 .remove = counting_remove,
									 .count = counting_count,
									 .clear = counting_clear,
									 .fault = counting_contents_fault},
	.tallies = &(const BfTallying){.merge = counting_merge, .size_for = counting_size_for},
};
