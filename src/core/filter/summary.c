/*
 * summary.c
 *		Estimate a filter's count and rate, or measure the rate by experiment.
 */
#include "core/filter/summary.h"

#include <inttypes.h>
#include <math.h>

#include "core/base/hash.h"
#include "core/filter/filter.h"

#define MADE_UP_KEY_SIZE 16

/* A scheme that keeps copies is given this many made-up keys at a time: 128 MB of digests. */
#define MAX_DIGESTS ((uint64_t) 1 << 24)

/* Add one layer's figures to a summary whose header is set.  Add the newest layer last. */
void
bf_summary_add_layer(BfSummary *summary, const BfLayer *layer, BfEstimate estimate)
{
	const BfBitSetting *setting = summary->header.scheme->bits;

	summary->bits += layer->bits;
	summary->hashes = layer->hashes;
	summary->estimate.bits_set += estimate.bits_set;

	/* If the scheme always counts keys, as Redis does, report that count and not the estimate. */
	summary->estimate.count +=
		setting != NULL && setting->counts_keys ? (double) layer->count : estimate.count;

	/* 1 - (1 - p)(1 - q), in a form that keeps the digits of a low rate. */
	summary->estimate.fpp += (1 - summary->estimate.fpp) * estimate.fpp;
}

/* Round the estimated count, once all the layers have been added. */
void
bf_summary_finish(BfSummary *summary)
{
	summary->estimate.count = round(summary->estimate.count);
}

/* Estimate a filter's count and rate.  This reads all of its bits. */
BfSummary
bf_filter_summarize(const BfFilter *filter)
{
	BfSummary summary = {.header = filter->header, .bytes = filter->size + BF_CHECKSUM_SIZE};

	for (BfLayer layer = {0}; bf_next_layer(filter, &layer);)
		bf_summary_add_layer(
			&summary, &layer,
			filter->header.scheme->probing.estimate(&layer, filter->data + layer.offset));
	bf_summary_finish(&summary);
	return summary;
}

/*
 * Hash the next batch of distinct made-up keys, up to the one numbered end.
 * They are bytea, which every scheme takes.
 */
static size_t
hash_made_up_keys(const BfHeader *header, uint64_t first, uint64_t end, BfHash *hashes)
{
	size_t n = end - first < BF_BATCH ? end - first : BF_BATCH;
	uint8_t bytes[BF_BATCH][MADE_UP_KEY_SIZE];
	BfKey keys[BF_BATCH];

	Assert(first < end);
	bf_poll();
	for (size_t i = 0; i < n; i++)
	{
		bf_store64(bytes[i], bf_mix(first + i));
		bf_store64(bytes[i] + 8, bf_mix(~(first + i)));
		keys[i] = (BfKey){.bytes = bytes[i], .len = MADE_UP_KEY_SIZE};
	}
	header->scheme->keys.hash(header, BF_KEY_BYTEA, keys, n, hashes);
	return n;
}

static bool
fill_with_bits(BfFilter *filter, uint64_t keys, BfResize resize, BfError *error)
{
	BfHash hashes[BF_BATCH];

	for (uint64_t next = 0; next < keys; next += BF_BATCH)
	{
		size_t n = hash_made_up_keys(&filter->header, next, keys, hashes);

		if (filter->header.growth == 0)
			bf_filter_set_bits(filter, hashes, n);
		else if (!bf_filter_add(filter, hashes, n, resize, error))
			return false;
	}
	return true;
}

static bool
fill_with_copies(BfFilter *filter, uint64_t keys, BfResize resize, BfError *error)
{
	size_t room = keys < MAX_DIGESTS ? keys : MAX_DIGESTS;

	/* The allocator promises no alignment. */
	uint8_t *memory = resize(NULL, (room + 1) * sizeof(uint64_t));
	uint64_t *digests = (void *) (memory + -(uintptr_t) memory % sizeof(uint64_t));
	BfHash hashes[BF_BATCH];

	for (uint64_t next = 0, gathered = 0; next < keys; next += BF_BATCH)
	{
		size_t n = hash_made_up_keys(&filter->header, next, keys, hashes);

		bf_digest_each(hashes, n, digests + gathered);
		gathered += n;
		if (gathered < room && next + n < keys)
			continue;
		if (!filter->header.scheme->copies->add(filter, digests, gathered, resize, error))
			return false;
		gathered = 0;
	}
	return true;
}

/* Fill a new filter like the model, and find the share of absent keys that it passes. */
bool
bf_filter_simulate(const BfFilter *model, int64_t keys, int64_t probes, BfResize resize,
				   double *fpp, BfError *error)
{
	BfFilter filter;
	BfHash hashes[BF_BATCH];
	bool found[BF_BATCH];
	uint64_t next = (uint64_t) keys;
	uint64_t passed = 0;

	if (keys < 0 || probes < 1)
		return bf_fail(error, BF_BAD_ARGUMENT,
					   "simulation needs 0 or more keys and 1 or more probes", NULL,
					   "It was given %" PRId64 " keys and %" PRId64 " probes.", keys, probes);
	if (!bf_require_shape(model, "cannot simulate the empty Bloom filter", error) ||
		!bf_filter_create_like(&filter, model, resize, error))
		return false;
	filter.header.kind = filter.header.scheme->keys.kind_for(BF_KEY_BYTEA, BF_KIND_NONE);

	if (filter.header.scheme->copies != NULL ? !fill_with_copies(&filter, next, resize, error) :
											   !fill_with_bits(&filter, next, resize, error))
		return false;

	for (uint64_t end = next + (uint64_t) probes; next < end;)
	{
		size_t n = hash_made_up_keys(&filter.header, next, end, hashes);

		bf_filter_test(&filter, hashes, n, found);
		for (size_t i = 0; i < n; i++)
			passed += found[i];
		next += n;
	}
	*fpp = (double) passed / (double) probes;
	return true;
}
