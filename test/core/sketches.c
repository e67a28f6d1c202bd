/*
 * sketches.c
 *		Count-min and top-k sketches, against exact counts.
 */
#include "../readers/sketches.h"
#include "core/base/hash.h"
#include "tests.h"

#define NROWS 4000
#define MAX_SHARDS 6

typedef enum Input
{
	UNIFORM,
	SKEWED,
	SORTED, /* so that the commonest key comes last */
	DISTINCT,
	FEW,
	NINPUTS
} Input;

static const BfSketchType *const types[] = {&bf_cms_type, &bf_topk_type};

static struct
{
	uint64_t key;
	uint64_t weight;
} rows[NROWS];

static uint64_t exact[NROWS];

static void
make_rows(Input input, uint64_t weight_limit)
{
	memset(exact, 0, sizeof(exact));
	for (uint64_t i = 0; i < NROWS; i++)
	{
		uint64_t keys[] = {
			[UNIFORM] = random_below(500), [SKEWED] = random_below(UINT64_C(1) << random_below(12)),
			[SORTED] = NROWS / (i + 2),	   [DISTINCT] = i,
			[FEW] = random_below(7),
		};

		rows[i].key = keys[input];
		rows[i].weight = weight_limit > 1 ? random_below(weight_limit) : 1;
		exact[rows[i].key] += rows[i].weight;
	}
}

static bool
same_sketch(const BfSketch *a, const BfSketch *b)
{
	return same_bytes((Bytes){a->data, a->size}, (Bytes){b->data, b->size});
}

static BfSketch
cms_of_rows(const BfSketchHeader *shape, size_t first, size_t end)
{
	BfSketch sketch = bf_cms_allocate(shape, resize);

	for (size_t i = first; i < end; i++)
		add_to_cms(&sketch, rows[i].key, rows[i].weight);
	return sketch;
}

TEST(count_min_keeps_its_bounds_and_merges_exactly)
{
	for (unsigned round = 0; round < 2 * NINPUTS; round++)
	{
		size_t cut = 1 + random_below(NROWS - 1);
		unsigned over = 0;
		BfSketchHeader shape;
		BfSketch whole;
		BfSketch first;
		BfSketch second;

		make_rows(round / 2, round % 2 == 0 ? 1 : 1000000000);
		MUST(bf_cms_plan, &shape, 0.01, 0.95);
		whole = cms_of_rows(&shape, 0, NROWS);
		for (uint64_t key = 0; key < NROWS; key++)
		{
			CHECK(count_in_cms(&whole, key) >= exact[key]);
			over += count_in_cms(&whole, key) - exact[key] > bf_cms_max_error(&whole.header);
		}
		CHECK(bf_cms_max_error(&whole.header) <= whole.header.total / 100 && over <= NROWS / 20);

		first = cms_of_rows(&shape, 0, cut);
		second = cms_of_rows(&shape, cut, NROWS);
		MUST(bf_cms_merge_into, &second, &first);
		CHECK(same_sketch(&second, &whole));
	}
}

/* With one key held, another shares its counter in d rows of width 4 with probability 4^-d. */
TEST(rows_of_a_count_min_sketch_are_independent)
{
	for (int32_t depth = 1; depth <= 5; depth++)
	{
		int64_t expected = 51200 >> (2 * depth);
		int64_t excess = -expected;
		BfSketchHeader shape;
		BfSketch sketch;

		MUST(bf_cms_plan_exact, &shape, 4, depth);
		sketch = bf_cms_allocate(&shape, resize);
		add_to_cms(&sketch, 0, 1);
		for (uint64_t key = 1; key <= 51200; key++)
			excess += (int64_t) count_in_cms(&sketch, key);
		CHECK(excess * excess <= 16 * expected);
	}
}

static BfSketch
stored(const BfTopkBuilder *builder)
{
	BfSketch sketch;

	MUST(bf_topk_builder_to_sketch, builder, &sketch, resize);
	MUST(bf_topk_type.frame.validate, sketch.data, sketch.size);
	return sketch;
}

