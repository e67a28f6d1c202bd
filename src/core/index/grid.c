/*
 * grid.c
 *		The bits of an index's filter page.
 */
#include "core/index/grid.h"

#include "core/base/bits.h"

/* Read a row of the grid.  The result has a bit for each lane, rather than for each range. */
static inline BfRanges
load_row(const BfGrid *grid, unsigned row)
{
	return (BfRanges){{bf_load64(grid->rows[row]), bf_load64(grid->rows[row] + 8)}};
}

/* Return the lane of its page that a key uses in range 0.  In range i, it uses that lane + i. */
static inline unsigned
first_lane(BfGroupShape shape, BfIndexKey key)
{
	return bf_lane_of(key, bf_lanes_per_range(shape)) % bf_lanes_per_page(shape) * shape.nranges;
}

/* Return the set of all the ranges of a group. */
BfRanges
bf_all_ranges(BfGroupShape shape)
{
	Assert(shape.nranges > 0 && BF_GRID_LANES % shape.nranges == 0);
	if (shape.nranges < 64)
		return (BfRanges){{(UINT64_C(1) << shape.nranges) - 1, 0}};
	return (BfRanges){{UINT64_MAX, shape.nranges > 64 ? UINT64_MAX : 0}};
}

/* Convert a grid row to a set of ranges, taking the bit for range i from lane "first" + i. */
static BfRanges
ranges_from(BfRanges row, BfGroupShape shape, unsigned first)
{
	if (shape.nranges == BF_GRID_LANES)
		return row;
	return (BfRanges){{row.word[first / 64] >> first % 64 & bf_all_ranges(shape).word[0], 0}};
}

/*
 * Return the ranges that may have a key, including those marked as matching everything.  The
 * grid must be that of the page that bf_page_of() gives for the key.
 */
BfRanges
bf_grid_test(const BfGrid *grid, BfGroupShape shape, BfIndexKey key)
{
	BfRanges found = {{UINT64_MAX, UINT64_MAX}};
	uint64_t state = key | 1;

	for (unsigned i = 0; i < bf_index_key_hashes(key); i++)
	{
		BfRanges row = load_row(grid, bf_next_row(&state));

		found.word[0] &= row.word[0];
		found.word[1] &= row.word[1];
	}
	for (unsigned i = 0; i < 2; i++)
		found.word[i] |=
			load_row(grid, BF_OVERFLOW_ROW).word[i] | load_row(grid, BF_REFRESH_ROW).word[i];
	return ranges_from(found, shape, first_lane(shape, key));
}

/* Return the ranges that are marked in "row", which is BF_OVERFLOW_ROW or BF_REFRESH_ROW. */
BfRanges
bf_grid_marked(const BfGrid *grid, BfGroupShape shape, unsigned row)
{
	Assert(row == BF_OVERFLOW_ROW || row == BF_REFRESH_ROW);
	return ranges_from(load_row(grid, row), shape, 0);
}

/*
 * Store a bit's position in *bits.  Returns 1 if the bit is clear and 0 if it is set, so that the
 * caller can add the result to its count without a branch.
 */
static inline size_t
list_if_clear(const BfGrid *grid, unsigned row, unsigned lane, uint16_t *bits)
{
	*bits = (uint16_t) (row * BF_GRID_LANES + lane);
	return !bf_bit_test(grid->rows[row], lane);
}

/*
 * List the bits that must still be set to add a key to a range, and return how many.  The
 * grid must be that of the key's page.
 *
 * "bits" needs room for BF_MAX_INDEX_HASHES entries.  Each is a bit's offset from the start
 * of the grid, and may be listed more than once.
 */
size_t
bf_grid_lacks(const BfGrid *grid, BfGroupShape shape, unsigned range, BfIndexKey key,
			  uint16_t *bits)
{
	unsigned lane = first_lane(shape, key) + range;
	uint64_t state = key | 1;
	size_t count = 0;

	Assert(range < shape.nranges);
	for (unsigned i = 0; i < bf_index_key_hashes(key); i++)
		count += list_if_clear(grid, bf_next_row(&state), lane, bits + count);
	return count;
}

/*
 * Like bf_grid_lacks(), for the bits that mark a range as overflowed in this page.  "bits"
 * needs room for BF_GRID_LANES entries.
 */
size_t
bf_grid_lacks_overflow(const BfGrid *grid, BfGroupShape shape, unsigned range, uint16_t *bits)
{
	size_t count = 0;

	for (unsigned lane = range; lane < BF_GRID_LANES; lane += shape.nranges)
		count += list_if_clear(grid, BF_OVERFLOW_ROW, lane, bits + count);
	return count;
}

/* Fill in "lanes" as a row in which only the lanes of these ranges are set. */
static void
lanes_of(BfGroupShape shape, BfRanges ranges, uint8_t lanes[BF_GRID_LANES / 8])
{
	memset(lanes, 0, BF_GRID_LANES / 8);
	for (unsigned lane = 0; lane < BF_GRID_LANES; lane++)
		if (bf_ranges_have(ranges, lane % shape.nranges))
			bf_bit_set(lanes, lane);
}

/*
 * Clear these ranges' keys and overflow marks, and mark the ranges as being refreshed.  They
 * match everything until bf_grid_end_refresh().
 */
void
bf_grid_start_refresh(BfGrid *grid, BfGroupShape shape, BfRanges ranges)
{
	uint8_t lanes[BF_GRID_LANES / 8];

	lanes_of(shape, ranges, lanes);
	for (unsigned row = 0; row <= BF_OVERFLOW_ROW; row++)
		for (size_t i = 0; i < sizeof(lanes); i++)
			grid->rows[row][i] &= (uint8_t) ~lanes[i];
	for (size_t i = 0; i < sizeof(lanes); i++)
		grid->rows[BF_REFRESH_ROW][i] |= lanes[i];
}

/* Remove these ranges' refresh marks.  The caller must have put their keys back. */
void
bf_grid_end_refresh(BfGrid *grid, BfGroupShape shape, BfRanges ranges)
{
	uint8_t lanes[BF_GRID_LANES / 8];

	lanes_of(shape, ranges, lanes);
	for (size_t i = 0; i < sizeof(lanes); i++)
		grid->rows[BF_REFRESH_ROW][i] &= (uint8_t) ~lanes[i];
}

/*
 * Count the bits that keys have set in each lane, leaving out the marks.
 *
 * Each byte of a word in "sums" is the counter of one lane.  The rows are taken in two
 * halves, so that no counter can exceed 255.
 */
void
bf_grid_count(const BfGrid *grid, uint32_t counts[BF_GRID_LANES])
{
	memset(counts, 0, BF_GRID_LANES * sizeof(uint32_t));
	for (unsigned first = 0; first < BF_LANE_BITS; first += BF_LANE_BITS / 2)
	{
		uint64_t sums[8][2] = {0};

		for (unsigned row = first; row < first + BF_LANE_BITS / 2; row++)
			for (unsigned bit = 0; bit < 8; bit++)
				for (unsigned i = 0; i < 2; i++)
					sums[bit][i] +=
						load_row(grid, row).word[i] >> bit & UINT64_C(0x0101010101010101);
		for (unsigned lane = 0; lane < BF_GRID_LANES; lane++)
			counts[lane] += (uint8_t) (sums[lane % 8][lane / 64] >> (lane % 64 & ~7U));
	}
}
