/*
 * removal.c
 *		The schemes that keep copies of keys, against exact models.
 */
#include <math.h>
#include <stdlib.h>

#include "../readers/filters.h"
#include "core/base/hash.h"
#include "core/base/sort.h"
#include "core/exchange/cuckoo.h"
#include "core/filter/merge.h"
#include "core/schemes/counting.h"
#include "tests.h"

#define NKEYS 1500

/* A filter, and how many copies of each made-up key it should hold. */
typedef struct Model
{
	BfFilter filter;
	uint64_t copies[NKEYS];
} Model;

static int
compare_numbers(const void *a, const void *b)
{
	return (*(const uint64_t *) a > *(const uint64_t *) b) -
		   (*(const uint64_t *) a < *(const uint64_t *) b);
}

static uint64_t
count_of(BfFilter *filter, uint64_t key)
{
	BfHash hash = hash_of(&filter->header, key);

	return bf_filter_count(filter, &hash, bf_fetch_in_place, filter->data);
}

/* Add random keys, or remove some that are held.  A single key may be refused. */
static void
change(Model *model, size_t tries, bool adding)
{
	const BfCopyKeeping *copies = model->filter.header.scheme->copies;
	uint64_t among = 1 + random_below(NKEYS);
	uint64_t digests[NKEYS];
	uint64_t key = 0;
	size_t n = 0;
	BfError error;

	while (tries-- > 0)
	{
		BfHash hash = hash_of(&model->filter.header, key = random_below(among));

		if (!adding && model->copies[key] == 0)
			continue;
		model->copies[key] += adding ? 1 : UINT64_MAX;
		digests[n++] = bf_digest(&hash);
	}
	if ((adding ? copies->add : copies->remove)(&model->filter, digests, n, resize, &error))
		return;
	CHECK(adding && n == 1 && error.status == BF_OVER_LIMIT);
	model->copies[key]--;
}

static void
check_is_valid(const BfFilter *filter)
{
	Bytes bytes = serialized(filter);
	BfFilter again;

	MUST(deserialize, &again, bytes.data, bytes.size);
}

/* Each count is that of the keys with its fingerprint, and the bytes owe nothing to history. */
static void
check_counting(Model *model)
{
	BfFilter *filter = &model->filter;
	uint64_t range = bf_counting_range(&filter->header);
	BfTally tallies[NKEYS];
	BfFilter direct;
	size_t n = 0;

	for (uint64_t key = 0; key < NKEYS; key++)
	{
		BfHash hash = hash_of(&filter->header, key);

		tallies[key] = (BfTally){bf_counting_fingerprint(&hash, range), key};
	}
	qsort(tallies, NKEYS, sizeof(BfTally), compare_numbers);
	for (size_t first = 0, end = 0; first < NKEYS; first = end)
	{
		BfTally sum = {tallies[first].fingerprint, 0};

		while (end < NKEYS && tallies[end].fingerprint == sum.fingerprint)
			sum.count += model->copies[tallies[end++].count];
		CHECK(count_of(filter, tallies[first].count) == sum.count);
		CHECK(count_found(filter, tallies[first].count, 1) == (sum.count > 0));
		if (sum.count > 0)
			tallies[n++] = sum;
	}
	MUST(bf_counting_create, &direct, &filter->header, tallies, n, resize);
	CHECK(same_filter(filter, &direct));
}

/* From a range of 2, in which all keys collide, to nearly the widest. */
TEST(counting_matches_a_model)
{
	for (int round = 0; round < 40; round++, free_all())
	{
		double capacity = (double) (1 + random_below(1 + random_below(2000)));
		double fpp = pow(0.5, 1 + (double) random_below(round % 2 == 0 ? 4 : 50));
		Model a = {new_filter(&bf_scheme_counting, round == 0 ? 1 : capacity, fpp, 0)};
		Model b = {copy_filter(&a.filter)};

		change(&a, 1, true);
		for (int step = 0; step < 20; step++)
		{
			change(&a, random_below(2) == 0 ? random_below(4) : random_below(NKEYS),
				   random_below(3) > 0);
			if (random_below(4) == 0)
			{
				change(&b, random_below(10), true);
				MUST(bf_filter_merge, &a.filter, &b.filter, BF_UNION, resize);
				for (size_t key = 0; key < NKEYS; key++)
					a.copies[key] += b.copies[key];
			}
			check_counting(&a);
			check_is_valid(&a.filter);
		}

		change(&b, NKEYS, true);
		{
			BfFilter both = copy_filter(&a.filter);

			MUST(bf_filter_merge, &both, &b.filter, BF_INTERSECTION, resize);
			for (uint64_t key = 0; key < NKEYS; key++)
				CHECK(count_of(&both, key) == (uint64_t) fmin((double) count_of(&a.filter, key),
															  (double) count_of(&b.filter, key)));
		}
	}
}

