/*
 * rates.c
 *		The default scheme meets its rate, in little more than a classic filter's size.
 */
#include <math.h>

#include "core/filter/summary.h"
#include "tests.h"

TEST(size_is_close_to_classic)
{
	for (int round = 0; round < 2000; round++)
	{
		double fpp = pow(10, -1 - (double) random_below(8001) / 1000);
		double capacity = ceil(pow(10, (double) random_below(9000) / 1000));
		double classic = capacity * -log(fpp) / (log(2) * log(2)) / 8;
		BfShape shape;
		uint64_t blocks;

		MUST(bf_shape_for_capacity, &shape, bf_default_scheme, capacity, fpp, 0);
		CHECK((double) bf_serialized_size(&shape.header, shape.layer.bits / 8) <=
			  1.06 * classic + 256);

		blocks = shape.layer.bits / 512;
		CHECK(blocks >> __builtin_ctzll(blocks) < 256);
	}
}

/*
 * Probing cannot measure a rate of 1e-12, but the estimate is exact for the bits
 * that are set.
 */
TEST(small_filters_meet_low_rates)
{
	static const double rates[] = {1e-1, 1e-2, 1e-4, 1e-6, 1e-9, 1e-12};
	static const uint64_t capacities[] = {1, 10, 100, 1000};
	const int trials = 200;
	uint64_t next_key = 0;

	for (size_t i = 0; i < BF_LENGTHOF(rates) * BF_LENGTHOF(capacities); i++)
	{
		double fpp = rates[i % BF_LENGTHOF(rates)];
		uint64_t keys = capacities[i / BF_LENGTHOF(rates)];
		BfShape shape;
		double sum = 0;
		double squares = 0;

		MUST(bf_shape_for_capacity, &shape, bf_default_scheme, (double) keys, fpp, 0);
		for (int trial = 0; trial < trials; trial++, next_key += keys)
		{
			BfFilter filter;
			double rate;

			MUST(bf_filter_create, &filter, &shape, resize);
			add_keys(&filter, next_key, keys);
			rate = bf_filter_summarize(&filter).estimate.fpp;
			sum += rate;
			squares += rate * rate;
			free_all();
		}
		CHECK(sum / trials <= fpp + 4 * sqrt(squares - sum * sum / trials) / trials);
	}
}

/* Which also shows that a key's blocks and bits are as independent as the estimate assumes. */
TEST(estimates_match_probing)
{
	static const char *const schemes[] = {"blocked",  "go",	   "redis", "parquet",
										  "counting", "guava", "spark"};
	const double probes = 200000;

	for (size_t i = 0; i < 3 * BF_LENGTHOF(schemes); i++)
	{
		BfFilter filter = new_filter(scheme_named(schemes[i / 3]), 10000, 1e-3, 0);
		uint64_t keys = (uint64_t) 5000 << i % 3;
		double expected;

		add_keys(&filter, 0, keys);
		expected = bf_filter_summarize(&filter).estimate.fpp * probes;
		CHECK(fabs((double) count_found(&filter, keys, (uint64_t) probes) - expected) <=
			  4 * sqrt(expected) + 2);
	}
}

TEST(growth_stays_within_the_rate)
{
	for (int growth = 2; growth <= 16; growth += 7)
	{
		BfFilter filter = new_filter(bf_default_scheme, 10, 0.01, growth);
		BfFilter before;

		add_keys(&filter, 0, 30000);
		CHECK(count_found(&filter, 0, 30000) == 30000);
		CHECK(bf_filter_summarize(&filter).estimate.fpp <= 0.01);

		before = copy_filter(&filter);
		add_keys(&filter, 0, 30000);
		CHECK(same_filter(&filter, &before));
	}
}
