/*
 * blocked_model.c
 *		The false positive rate of the default scheme, and sizing by inverting it.
 *
 * The classic formula is too hopeful here, because some blocks get more keys
 * than others and the crowded ones cause most false positives.  This model
 * sums over the binomial load of a block.  It is exact when a key has one
 * block.  With several it treats the loads of different blocks as independent;
 * in truth one's gain is another's loss, so the result is an upper bound.
 *
 * The map from capacity and rate to a shape is part of the format: shards
 * sized on different machines must agree, or they would refuse to merge.  So
 * this file uses only + - * / on doubles, which IEEE 754 rounds the same way
 * everywhere, and must be compiled without fused multiply-add.
 */
#include "core/schemes/blocked_model.h"

#include "core/base/assert.h"

/* Beyond this many bit settings a block is 92% full, and counts as all ones. */
#define MAX_SETTINGS 1280

/* Loads this much less likely than the most likely one are ignored. */
#define NEGLIGIBLE 1e-40

#define MAX_HASHES (BF_MAX_BLOCKS_PER_KEY * BF_MAX_BITS_PER_BLOCK)

/* Enough for each number of hashes that bf_blocked_hashes_for() returns. */
#define MAX_ENTRIES (BF_MAX_BLOCKS_PER_KEY * (MAX_SETTINGS / BF_MAX_BITS_PER_BLOCK + 1))

/*
 * Each of a key's blocks is one "visit".  hit[load * visits + m] is the chance
 * that m + 1 visits of a probe all pass in a block that has had load visits.
 */
typedef struct Model
{
	uint32_t visits;
	uint32_t max_load;
	double hit[MAX_ENTRIES];
} Model;

/* power[m] is the expected m-th power of some quantity. */
typedef struct Moments
{
	double power[BF_MAX_BLOCKS_PER_KEY + 1];
} Moments;

/*
 * The number of hashes for a rate.  Each rate gets the fewest blocks per key that
 * keep the size within 1.05 times a classic filter's, and then the number of bits
 * per block that makes it smallest.
 */
uint32_t
bf_blocked_hashes_for(double fpp)
{
	static const struct
	{
		double lowest_fpp;
		uint32_t hashes;
	} choices[] = {
		{0.38, 1},	  {0.18, 2},	 {0.088, 3},	{0.043, 4},	   {0.02, 5},	  {9.4e-3, 6},
		{4.4e-3, 7},  {1.8e-3, 8},	 {4.1e-4, 10},	{8.8e-5, 12},  {1.9e-5, 14},  {8.4e-6, 15},
		{8.4e-7, 18}, {8e-8, 21},	 {7.8e-9, 24},	{3.5e-10, 28}, {7.5e-11, 30}, {1.5e-12, 35},
		{7e-13, 36},  {6.4e-15, 42}, {2.7e-17, 49}, {1.2e-19, 56}, {5e-22, 63},
	};

	for (size_t i = 0; i < BF_LENGTHOF(choices); i++)
		if (fpp >= choices[i].lowest_fpp)
			return choices[i].hashes;
	return MAX_HASHES;
}

/*
 * The rate allowed to a layer.  When a filter can grow, the first gets half,
 * and the others a geometric series that sums to the other half.
 */
double
bf_blocked_layer_fpp(const BfHeader *header, uint32_t number)
{
	double fpp = header->fpp;

	if (header->growth > 0)
		fpp *= number == 1 ? 0.5 : 0.075;
	for (uint32_t i = 2; i < number; i++)
		fpp *= 0.85;

	/* A filter that is wrong more often than not would save next to nothing. */
	return fpp < 0.5 ? fpp : 0.5;
}

/*
 * Fill in the model for a number of hashes.  Inclusion-exclusion would give hit[] in
 * closed form, but its alternating sums lose all precision at low rates.  These
 * recurrences only add.
 */
static void
build_model(Model *model, uint32_t hashes)
{
	uint32_t visits = bf_blocks_per_key(hashes);
	uint32_t per_visit = hashes / visits;

	/* distinct[m][i]: the chance that m + 1 visits name i different bits */
	double distinct[BF_MAX_BLOCKS_PER_KEY][MAX_HASHES + 1];
	double named[MAX_HASHES + 1] = {1};

	/* covered[i]: the chance that i given bits are all set, at the current load */
	double covered[MAX_HASHES + 1] = {1};

	model->visits = visits;
	model->max_load = MAX_SETTINGS / per_visit;
	Assert(hashes <= MAX_HASHES && visits * per_visit == hashes);
	Assert((model->max_load + 1) * visits <= MAX_ENTRIES);

	for (uint32_t m = 0; m < visits; m++)
	{
		for (uint32_t bit = 0; bit < per_visit; bit++)
		{
			for (uint32_t i = hashes; i > 0; i--)
				named[i] = (named[i] * i + named[i - 1] * (BF_BLOCK_BITS - i + 1)) / BF_BLOCK_BITS;
			named[0] = 0;
		}
		memcpy(distinct[m], named, sizeof(named));
	}

	for (uint32_t load = 0; load <= model->max_load; load++)
	{
		for (uint32_t m = 0; m < visits; m++)
		{
			double hit = 0;

			for (uint32_t i = 1; i <= hashes; i++)
				hit += distinct[m][i] * covered[i];
			model->hit[load * visits + m] = hit;
		}
		for (uint32_t bit = 0; bit < per_visit; bit++)
			for (uint32_t i = hashes; i > 0; i--)
				covered[i] =
					(covered[i - 1] * i + covered[i] * (BF_BLOCK_BITS - i)) / BF_BLOCK_BITS;
	}
}

