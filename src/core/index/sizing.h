/*
 * sizing.h
 *		How large an index's groups and filters should be.
 *
 * A range's load is the number of bits that its keys have set, counting a bit again
 * each time that another key sets it.  It is given in lanes: a load of 1 is as many
 * bits as one lane has.  It does not depend on the size of the range's filter.
 */
#ifndef BF_INDEX_SIZING_H
#define BF_INDEX_SIZING_H

#include "core/index/grid.h"

#define BF_MAX_GROUP_PAGES 2048
#define BF_MAX_RANGE_PAGES 128

/* What meets a rate of false positives in the least space. */
typedef struct BfIndexRate
{
	uint32_t hashes;
	float lane_load; /* the load that each lane may have */
} BfIndexRate;

extern BfIndexRate bf_index_rate(double fpp);

/* The load of a range that has "nlanes", from the bits that are set in some of them. */
extern double bf_index_load(uint64_t bits_set, uint32_t lanes_counted, uint32_t nlanes);

/*
 * The load that, if every range had it, would give the same false positives as these do.
 * Empty ranges do not count.  Unless "with_outliers", the two highest are taken to be no
 * higher than the third.
 */
extern double bf_typical_load(const double *loads, size_t n, BfIndexRate rate, bool with_outliers);

/* For a group that starts at this page of the table.  Its "npages" is left at 0. */
extern BfGroupShape bf_group_shape(uint32_t first_block, double load_per_page, BfIndexRate rate);

/* The index pages that such a group needs if each range has this load. */
extern uint32_t bf_group_pages(BfGroupShape shape, double load, BfIndexRate rate);

#endif
