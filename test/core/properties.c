/*
 * properties.c
 *		What must hold for every filter, tried on random ones of every scheme.
 */
#include <math.h>

#include "core/exchange/classic.h"
#include "core/filter/merge.h"
#include "tests.h"

#define ROUNDS 300

/* With no keys yet.  A scheme that cannot be overfilled is given room to grow. */
static BfFilter
random_filter(uint64_t max_capacity, bool may_grow)
{
	const BfScheme *scheme = bf_schemes[random_below(count_schemes())];
	double fpp = pow(10, -0.3 - (double) random_below(1200) / 100);
	bool grows = may_grow && scheme->growth != NULL && random_below(2) == 0;

	if (!bf_scheme_merges(scheme))
		return may_grow ? new_filter(scheme, (double) (4 + random_below(max_capacity)),
									 BF_DEFAULT_FPP, 2) :
						  random_filter(max_capacity, false);
	return new_filter(scheme, (double) (1 + random_below(max_capacity)),
					  scheme == scheme_named("subms") ? BF_DEFAULT_FPP : fpp,
					  grows ? 2 + (int) random_below(3) : 0);
}

static BfFilter
with_keys(const BfFilter *filter, uint64_t first, uint64_t count)
{
	BfFilter result = copy_filter(filter);

	add_keys(&result, first, count);
	return result;
}

static BfFilter
merged(BfFilter a, BfFilter b, BfMergeOp op)
{
	BfFilter result = copy_filter(&a);

	MUST(bf_filter_merge, &result, &b, op, resize);
	return result;
}

TEST(no_key_is_lost)
{
	for (int round = 0; round < ROUNDS; round++, free_all())
	{
		BfFilter filter = random_filter(300, true);
		uint64_t first = random_below(1000000);
		uint64_t count = random_below(1000);

		CHECK(count_found(&filter, first, count) == 0);
		add_keys(&filter, first, count);
		CHECK(count_found(&filter, first, count) == count);
	}
}

TEST(order_and_batching_do_not_matter)
{
	for (int round = 0; round < ROUNDS; round++, free_all())
	{
		BfFilter backward = random_filter(1000, false);
		uint64_t count = 1 + random_below(BF_BATCH);
		BfFilter forward = with_keys(&backward, 0, count);
		BfHash hashes[BF_BATCH];

		for (uint64_t i = 0; i < count; i++)
			hashes[i] = hash_of(&backward.header, count - 1 - i);
		if (backward.header.scheme->bits != NULL)
			bf_filter_set_bits(&backward, hashes, count);
		else
			MUST(bf_filter_add, &backward, hashes, count, resize);
		bf_filter_recount(&backward);
		CHECK(same_filter(&forward, &backward));
	}
}

TEST(merging_is_commutative_and_associative)
{
	for (int round = 0; round < ROUNDS; round++, free_all())
	{
		BfFilter none = random_filter(500, false);
		BfFilter parts[3];
		BfMergeOp op = round % 2 == 0 ? BF_UNION : BF_INTERSECTION;
		BfFilter left;
		BfFilter right;

		for (uint64_t i = 0; i < 3; i++)
		{
			parts[i] = with_keys(&none, 30 * i, random_below(4) == 0 ? 0 : 100);
			parts[i].header.capacity += random_below(2);
			parts[i].header.fpp /= (double) (1 + random_below(2));
			bf_filter_sync(&parts[i]);
		}
		left = merged(merged(parts[0], parts[1], op), parts[2], op);
		right = merged(merged(parts[2], parts[1], op), parts[0], op);
		CHECK(same_filter(&left, &right));
	}
}

TEST(merging_keeps_keys)
{
	for (int round = 0; round < ROUNDS; round++, free_all())
	{
		BfFilter none = random_filter(500, false);
		BfFilter whole = with_keys(&none, 0, 150);
		BfFilter a = with_keys(&none, 0, 100);
		BfFilter b = with_keys(&none, 50, 100);
		BfFilter either = merged(a, b, BF_UNION);
		BfFilter both = merged(a, b, BF_INTERSECTION);

		if (none.header.scheme->copies != NULL)
			add_keys(&whole, 50, 50);
		CHECK(same_filter(&either, &whole));
		CHECK(count_found(&both, 50, 50) == 50);
	}
}

TEST(every_cut_and_flipped_bit_is_refused)
{
	for (int round = 0; round < 20; round++, free_all())
	{
		BfFilter filter = random_filter(10, true);
		BfFilter ignored;
		BfError error;
		Bytes bytes;
		size_t before;

		add_keys(&filter, 0, 20);
		bytes = serialized(&filter);
		before = allocations();
		for (size_t size = 0; size < bytes.size; size++)
			CHECK(!deserialize(&ignored, bytes.data, size, &error));
		for (size_t bit = 0; bit < bytes.size * 8; bit++)
		{
			bytes.data[bit / 8] ^= (uint8_t) (1 << bit % 8);
			CHECK(!deserialize(&ignored, bytes.data, bytes.size, &error));
			CHECK(error.status == BF_BAD_BYTES);
			bytes.data[bit / 8] ^= (uint8_t) (1 << bit % 8);
		}
		CHECK(allocations() == before);
	}
}

TEST(imports_refuse_wrong_lengths_before_allocating)
{
	for (int round = 0; round < ROUNDS; round++, free_all())
	{
		BfFilter filter = random_filter(30, true);
		BfFilter ignored;
		BfError error;
		Bytes bytes;

		add_keys(&filter, 0, 60);
		bytes = exported(&filter);
		bytes.data = resize(bytes.data, bytes.size + 16);
		memset(bytes.data + bytes.size, 0, 16);
		for (size_t size = 0; size <= bytes.size + 16; size++)
			CHECK(size == bytes.size || !bf_wire_format(filter.header.scheme)
											 ->import(&ignored, bytes.data, size, resize, &error));
		CHECK(allocations() == 2);
	}
}

TEST(reducing_by_a_reciprocal_is_exact)
{
	for (int round = 0; round < 100000; round++)
	{
		uint64_t modulus = 1 + random_below(UINT64_C(1) << random_below(61));
		uint64_t x = UINT64_MAX - random_below(UINT64_MAX >> random_below(64));

		CHECK(bf_reduce(x, modulus, UINT64_MAX / modulus) == x % modulus);
	}
}
