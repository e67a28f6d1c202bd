/*
 * shrink.c
 *		Folding a filter gives the bits of building it at that size.
 */
#include <math.h>

#include "core/filter/shrink.h"
#include "core/filter/summary.h"
#include "tests.h"

static BfFilter
built(const BfScheme *scheme, uint64_t bits, uint32_t hashes, uint64_t segments, uint64_t keys)
{
	BfShape shape;
	BfFilter filter;

	MUST(bf_shape_exact, &shape, scheme, (int64_t) bits, hashes);
	shape.layer.segments = segments;
	MUST(bf_filter_create, &filter, &shape, resize);
	add_keys(&filter, 0, keys);
	return filter;
}

/* Every size is tried, with and without the segments that a table's snapshot has. */
TEST(shrinking_finds_the_smallest_fold)
{
	static const uint32_t choices[] = {1, 6, 7, 8, 21};

	for (int round = 0; round < 150; round++, free_all())
	{
		bool blocked = round % 3 != 0;
		const BfScheme *scheme = scheme_named(blocked ? "blocked" : "parquet");
		uint32_t hashes = blocked ? choices[random_below(BF_LENGTHOF(choices))] : 8;
		uint64_t segments = round % 3 == 1 ? 1 + random_below(4) : 1;
		uint64_t kept = hashes > 7 ? segments : 1;
		uint64_t bits = (1 + random_below(120)) * segments * scheme->folding->block_bits;
		uint64_t keys = random_below(1 + (bits >> (4 + random_below(6))));
		double fpp = pow(10, -0.3 - (double) random_below(40) / 10);
		BfFilter filter = built(scheme, bits, hashes, segments, keys);
		BfFilter smallest = filter;
		BfFilter result;
		BfError error;

		for (uint64_t size = bits; size > 0; size -= 256)
		{
			bool possible = bits % size == 0 && size % (kept * scheme->folding->block_bits) == 0;
			BfFilter expected;

			CHECK(bf_filter_shrink_to(&result, &filter, (int64_t) size, resize, &error) ==
				  possible);
			if (!possible)
				continue;
			expected = built(scheme, size, hashes, kept, keys);
			CHECK(same_filter(&result, &expected));
			if (size < bits && bf_filter_summarize(&expected).estimate.fpp <= fpp)
				smallest = expected;
		}
		MUST(bf_filter_shrink, &result, &filter, fpp, resize);
		CHECK(same_filter(&result, &smallest));
		CHECK(count_found(&result, 0, keys) == keys);
	}
}

TEST(a_hundred_times_too_large_shrinks_to_about_twice)
{
	for (int round = 0; round < 10; round++, free_all())
	{
		uint64_t keys = 10000 + random_below(20000);
		double fpp = pow(10, -1 - (double) random_below(30) / 10);
		BfFilter large = new_filter(bf_default_scheme, 100 * (double) keys, fpp, 0);
		BfFilter right = new_filter(bf_default_scheme, (double) keys, fpp, 0);
		BfFilter result;

		add_keys(&large, 0, keys);
		MUST(bf_filter_shrink, &result, &large, fpp, resize);
		CHECK((double) result.newest.bits <= 2.1 * (double) right.newest.bits);
	}
}
