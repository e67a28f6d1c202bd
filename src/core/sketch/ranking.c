/*
 * ranking.c
 *		Put a builder's keys in order, and store them as a top-k sketch.
 *
 * The result depends on the keys and their counts, and not on where they lie
 * in the builder.  So merging two sketches gives the same bytes either way round.
 */
#include "core/sketch/ranking.h"

/* A key to be sorted.  Items sort by value, and then by key if the sort is given the builder. */
typedef struct Item
{
	uint64_t value;
	uint32_t counter;  /* a position in the builder */
	uint32_t position; /* in order of key */
} Item;

BF_INLINE bool
precedes(const Item *a, const Item *b, const BfTopkBuilder *keys)
{
	if (keys == NULL || a->value != b->value)
		return a->value < b->value;
	return bf_topk_compare(bf_topk_builder_key(keys, &keys->held[a->counter]),
						   bf_topk_builder_key(keys, &keys->held[b->counter])) < 0;
}

/* Merge the two sorted runs that meet at "middle".  "spare" must have room for the first run. */
BF_INLINE void
merge_runs(Item *items, size_t middle, size_t n, Item *spare, const BfTopkBuilder *keys)
{
	size_t left = 0;
	size_t right = middle;
	size_t out = 0;

	memcpy(spare, items, middle * sizeof(Item));
	while (left < middle && right < n)
	{
		bool take_right = precedes(&items[right], &spare[left], keys);

		bf_sketch_poll(out);
		items[out++] = *(take_right ? &items[right] : &spare[left]);
		right += take_right;
		left += !take_right;
	}
	memcpy(items + out, spare + left, (middle - left) * sizeof(Item));
}

/*
 * A merge sort.  Unlike qsort(), it is stable and can be cancelled, and it
 * takes linear time for the keys of a stored sketch with a few more added.
 */
static void
sort(Item *items, size_t n, Item *spare, const BfTopkBuilder *keys)
{
	size_t middle = n / 2;

	if (n < 2)
		return;
	if (n >= 1024)
		bf_poll();
	sort(items, middle, spare, keys);
	sort(items + middle, n - middle, spare, keys);
	if (precedes(&items[middle], &items[middle - 1], keys))
		merge_runs(items, middle, n, spare, keys);
}

/* List the keys that reach the cutoff, each with its first bytes as a number, and count them. */
static uint32_t
list_candidates(const BfTopkBuilder *builder, uint64_t cutoff, Item *items)
{
	uint32_t n = 0;

	for (uint32_t i = 0; i < builder->header.nheld; i++)
	{
		BfKey key = bf_topk_builder_key(builder, &builder->held[i]);

		bf_sketch_poll(i);
		if (builder->held[i].count >= cutoff)
			items[n++] =
				(Item){__builtin_bswap64(bf_load_partial(key.bytes, key.len < 8 ? key.len : 8)), i};
	}
	return n;
}

/*
 * Of n candidates in order of key, keep those above the cutoff, and as many of
 * the others as there are counters left for.  Their values are set so that the
 * greatest count sorts first.  Returns how many are kept.
 */
static uint32_t
choose(const BfTopkBuilder *builder, uint64_t cutoff, Item *items, uint32_t n, size_t *key_bytes)
{
	uint32_t ties = builder->header.counters - bf_topk_builder_count_above(builder, cutoff);
	uint32_t kept = 0;

	*key_bytes = 0;
	for (uint32_t i = 0; i < n; i++)
	{
		const BfCounter *counter = &builder->held[items[i].counter];

		bf_sketch_poll(i);
		if (counter->count == cutoff && ties == 0)
			continue;
		ties -= counter->count == cutoff;
		items[kept] = (Item){~counter->count, items[i].counter, kept};
		kept++;
		*key_bytes += counter->key_len;
	}
	return kept;
}

/*
 * Make a sketch of the builder's keys, leaving the builder unchanged.  Work space
 * comes from its allocator, and the sketch from "resize".
 */
bool
bf_topk_builder_to_sketch(const BfTopkBuilder *builder, BfSketch *sketch, BfResize resize,
						  BfError *error)
{
	BfSketchHeader header = builder->header;
	Item *items = (Item *) builder->resize(NULL, (header.nheld + header.nheld / 2) * sizeof(Item));
	Item *spare = items + header.nheld;
	uint32_t ncandidates;
	size_t key_bytes;

	header.max_error = bf_topk_builder_cutoff(builder);
	ncandidates = list_candidates(builder, header.max_error, items);
	sort(items, ncandidates, spare, builder);
	header.nheld = choose(builder, header.max_error, items, ncandidates, &key_bytes);
	sort(items, header.nheld, spare, NULL);

	if (!bf_topk_allocate(sketch, &header, key_bytes, resize, error))
		return false;
	for (uint32_t rank = 0; rank < header.nheld; rank++)
	{
		const BfCounter *counter = &builder->held[items[rank].counter];

		bf_sketch_poll(rank);
		bf_topk_put_entry(
			sketch, rank,
			&(BfTopkEntry){bf_topk_builder_key(builder, counter), counter->count, counter->error});
		Assert(items[rank].position < header.nheld);
		bf_topk_put_index(sketch, items[rank].position, rank);
	}

	/* Among other things, this checks the counts against the invariant in topk_builder.c. */
	Assert(bf_topk_type.frame.validate(sketch->data, sketch->size, error));
	return true;
}

/*
 * Merge two sketches, neither of which is the empty sketch.  The result has the smaller k, and
 * the smaller number of counters.  No key is dropped until the keys of both have been counted, or
 * the result would depend on which came first.
 */
bool
bf_topk_merge_sketches(BfSketch *result, const BfSketch *a, const BfSketch *b, BfResize work_space,
					   BfResize resize, BfError *error)
{
	BfSketchHeader shape = bf_sketch_merged_shape(&a->header, &b->header);
	BfTopkBuilder builder;

	bf_topk_builder_init(
		&builder, a->header.counters > b->header.counters ? &a->header : &b->header, work_space);
	if (!bf_topk_builder_absorb(&builder, a, error) || !bf_topk_builder_absorb(&builder, b, error))
		return false;
	builder.header.k = shape.k;
	builder.header.counters = shape.counters;
	return bf_topk_builder_to_sketch(&builder, result, resize, error);
}
