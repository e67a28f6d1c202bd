/*
 * filter.c
 *		Create, add to and probe a filter of any scheme.
 *
 * A key is present if any layer has it, and new keys go to the newest layer.
 */
#include "core/filter/filter.h"

#include <inttypes.h>
#include <math.h>

/* Refuse the empty filter, with a message that says what could not be done. */
bool
bf_require_shape(const BfFilter *filter, const char *message, BfError *error)
{
	if (filter->header.scheme != NULL)
		return true;
	return bf_fail(error, BF_NO_SHAPE, message,
				   "Give it a shape with bf_union(bf_create(...), filter).",
				   "The filter was aggregated from no keys, so it has no scheme or size.");
}

/* Make a filter of this shape with no keys.  Fails if it would be too large. */
bool
bf_filter_create(BfFilter *filter, const BfShape *shape, BfResize resize, BfError *error)
{
	Assert(shape->header.scheme != NULL && shape->header.nlayers == 1);
	if (!bf_filter_allocate(filter, &shape->header, bf_layer_size(&shape->layer), resize, error))
		return false;
	bf_filter_define_layer(filter, &shape->layer);
	return true;
}

/* Make a filter like the model before any key was added.  Only the model's metadata is read. */
bool
bf_filter_create_like(BfFilter *filter, const BfFilter *model, BfResize resize, BfError *error)
{
	BfShape shape = {.header = model->header};

	if (!bf_next_layer(model, &shape.layer))
	{
		bf_filter_make_empty(filter, resize);
		return true;
	}
	shape.header.kind = BF_KIND_NONE;
	shape.header.row_signature = 0;
	shape.header.nlayers = 1;
	shape.layer.count = 0;
	if (shape.header.scheme->copies != NULL)
		shape.header.scheme->copies->clear(&shape.layer);
	return bf_filter_create(filter, &shape, resize, error);
}

/*
 * Set the bits of up to BF_BATCH keys in the newest layer, however full it is, without
 * counting the keys.  The scheme must be one that sets bits.
 */
void
bf_filter_set_bits(BfFilter *filter, const BfHash *hashes, size_t n)
{
	Assert(filter->header.scheme->bits != NULL && n <= BF_BATCH);
	filter->header.scheme->bits->set(&filter->newest, filter->data + filter->newest.offset, hashes,
									 n);
}

/* After bits were set without counting, estimate the count of a scheme that keeps one. */
void
bf_filter_recount(BfFilter *filter)
{
	BfLayer *layer = &filter->newest;

	if (filter->header.scheme->bits != NULL && bf_counts_keys(&filter->header))
	{
		BfEstimate estimate =
			filter->header.scheme->probing.estimate(layer, filter->data + layer->offset);

		layer->count = (uint64_t) fmin(round(estimate.count), (double) layer->capacity);
	}
	bf_filter_sync(filter);
}

static bool
make_room(BfFilter *filter, BfResize resize, BfError *error)
{
	BfLayer next;

	if (filter->header.growth == 0)
		return bf_fail(error, BF_OVER_LIMIT, "Bloom filter is full",
					   "Create it with a larger capacity, or with growth => 2.",
					   "A fixed %s filter takes no new key beyond its capacity of %" PRIu64 ".",
					   filter->header.scheme->name, filter->newest.capacity);
	bf_filter_sync(filter);
	return bf_shape_next_layer(filter, &next, error) &&
		   bf_filter_append_layer(filter, &next, resize, error);
}

/*
 * Add up to BF_BATCH keys in order.  In a filter that sets bits and counts its keys, a
 * key that seems to be present already is skipped, and so uses up no capacity.
 *
 * The filter may move.  After a failure it holds only some of the keys.
 */
bool
bf_filter_add(BfFilter *filter, const BfHash *hashes, size_t n, BfResize resize, BfError *error)
{
	Assert(filter->header.scheme != NULL && n <= BF_BATCH);
	if (filter->header.scheme->copies != NULL)
	{
		uint64_t digests[BF_BATCH];

		bf_digest_each(hashes, n, digests);
		return filter->header.scheme->copies->add(filter, digests, n, resize, error);
	}
	if (!bf_counts_keys(&filter->header))
		bf_filter_set_bits(filter, hashes, n);
	else
	{
		for (size_t i = 0; i < n; i++)
		{
			bool present;

			bf_filter_test(filter, &hashes[i], 1, &present);
			if (present)
				continue;
			if (filter->newest.count >= filter->newest.capacity &&
				!make_room(filter, resize, error))
				return false;
			bf_filter_set_bits(filter, &hashes[i], 1);
			filter->newest.count++;
		}
	}
	bf_filter_sync(filter);
	return true;
}

static void
test_layer(const BfFilter *filter, const BfLayer *layer, const BfHash *hashes, size_t n,
		   bool *found)
{
	filter->header.scheme->probing.test(layer, filter->data + layer->offset, hashes, n, found);
}

/* Probe for up to BF_BATCH keys. */
void
bf_filter_test(const BfFilter *filter, const BfHash *hashes, size_t n, bool *found)
{
	bool in_layer[BF_BATCH];
	BfLayer layer = {0};

	Assert(filter->header.scheme != NULL && n <= BF_BATCH);
	if (n == 1 && filter->header.nlayers > 1 && filter->header.scheme->single_key != NULL)
	{
		*found = filter->header.scheme->single_key->test_layers(filter, hashes);
		return;
	}

	test_layer(filter, &filter->newest, hashes, n, found);
	while (layer.number + 1 < filter->header.nlayers && bf_next_layer(filter, &layer))
	{
		/* An import can have thousands of layers, each with thousands of hashes. */
		bf_poll();
		test_layer(filter, &layer, hashes, n, in_layer);
		for (size_t i = 0; i < n; i++)
			found[i] |= in_layer[i];
	}
}

/* Hash one key and probe for it, for a scheme that has no faster way to do both. */
bool
bf_filter_test_key_in_steps(const BfFilter *filter, BfKeyType type, BfKey key)
{
	BfHash hash;
	bool found;

	filter->header.scheme->keys.hash(&filter->header, type, &key, 1, &hash);
	bf_filter_test(filter, &hash, 1, &found);
	return found;
}

/* Probe a filter of which only the metadata is in memory. */
bool
bf_filter_test_by_fetch(const BfFilter *filter, const BfHash *hash, BfFetch fetch, void *value)
{
	for (BfLayer layer = {0}; bf_next_layer(filter, &layer);)
	{
		bf_poll();
		if (filter->header.scheme->probing.test_by_fetch(&layer, hash, fetch, value))
			return true;
	}
	return false;
}

/* Refuse a scheme that sets bits, with a message that says what could not be done. */
bool
bf_require_copies(const BfScheme *scheme, const char *message, BfError *error)
{
	if (scheme->copies != NULL)
		return true;
	return bf_fail(error, BF_UNSUPPORTED, message, "Build the filter with the scheme \"counting\".",
				   "A %s filter does not record which keys set a bit, or how often.", scheme->name);
}

/* Count a key's copies, in a scheme that keeps them.  Only the metadata need be in memory. */
uint64_t
bf_filter_count(const BfFilter *filter, const BfHash *hash, BfFetch fetch, void *value)
{
	uint64_t count = 0;

	Assert(filter->header.scheme->copies != NULL);
	for (BfLayer layer = {0}; bf_next_layer(filter, &layer);)
		count += filter->header.scheme->copies->count(&layer, hash, fetch, value);
	return count;
}
