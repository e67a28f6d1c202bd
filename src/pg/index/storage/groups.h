/*
 * groups.h
 *		Measure how full a group is, and give pages to one that has none.
 */
#ifndef BF_INDEX_GROUPS_H
#define BF_INDEX_GROUPS_H

#include "core/index/draft.h"
#include "pg/index/storage/directory.h"

/* How full a group is, judged from a sample of its pages. */
typedef struct BfGroupSurvey
{
	double loads[BF_GRID_LANES]; /* each range's load; 0 if it has overflowed */
	double total_load;
	uint32 bits; /* number of bits set in the sampled pages */
	BfRanges overflowed;
	BfRanges refreshing;
} BfGroupSurvey;

extern BfGroupSurvey bf_survey_group(Relation index, const BfGroup *group);

extern void bf_write_group(Relation index, BfGroup *group, const BfDraft *draft,
						   BfRanges refreshing);

extern void bf_provide_group(Relation index, BlockNumber block, size_t row_bits);

extern void bf_review_last_group(Relation index, Relation table, const BfGroup *group,
								 unsigned range, BfIndexRate rate);

#endif
