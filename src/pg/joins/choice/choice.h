/*
 * choice.h
 *		Choose, among the sound filters, those that are expected to pay.
 */
#ifndef BF_CHOICE_H
#define BF_CHOICE_H

#include "pg/joins/sound/skipping.h"

typedef struct BfChoice
{
	const BfCandidate *candidate;
	const char *obstacle; /* why it is not worth having, or NULL if it is chosen */

	List *nodes; /* those of the target's nodes that are to apply it */
	BfSkipping skipping;
	BfBudget budget;
	bool is_side;	/* false for the filter that a hash join fills as it builds */
	double rows;	/* the number of rows that the source is expected to give */
	double passing; /* the share of rows expected to pass, or 1 if that was not worked out */
	/* A remote target is sent no filter if the source has more rows than this. */
	int most_sent_rows;
} BfChoice;

#define BF_SIDE_FILTERS_SETTING "bloomfilter.enable_side_filters"
#define BF_SKIPPING_SETTING "bloomfilter.enable_skipping"

extern bool bf_enable_side_filters;
extern bool bf_enable_skipping;
extern bool bf_debug_all_filters;

extern List *bf_choose_filters(const BfStatement *statement, const BfJoinCandidates *join);

#endif
