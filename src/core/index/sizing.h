/*
 * sizing.h
 *		How large an index's groups and filters should be.
 *
 * A range's load is the number of bits that its keys have set, counting a bit again
 * each time that another key sets it.  The unit is BF_LANE_BITS bits, the size of one lane
 * (see grid.h).  The load does not depend on the size of the range's filter.
 */
#ifndef BF_INDEX_SIZING_H
#define BF_INDEX_SIZING_H

#include "core/index/grid.h"

#define BF_MAX_GROUP_PAGES 2048
#define BF_MAX_RANGE_PAGES 128

/* The filter parameters that give a false positive rate. */
typedef struct BfIndexRate
{
	uint32_t hashes;
	float lane_load; /* the highest load per lane that meets the rate */
} BfIndexRate;

extern BfIndexRate bf_index_rate(double fpp);

extern double bf_index_load(uint64_t bits_set, uint32_t lanes_counted, uint32_t nlanes);

extern double bf_typical_load(const double *loads, size_t n, BfIndexRate rate, bool with_outliers);

extern double bf_pages_for_load(double load, BfIndexRate rate);
extern double bf_intended_load(BfGroupShape shape, BfIndexRate rate);

extern uint16_t bf_range_width(uint32_t first_block);
extern BfGroupShape bf_group_shape(uint32_t first_block, double load_per_page, double most_pages,
								   BfIndexRate rate);
extern BfGroupShape bf_shorten_shape(BfGroupShape shape, uint32_t nblocks);
extern size_t bf_ranges_to_keep(const double *loads, size_t n, double headroom, BfIndexRate rate);
extern unsigned bf_widening(const double *loads, size_t n, unsigned range_pages, double headroom,
							BfIndexRate rate);

extern uint32_t bf_group_pages(BfGroupShape shape, double load, BfIndexRate rate);

#endif