/* A refused add evicts nothing, and compaction loses nothing. */
TEST(cuckoo_matches_a_model)
{
	for (int round = 0; round < 40; round++, free_all())
	{
		BfCuckooOptions options = {.capacity = (double) (10 + random_below(100)),
								   .bucket_size = 1 + (int) random_below(5),
								   .max_iterations = 1 + (int) random_below(30),
								   .growth = round % 3};
		Model model = {0};
		BfShape shape;

		MUST(bf_cuckoo_shape, &shape, options);
		MUST(bf_filter_create, &model.filter, &shape, resize);
		for (int step = 0; step < 400; step++)
		{
			bool adding = random_below(step < 250 ? 20 : 2) > 0;

			change(&model, adding ? 1 : random_below(200), adding);
			for (uint64_t key = 0; key < NKEYS; key++)
				CHECK(model.copies[key] == 0 || count_of(&model.filter, key) >= model.copies[key]);
			if (step % 20 == 0)
				check_is_valid(&model.filter);
		}
	}
}

/* Fingerprints can be chosen so that one group has them all, with any counts. */
TEST(crowded_groups_and_huge_counts_are_kept)
{
	BfHeader header = {.kind = BF_KIND_BYTEA, .capacity = 1 << 20, .fpp = 0x1p-12};
	BfTally tallies[1024];
	BfFilter filter;
	BfFilter twice;
	BfError error;

	for (uint64_t i = 0; i < BF_LENGTHOF(tallies); i++)
		tallies[i] = (BfTally){3 * i, BF_MAX_COPIES >> i % 63};
	MUST(bf_counting_create, &filter, &header, tallies, BF_LENGTHOF(tallies), resize);
	check_is_valid(&filter);
	for (uint64_t i = 0; i < 3 * BF_LENGTHOF(tallies); i++)
	{
		BfHash hash = {{0, i << 32}};
		bool found;

		bf_filter_test(&filter, &hash, 1, &found);
		CHECK(found == (i % 3 == 0));
		CHECK(bf_filter_count(&filter, &hash, bf_fetch_in_place, filter.data) ==
			  (found ? tallies[i / 3].count : 0));
	}

	twice = copy_filter(&filter);
	CHECK(!bf_filter_merge(&twice, &filter, BF_UNION, resize, &error) &&
		  error.status == BF_OVERFLOW);
	CHECK(!bf_filter_add(&twice, &(BfHash){{0}}, 1, resize, &error) && error.status == BF_OVERFLOW);
	CHECK(same_filter(&twice, &filter));
}

/* The sanitizers catch any overrun: the bytes are in a block of exactly their size. */
TEST(a_damaged_body_is_safe_to_use)
{
	for (int round = 0; round < 600; round++, free_all())
	{
		Model model = {
			new_filter(&bf_scheme_counting, 500, pow(0.5, 1 + (double) random_below(40)), 0)};
		BfFilter *filter = &model.filter;
		BfFilter sound;
		size_t start = filter->newest.offset;
		uint8_t fill = (uint8_t) (round % 2 * 0xff);
		size_t length;
		BfError error;

		change(&model, NKEYS, true);
		sound = copy_filter(filter);
		start += random_below(1 + random_below(filter->size - start));
		length = 1 + random_below(1 + random_below(filter->size - start));
		for (size_t i = 0; i < (round % 5 == 0 ? 1 : length); i++)
			filter->data[start + i] = round % 3 == 0 ? fill : (uint8_t) random_below(256);

		use_damaged_filter(filter);
		CHECK(bf_filter_merge(&sound, filter, BF_UNION, resize, &error) ||
			  error.status == BF_BAD_BYTES || error.status == BF_OVERFLOW);
	}
}

TEST(sorting_agrees_with_qsort)
{
	for (int round = 0; round < 60; round++, free_all())
	{
		size_t n = round == 0 ? 100000 : random_below(1 + random_below(10000));
		uint64_t *ours = (void *) resize(NULL, n * sizeof(uint64_t));
		uint64_t *theirs;

		/* Evenly spread, with many repeats, or bunched. */
		for (size_t i = 0; i < n; i++)
			ours[i] = bf_mix(random_below(round % 3 == 1 ? 50 : UINT64_MAX)) >>
					  (round % 3 == 2 ? random_below(64) : 0);
		theirs = (void *) copy_bytes(ours, n * sizeof(uint64_t)).data;
		bf_sort_hashes(ours, n);
		qsort(theirs, n, sizeof(uint64_t), compare_numbers);
		CHECK(memcmp(ours, theirs, n * sizeof(uint64_t)) == 0);
	}
}
