/*
 * sizing.c
 *		How large an index's groups and filters should be.
 *
 * An index stores the sizes that it chose, so these rules may change between releases,
 * and may round differently from one machine to another.
 */
#include "core/index/sizing.h"

#include <math.h>

/* Aim below the requested rate: the model is slightly optimistic, and loads are estimates. */
#define RATE_MARGIN 0.85

#define FIRST_GROUP_RANGES 4

/*
 * A group may be this many times as large as its keys would need if they were spread evenly.
 * At the default rate, that comes to under 8 bytes a key.
 */
#define MOST_WASTE 2.5

/* If splitting a group gives no more pieces than this, we split it and do not try wider ranges. */
#define FEW_PIECES 4

/* With fewer non-empty ranges than this, none is treated as an outlier. */
#define FEWEST_FOR_OUTLIERS 16

/*
 * A look-up reads one index page for each group and all the table pages of one range.  The
 * sum is least if a range has about sqrt(table pages / TABLE_PAGES_PER_SQUARE) pages.
 */
#define TABLE_PAGES_PER_SQUARE 128.0

/* Return the false positive rate of a lane whose key count is Poisson-distributed about "mean". */
static double
rate_of(double mean, unsigned hashes)
{
	double chance = exp(-mean);
	double rate = 0;

	for (unsigned keys = 1; keys < 2 * mean + 60; keys++)
	{
		chance *= mean / keys;
		rate += chance * pow(1 - pow(1 - 1.0 / BF_LANE_BITS, keys * hashes), hashes);
	}
	return rate;
}

/* Find by bisection the highest mean number of keys in a lane that meets a false positive rate. */
static double
most_keys(double fpp, unsigned hashes)
{
	double low = 0;
	double high = BF_LANE_BITS;

	while (high - low > 0.01)
	{
		if (rate_of((low + high) / 2, hashes) <= fpp)
			low = (low + high) / 2;
		else
			high = (low + high) / 2;
	}
	return low;
}

/* Choose the number of hashes and the load per lane that meet "fpp" in about the least space. */
BfIndexRate
bf_index_rate(double fpp)
{
	unsigned hashes = 1;
	double keys = most_keys(fpp * RATE_MARGIN, hashes);

	/* Each further hash costs WAL, so add one only if it saves half a percent of the space. */
	for (; hashes < BF_MAX_INDEX_HASHES; hashes++)
	{
		double more = most_keys(fpp * RATE_MARGIN, hashes + 1);

		if (more < keys * 1.005)
			break;
		keys = more;
	}
	return (BfIndexRate){hashes, (float) (keys * (1 - pow(1 - 1.0 / BF_LANE_BITS, hashes)))};
}

/*
 * Estimate a range's load (see sizing.h).  Its filter has "nlanes" slices, called lanes, and
 * "bits_set" was counted in "lanes_counted" of them.  If all were set, this is a lower bound.
 */
double
bf_index_load(uint64_t bits_set, uint32_t lanes_counted, uint32_t nlanes)
{
	double bits = (double) lanes_counted * BF_LANE_BITS;

	Assert((double) bits_set <= bits);
	return -log1p(-fmin((double) bits_set, bits - 1) / bits) * nlanes;
}

static double
third_highest(const double *loads, size_t n)
{
	double highest[3] = {0};

	for (size_t i = 0; i < n; i++)
	{
		highest[2] = fmax(highest[2], fmin(highest[1], loads[i]));
		highest[1] = fmax(highest[1], fmin(highest[0], loads[i]));
		highest[0] = fmax(highest[0], loads[i]);
	}
	return highest[2];
}

/*
 * Return the exponent p for which a filter's false positive rate grows as load^p.  This is an
 * approximation that holds near the load that the filter was sized for.
 */
static double
rate_exponent(BfIndexRate rate)
{
	return fmax(1, 0.65 * rate.hashes);
}

/*
 * Return the load that, if every range had it, would give the same false positive rate as
 * these loads do.  Empty ranges do not count, and the result is 0 if all are empty.
 *
 * Unless "with_outliers" is set, the two highest loads are capped at the third highest,
 * provided that at least FEWEST_FOR_OUTLIERS ranges have keys.
 */
double
bf_typical_load(const double *loads, size_t n, BfIndexRate rate, bool with_outliers)
{
	double power = rate_exponent(rate);
	double limit = INFINITY;
	double sum = 0;
	size_t count = 0;

	for (size_t i = 0; i < n; i++)
		count += loads[i] > 0;
	if (!with_outliers && count >= FEWEST_FOR_OUTLIERS)
		limit = third_highest(loads, n);
	for (size_t i = 0; i < n; i++)
		sum += pow(fmin(loads[i], limit), power);
	return count > 0 ? pow(sum / (double) count, 1 / power) : 0;
}

/* Return the index pages that a total load would fill, with no room to spare.  Not rounded. */
double
bf_pages_for_load(double load, BfIndexRate rate)
{
	return load / rate.lane_load / BF_GRID_LANES;
}

