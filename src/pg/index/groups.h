/*
 * groups.h
 *		Measure how full a group is, and give pages to one that has none.
 */
#ifndef BF_INDEX_GROUPS_H
#define BF_INDEX_GROUPS_H

#include "core/index/draft.h"
#include "pg/index/directory.h"

/* From a sample of a group's pages */
typedef struct BfGroupSurvey
{
	double loads[BF_GRID_LANES]; /* of each range; 0 for one that has overflowed */
	uint32 bits;				 /* that are set in the sample */
	BfRanges overflowed;
	BfRanges refreshing;
} BfGroupSurvey;

extern BfGroupSurvey bf_survey_group(Relation index, const BfGroup *group);

/* Write shape.npages new pages for a group, with a draft's keys if it is given. */
extern void bf_write_group(Relation index, BfGroup *group, const BfDraft *draft,
						   BfRanges refreshing);

/* Make sure that a group with pages covers a table page.  "row_bits" are those of the row there. */
extern void bf_provide_group(Relation index, BlockNumber block, size_t row_bits);

/* End the last group if the ranges before this one have turned out far too full. */
extern void bf_review_last_group(Relation index, Relation table, const BfGroup *group,
								 unsigned range, BfIndexRate rate);

#endif