static void
add_load(Moments *sum, const Model *model, uint64_t load, double weight)
{
	sum->power[0] += weight;
	for (uint32_t m = 0; m < model->visits; m++)
		sum->power[m + 1] +=
			load <= model->max_load ? weight * model->hit[load * model->visits + m] : weight;
}

/*
 * The moments of one block's chance of passing a visit, when the given visits
 * fall at random on the given blocks.  The binomial weights are built outward
 * from the mean and scaled afterwards, which needs no power or factorial.
 */
static Moments
block_moments(const Model *model, uint64_t visits, uint64_t blocks)
{
	uint64_t mean = visits / blocks;
	double others = (double) (blocks - 1);
	double weight = 1;
	Moments sum = {{0}};

	add_load(&sum, model, mean, weight);
	for (uint64_t load = mean; load < visits && weight > NEGLIGIBLE; load++)
	{
		weight *= (double) (visits - load) / ((double) (load + 1) * others);
		add_load(&sum, model, load + 1, weight);
	}
	weight = 1;
	for (uint64_t load = mean; load > 0 && weight > NEGLIGIBLE; load--)
	{
		weight *= (double) load * others / (double) (visits - load + 1);
		add_load(&sum, model, load - 1, weight);
	}

	for (uint32_t m = 1; m <= model->visits; m++)
		sum.power[m] /= sum.power[0];
	sum.power[0] = 1;
	return sum;
}

/* The moments of the sum of two independent quantities, by the binomial theorem. */
static Moments
moments_of_sum(const Moments *a, const Moments *b, uint32_t order)
{
	Moments sum = {{0}};

	for (uint32_t m = 0; m <= order; m++)
	{
		double ways = 1;

		for (uint32_t i = 0; i <= m; i++)
		{
			sum.power[m] += ways * a->power[i] * b->power[m - i];
			ways = ways * (m - i) / (i + 1);
		}
	}
	return sum;
}

/*
 * The expected rate with this many keys and blocks.  The rate of any one filter is its
 * blocks' mean chance of passing a visit, raised to the number of visits per key.
 */
static double
expected_fpp(const Model *model, uint64_t keys, uint64_t blocks)
{
	Moments run;
	Moments total = {{1}};
	double fpp;

	if (keys * model->visits / blocks > model->max_load)
		return 1;

	run = block_moments(model, keys * model->visits, blocks);
	for (uint64_t rest = blocks; rest > 0; rest /= 2)
	{
		if (rest % 2 == 1)
			total = moments_of_sum(&total, &run, model->visits);
		run = moments_of_sum(&run, &run, model->visits);
	}

	fpp = total.power[model->visits];
	for (uint32_t m = 0; m < model->visits; m++)
		fpp /= (double) blocks;
	return fpp;
}

/*
 * The fewest blocks that hold these keys within the rate, among numbers with
 * at most 8 significant bits.  That rounding costs under 1%, and means a large
 * filter can be halved many times by OR-ing neighbouring blocks together.
 */
uint64_t
bf_blocked_blocks_for(uint64_t keys, uint32_t hashes, double fpp)
{
	Model model;
	uint64_t enough = 1;
	uint64_t finest_step;

	build_model(&model, hashes);
	while (expected_fpp(&model, keys, enough) > fpp)
		enough *= 2;

	finest_step = enough > 256 ? enough / 256 : 1;
	for (uint64_t step = enough / 4; step >= finest_step; step /= 2)
		if (expected_fpp(&model, keys, enough - step) <= fpp)
			enough -= step;
	return enough;
}

/* The most keys that this many blocks hold within the rate. */
uint64_t
bf_blocked_keys_for(uint64_t blocks, uint32_t hashes, double fpp)
{
	Model model;
	uint64_t keys = 0;

	build_model(&model, hashes);
	for (uint64_t step = blocks * BF_BLOCK_BITS; step > 0; step /= 2)
		if (expected_fpp(&model, keys + step, blocks) <= fpp)
			keys += step;
	return keys;
}