/* Return the load that each range of a group has room for. */
double
bf_intended_load(BfGroupShape shape, BfIndexRate rate)
{
	return (double) rate.lane_load * bf_lanes_per_range(shape);
}

static double
pages_for(BfGroupShape shape, double load, BfIndexRate rate)
{
	Assert(shape.nranges > 0);
	return ceil(bf_pages_for_load(load * shape.nranges, rate));
}

/* Return the usual number of table pages in a range, for a group that starts at "first_block". */
uint16_t
bf_range_width(uint32_t first_block)
{
	return (uint16_t) fmin(fmax(1, round(sqrt(first_block / TABLE_PAGES_PER_SQUARE))),
						   BF_MAX_RANGE_PAGES);
}

/*
 * Choose the number and width of the ranges of a group that starts at table page
 * "first_block".  "load_per_page" is the load expected from each table page.  The result's
 * "npages" is 0; get it from bf_group_pages().
 *
 * Groups grow with the table before them, so that a small table has a small index.  A group
 * is made shorter if it would need more index pages than "most_pages" or BF_MAX_GROUP_PAGES.
 */
BfGroupShape
bf_group_shape(uint32_t first_block, double load_per_page, double most_pages, BfIndexRate rate)
{
	BfGroupShape shape = {bf_range_width(first_block), FIRST_GROUP_RANGES, 0};

	while (shape.nranges < BF_GRID_LANES && shape.nranges * 2U <= first_block)
		shape.nranges *= 2;
	while ((shape.range_pages > 1 || shape.nranges > 1) &&
		   pages_for(shape, load_per_page * shape.range_pages, rate) >
			   fmin(most_pages, BF_MAX_GROUP_PAGES))
	{
		if (shape.range_pages > 1)
			shape.range_pages--;
		else
			shape.nranges /= 2;
	}
	return shape;
}

/*
 * Reduce the number and then the width of a shape's ranges, as far as is possible while they
 * still cover "nblocks" table pages.
 */
BfGroupShape
bf_shorten_shape(BfGroupShape shape, uint32_t nblocks)
{
	Assert(nblocks > 0);
	while (shape.nranges / 2U * shape.range_pages >= nblocks)
		shape.nranges /= 2;
	while (shape.nranges * (shape.range_pages - 1U) >= nblocks)
		shape.range_pages--;
	return shape;
}

/*
 * Return how many of these consecutive ranges, counting from the first, may share a group.
 * The result is at least 1.
 *
 * All of a group's filters have one size, which must suit the fullest.  So ranges whose loads
 * differ greatly would waste space together.  The group is taken to be sized for "headroom"
 * times their typical load.
 */
size_t
bf_ranges_to_keep(const double *loads, size_t n, double headroom, BfIndexRate rate)
{
	double power = rate_exponent(rate);
	BfGroupShape shape = {.nranges = 1};
	double total = 0;
	double sum_of_powers = 0;
	double nonempty = 0;
	size_t best = 1;

	Assert(n > 0 && n <= BF_GRID_LANES);
	for (size_t count = 1; count <= n; count++)
	{
		double pages;

		if (count > shape.nranges)
			shape.nranges *= 2;
		total += loads[count - 1];
		sum_of_powers += pow(loads[count - 1], power);
		nonempty += loads[count - 1] > 0;
		pages =
			pages_for(shape, headroom * pow(sum_of_powers / fmax(nonempty, 1), 1 / power), rate);
		if (pages <= fmin(fmax(1, MOST_WASTE * bf_pages_for_load(total, rate)), BF_MAX_GROUP_PAGES))
			best = count;
	}
	return best;
}

/*
 * Given ranges whose loads are too uneven for one group, return a factor by which to widen them
 * so that the loads become even enough.  Returns 1 if it is better to split the group.
 *
 * Where large values are scattered, splitting makes many small groups, and every look-up reads
 * a page of each.  Wider ranges even the loads out, and cost more only where a key is found.
 */
unsigned
bf_widening(const double *loads, size_t n, unsigned range_pages, double headroom, BfIndexRate rate)
{
	unsigned npieces = 0;

	for (size_t done = 0; done < n; npieces++)
		done += bf_ranges_to_keep(loads + done, n - done, headroom, rate);
	if (npieces <= FEW_PIECES)
		return 1;

	for (unsigned factor = 2; factor <= 2 * npieces && factor * range_pages <= BF_MAX_RANGE_PAGES;
		 factor *= 2)
	{
		double wider[BF_GRID_LANES] = {0};
		size_t count = (n + factor - 1) / factor;

		for (size_t i = 0; i < n; i++)
			wider[i / factor] += loads[i];
		if (bf_ranges_to_keep(wider, count, headroom, rate) == count)
			return factor;
	}
	return 1;
}

/*
 * Return the number of index pages that a group needs if each of its ranges has this load.
 * The result is clamped between 1 and BF_MAX_GROUP_PAGES.
 */
uint32_t
bf_group_pages(BfGroupShape shape, double load, BfIndexRate rate)
{
	return (uint32_t) fmin(fmax(pages_for(shape, load, rate), 1), BF_MAX_GROUP_PAGES);
}
