/*
 * grid.h
 *		The bits of an index's filter page, and where a key goes in them.
 *
 * A range is a run of table pages that share one Bloom filter.  A group is a run of ranges whose
 * filters are stored together, in consecutive index pages.  Each of those pages holds a grid of
 * bits.  A column of the grid is called a lane, and belongs to one range.  A key sets a few bits,
 * all in one lane.  See docs/index-internals.md for more.
 *
 * Stored indexes depend on every position that is computed here.
 */
#ifndef BF_GRID_H
#define BF_GRID_H

#include "core/base/assert.h"
#include "core/base/bytes.h"

#define BF_GRID_LANES 128
#define BF_LANE_BITS 508	/* keys set bits only in the rows below this */
#define BF_OVERFLOW_ROW 508 /* marks a range in which a table row has too many keys */
#define BF_REFRESH_ROW 509	/* marks a range whose filter is being rebuilt */
#define BF_GRID_ROWS 510

typedef struct BfGrid
{
	uint8_t rows[BF_GRID_ROWS][BF_GRID_LANES / 8];
} BfGrid;

/* A key's hash.  Its lowest 5 bits are replaced by the number of filter bits that the key sets. */
typedef uint64_t BfIndexKey;

#define BF_MAX_INDEX_HASHES 31

typedef struct BfGroupShape
{
	uint16_t range_pages; /* table pages in each range */
	uint16_t nranges;	  /* a power of two, up to BF_GRID_LANES */
	uint32_t npages;	  /* index pages in the group */
} BfGroupShape;

/* A set of a group's ranges, with one bit for each. */
typedef struct BfRanges
{
	uint64_t word[2];
} BfRanges;

/*
 * Make a key from a hash.  "hashes" is the number of bits that the key sets in a grid, and
 * must be at most BF_MAX_INDEX_HASHES.
 */
static inline BfIndexKey
bf_index_key(uint64_t hash, unsigned hashes)
{
	return (hash & ~(uint64_t) BF_MAX_INDEX_HASHES) | hashes;
}

/* Return the number of grid rows in which a key sets a bit.  A row may be chosen twice. */
static inline unsigned
bf_index_key_hashes(BfIndexKey key)
{
	return key & BF_MAX_INDEX_HASHES;
}

/* Return the number of lanes that each range has in one page of its group. */
static inline uint32_t
bf_lanes_per_page(BfGroupShape shape)
{
	return BF_GRID_LANES / shape.nranges;
}

/* Return the number of lanes that each range has in all the pages of its group. */
static inline uint32_t
bf_lanes_per_range(BfGroupShape shape)
{
	return shape.npages * bf_lanes_per_page(shape);
}

/*
 * Choose a key's lane, from 0 to nlanes - 1.  A larger key never gets an earlier lane, so
 * sorting keys also sorts them by lane and by page.
 */
static inline uint32_t
bf_lane_of(BfIndexKey key, uint32_t nlanes)
{
	return (uint32_t) ((key >> 32) * nlanes >> 32);
}

/* Return the page that holds a key's bits, counting from the group's first. */
static inline uint32_t
bf_page_of(BfIndexKey key, BfGroupShape shape)
{
	return bf_lane_of(key, shape.npages);
}

/* Return the next grid row that a key sets, and advance "state", which must start as key | 1. */
static inline unsigned
bf_next_row(uint64_t *state)
{
	*state *= UINT64_C(0xd1342543de82ef95);
	return (unsigned) ((*state >> 32) * BF_LANE_BITS >> 32);
}

/* Test whether a set includes a range. */
static inline bool
bf_ranges_have(BfRanges ranges, unsigned range)
{
	return ranges.word[range / 64] >> range % 64 & 1;
}

/* Add a range to a set. */
static inline void
bf_ranges_add(BfRanges *ranges, unsigned range)
{
	ranges->word[range / 64] |= UINT64_C(1) << range % 64;
}

/* Test whether a set has no ranges. */
static inline bool
bf_ranges_are_empty(BfRanges ranges)
{
	return (ranges.word[0] | ranges.word[1]) == 0;
}

/* Return the intersection of two sets. */
static inline BfRanges
bf_ranges_in_both(BfRanges a, BfRanges b)
{
	return (BfRanges){{a.word[0] & b.word[0], a.word[1] & b.word[1]}};
}

/* Return the union of two sets. */
static inline BfRanges
bf_ranges_in_either(BfRanges a, BfRanges b)
{
	return (BfRanges){{a.word[0] | b.word[0], a.word[1] | b.word[1]}};
}

/* Return the ranges of "a" that are not in "b". */
static inline BfRanges
bf_ranges_without(BfRanges a, BfRanges b)
{
	return (BfRanges){{a.word[0] & ~b.word[0], a.word[1] & ~b.word[1]}};
}

extern BfRanges bf_all_ranges(BfGroupShape shape);

extern BfRanges bf_grid_test(const BfGrid *grid, BfGroupShape shape, BfIndexKey key);

extern BfRanges bf_grid_marked(const BfGrid *grid, BfGroupShape shape, unsigned row);

extern size_t bf_grid_lacks(const BfGrid *grid, BfGroupShape shape, unsigned range, BfIndexKey key,
							uint16_t *bits);
extern size_t bf_grid_lacks_overflow(const BfGrid *grid, BfGroupShape shape, unsigned range,
									 uint16_t *bits);

extern void bf_grid_start_refresh(BfGrid *grid, BfGroupShape shape, BfRanges ranges);
extern void bf_grid_end_refresh(BfGrid *grid, BfGroupShape shape, BfRanges ranges);

extern void bf_grid_count(const BfGrid *grid, uint32_t counts[BF_GRID_LANES]);

#endif
