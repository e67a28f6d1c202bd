/*
 * grid.c
 *		The bits of an index's filter page.
 */
#include "core/index/grid.h"

#include "core/base/bits.h"

/* A whole row has the same form as a set of ranges. */
static inline BfRanges
load_row(const BfGrid *grid, unsigned row)
{
	return (BfRanges){{bf_load64(grid->rows[row]), bf_load64(grid->rows[row] + 8)}};
}

/* The page's first lane of those that a key may go in.  The other ranges' follow it. */
static inline unsigned
first_lane(BfGroupShape shape, BfIndexKey key)
{
	return bf_lane_of(key, bf_lanes_per_range(shape)) % bf_lanes_per_page(shape) * shape.nranges;
}

BfRanges
bf_all_ranges(BfGroupShape shape)
{
	Assert(shape.nranges > 0 && BF_GRID_LANES % shape.nranges == 0);
	if (shape.nranges < 64)
		return (BfRanges){{(UINT64_C(1) << shape.nranges) - 1, 0}};
	return (BfRanges){{UINT64_MAX, shape.nranges > 64 ? UINT64_MAX : 0}};
}

static BfRanges
ranges_from(BfRanges row, BfGroupShape shape, unsigned first)
{
	if (shape.nranges == BF_GRID_LANES)
		return row;
	return (BfRanges){{row.word[first / 64] >> first % 64 & bf_all_ranges(shape).word[0], 0}};
}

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

BfRanges
bf_grid_marked(const BfGrid *grid, BfGroupShape shape, unsigned row)
{
	Assert(row == BF_OVERFLOW_ROW || row == BF_REFRESH_ROW);
	return ranges_from(load_row(grid, row), shape, 0);
}

static inline size_t
list_if_clear(const BfGrid *grid, unsigned row, unsigned lane, uint16_t *bits)
{
	*bits = (uint16_t) (row * BF_GRID_LANES + lane);
	return !bf_bit_test(grid->rows[row], lane);
}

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

size_t
bf_grid_lacks_overflow(const BfGrid *grid, BfGroupShape shape, unsigned range, uint16_t *bits)
{
	size_t count = 0;

	for (unsigned lane = range; lane < BF_GRID_LANES; lane += shape.nranges)
		count += list_if_clear(grid, BF_OVERFLOW_ROW, lane, bits + count);
	return count;
}

/* A row in which all the lanes of these ranges are set. */
static void
lanes_of(BfGroupShape shape, BfRanges ranges, uint8_t lanes[BF_GRID_LANES / 8])
{
	memset(lanes, 0, BF_GRID_LANES / 8);
	for (unsigned lane = 0; lane < BF_GRID_LANES; lane++)
		if (bf_ranges_have(ranges, lane % shape.nranges))
			bf_bit_set(lanes, lane);
}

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

void
bf_grid_end_refresh(BfGrid *grid, BfGroupShape shape, BfRanges ranges)
{
	uint8_t lanes[BF_GRID_LANES / 8];

	lanes_of(shape, ranges, lanes);
	for (size_t i = 0; i < sizeof(lanes); i++)
		grid->rows[BF_REFRESH_ROW][i] &= (uint8_t) ~lanes[i];
}

/* Eight lanes are counted at once, one in each byte of a word, for as long as a byte holds. */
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