static BfSketch
topk_of_rows(const BfSketchHeader *shape, size_t first, size_t end)
{
	BfTopkBuilder builder;
	uint8_t scratch[16];

	bf_topk_builder_init(&builder, shape, resize);
	builder.header.kind = shape->kind;
	for (size_t i = first; i < end; i++)
		MUST(bf_topk_builder_add, &builder, topk_key(shape->kind, rows[i].key, scratch),
			 rows[i].weight);
	return stored(&builder);
}

static BfSketch
merged(const BfSketch *sketches, size_t n)
{
	BfTopkBuilder builder;

	bf_topk_builder_init(&builder, &sketches[0].header, resize);
	for (size_t i = 0; i < n; i++)
		MUST(bf_topk_builder_absorb, &builder, &sketches[i]);
	return stored(&builder);
}

static void
check_topk(const BfSketch *sketch)
{
	const BfSketchHeader *header = &sketch->header;
	uint64_t total = 0;
	uint32_t distinct = 0;
	uint32_t held = 0;

	for (uint64_t key = 0; key < NROWS; key++)
	{
		uint8_t scratch[16];
		BfTopkEntry entry;
		uint32_t rank;
		uint64_t count;

		MUST(bf_topk_find, sketch, topk_key(header->kind, key, scratch), &rank, &count);
		CHECK(count >= exact[key]);
		total += exact[key];
		distinct += exact[key] > 0;
		if (rank == BF_TOPK_NOT_HELD)
		{
			CHECK(exact[key] <= header->max_error);
			continue;
		}
		MUST(bf_topk_entry, sketch, rank, &entry);
		CHECK(entry.count - entry.error <= exact[key] && entry.error <= header->max_error);
		held++;
	}
	CHECK(header->total == total && header->max_error <= total / header->counters);
	CHECK(held == (distinct < header->counters ? distinct : header->counters));
	CHECK(distinct > header->counters || header->max_error == 0);
}

TEST(top_k_keeps_its_bounds_in_any_grouping)
{
	static const BfKind kinds[] = {BF_KIND_TEXT, BF_KIND_NUMBER, BF_KIND_UUID};
	static const int64_t counters[] = {1, 2, 7, 50, 500, NROWS};
	static const uint64_t weight_limits[] = {1, 3, INT64_MAX / NROWS};

	for (size_t round = 0; round < NINPUTS * BF_LENGTHOF(counters) * 3; round++)
	{
		size_t n = 1 + random_below(MAX_SHARDS);
		BfSketch shards[MAX_SHARDS];
		BfSketchHeader shape;
		BfSketch at_once;

		make_rows(round % NINPUTS, weight_limits[round / NINPUTS % 3]);
		MUST(bf_topk_plan, &shape, 1, counters[round / NINPUTS / 3]);
		shape.kind = kinds[random_below(3)];
		for (size_t i = 0; i < n; i++)
			shards[i] = topk_of_rows(&shape, i * NROWS / n, (i + 1) * NROWS / n);
		at_once = merged(shards, n);
		check_topk(&at_once);

		for (; n > 1; n--)
		{
			size_t i = random_below(n - 1);
			BfSketch reversed = merged((BfSketch[]){shards[n - 1], shards[i]}, 2);

			shards[i] = merged((BfSketch[]){shards[i], shards[n - 1]}, 2);
			CHECK(same_sketch(&shards[i], &reversed));
		}
		check_topk(&shards[0]);
		free_all();
	}
}

TEST(top_k_sketches_of_different_sizes_merge_within_the_bounds_of_the_smaller)
{
	for (unsigned round = 0; round < 20 * NINPUTS; round++)
	{
		size_t cut = 1 + random_below(NROWS - 1);
		BfSketchHeader shapes[2];
		BfSketch parts[2];
		BfSketch result;
		BfSketch reversed;

		make_rows(round % NINPUTS, round % 2 == 0 ? 1 : 1000);
		for (size_t i = 0; i < 2; i++)
		{
			uint64_t counters = 1 + random_below(UINT64_C(1) << random_below(12));

			MUST(bf_topk_plan, &shapes[i], (int32_t) (1 + random_below(counters)),
				 (int64_t) counters);
			shapes[i].kind = BF_KIND_NUMBER;
			parts[i] = topk_of_rows(&shapes[i], i == 0 ? 0 : cut, i == 0 ? cut : NROWS);
		}
		MUST(bf_topk_merge_sketches, &result, &parts[0], &parts[1], resize, resize);
		MUST(bf_topk_merge_sketches, &reversed, &parts[1], &parts[0], resize, resize);
		MUST(bf_topk_type.frame.validate, result.data, result.size);
		CHECK(result.header.k == shapes[shapes[1].k < shapes[0].k].k);
		CHECK(result.header.counters == shapes[shapes[1].counters < shapes[0].counters].counters);
		CHECK(same_sketch(&result, &reversed));
		check_topk(&result);
		free_all();
	}
}

