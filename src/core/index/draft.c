/*
 * draft.c
 *		A group's filters, while they are filled in memory.
 *
 * In a page, the bits of all the ranges are interleaved.  A draft keeps each range's
 * bits together, so that the range being filled stays in the processor's cache.
 */
#include "core/index/draft.h"

#include "core/base/bits.h"
#include "core/index/sizing.h"

/* Return the first of a range's lanes, which are consecutive in a draft. */
static BfDraftLane *
lanes_of(const BfDraft *draft, unsigned range)
{
	Assert(range < draft->shape.nranges);
	return draft->lanes + (size_t) range * bf_lanes_per_range(draft->shape);
}

/* Return the bytes of memory that the lanes of a draft of this shape need. */
size_t
bf_draft_size(BfGroupShape shape)
{
	return (size_t) shape.npages * BF_GRID_LANES * sizeof(BfDraftLane);
}

/* Add keys to the filter of one range. */
void
bf_draft_add(BfDraft *draft, unsigned range, const BfIndexKey *keys, size_t n)
{
	BfDraftLane *lanes = lanes_of(draft, range);
	uint32_t nlanes = bf_lanes_per_range(draft->shape);

	for (size_t i = 0; i < n; i++)
	{
		BfDraftLane *lane = &lanes[bf_lane_of(keys[i], nlanes)];
		uint64_t state = keys[i] | 1;

		for (unsigned j = bf_index_key_hashes(keys[i]); j > 0; j--)
		{
			unsigned row = bf_next_row(&state);

			lane->word[row / 64] |= UINT64_C(1) << row % 64;
		}
	}
}

/* Estimate a range's load (see sizing.h).  Returns 0 for a range that has overflowed. */
double
bf_draft_load(const BfDraft *draft, unsigned range)
{
	uint32_t nlanes = bf_lanes_per_range(draft->shape);

	if (bf_ranges_have(draft->overflowed, range))
		return 0;
	return bf_index_load(
		bf_bits_count((const uint8_t *) lanes_of(draft, range), nlanes * sizeof(BfDraftLane)),
		nlanes, nlanes);
}

/*
 * Copy the draft's bits and overflow marks for one page into that page's grid.  "page"
 * counts from the group's first.  Bits that the grid already has stay set.
 */
void
bf_draft_copy_out(const BfDraft *draft, uint32_t page, BfGrid *grid)
{
	BfGroupShape shape = draft->shape;

	Assert(page < shape.npages);
	for (unsigned lane = 0; lane < BF_GRID_LANES; lane++)
	{
		unsigned range = lane % shape.nranges;
		const BfDraftLane *from =
			&lanes_of(draft, range)[page * bf_lanes_per_page(shape) + lane / shape.nranges];

		for (unsigned i = 0; i < BF_LENGTHOF(from->word); i++)
			for (uint64_t bits = from->word[i]; bits != 0; bits &= bits - 1)
				bf_bit_set(grid->rows[i * 64 + (unsigned) __builtin_ctzll(bits)], lane);
		if (bf_ranges_have(draft->overflowed, range))
			bf_bit_set(grid->rows[BF_OVERFLOW_ROW], lane);
	}
}