static uint64_t polls;

static void
count_poll(void)
{
	polls++;
}

TEST(large_sketches_can_be_interrupted)
{
	BfSketchHeader shape;
	BfSketch sketch;
	BfTopkBuilder builder;
	uint8_t scratch[16];

	MUST(bf_topk_plan, &shape, 1, 20000);
	bf_topk_builder_init(&builder, &shape, resize);
	builder.header.kind = BF_KIND_NUMBER;
	for (uint64_t key = 0; key < 40000; key++)
		MUST(bf_topk_builder_add, &builder, topk_key(BF_KIND_NUMBER, key, scratch), 1);
	bf_interrupt_hook = count_poll;

	polls = 0;
	MUST(bf_topk_builder_to_sketch, &builder, &sketch, resize);
	CHECK(polls >= 50);

	polls = 0;
	MUST(bf_topk_builder_absorb, &builder, &sketch);
	CHECK(polls >= 12);

	polls = 0;
	MUST(bf_cms_plan_exact, &shape, 40000, 1);
	sketch = bf_cms_allocate(&shape, resize);
	MUST(bf_cms_type.frame.validate, sketch.data, sketch.size);
	CHECK(polls >= 9);
	bf_interrupt_hook = NULL;
}

TEST(every_cut_extension_or_flipped_bit_of_a_sketch_is_refused)
{
	for (size_t i = 0; i < BF_LENGTHOF(types) * NSAMPLES; i++)
	{
		const BfFrame *frame = &types[i % 2]->frame;
		BfSketch sketch = sample_sketch(types[i % 2], (unsigned) (i / 2));
		Bytes bytes = serialized_sketch(&sketch);
		BfError error;

		bytes.data = resize(bytes.data, bytes.size + 1);
		bytes.data[bytes.size] = 0;
		for (size_t size = 0; size <= bytes.size + 1; size++)
			CHECK(bf_check_serialized(frame, bytes.data, size, &error) == (size == bytes.size));
		for (size_t bit = 0; bit < 8 * bytes.size; bit++)
		{
			bytes.data[bit / 8] ^= (uint8_t) (1 << bit % 8);
			CHECK(!bf_check_serialized(frame, bytes.data, bytes.size, &error));
			bytes.data[bit / 8] ^= (uint8_t) (1 << bit % 8);
		}
		free_all();
	}
}

/* Stored sketches depend on these, on every machine. */
TEST(bytes_of_sketches_are_pinned)
{
	static const uint64_t digests[] = {UINT64_C(0x93ff744d85401e56), UINT64_C(0x2e3a0fd77f154e20)};
	BfSketchHeader shape;

	for (size_t i = 0; i < BF_LENGTHOF(types); i++)
	{
		uint64_t digest = 0;

		for (unsigned number = 0; number < NSAMPLES; number++)
		{
			BfSketch sketch = sample_sketch(types[i], number);
			Bytes bytes = serialized_sketch(&sketch);

			digest = XXH3_64bits_withSeed(bytes.data, bytes.size, digest);
		}
		CHECK(digest == digests[i]);
	}

	MUST(bf_cms_plan, &shape, BF_CMS_DEFAULT_ERROR, BF_CMS_DEFAULT_CONFIDENCE);
	CHECK(shape.width == 2719 && shape.depth == 5);
	MUST(bf_cms_plan, &shape, 1 - 0x1p-53, 1 - 0x1p-53);
	CHECK(shape.width == 3 && shape.depth == 37);
}
