/*
 * estimates.h
 *		How much a filter is expected to remove, and what its target and source cost.
 */
#ifndef BF_ESTIMATES_H
#define BF_ESTIMATES_H

#include <math.h>

#include "optimizer/cost.h"

#include "pg/joins/sound/candidates.h"

/* Totals over some nodes of a target, for one run in one process. */
typedef struct BfTargetSize
{
	double rows;
	double pages; /* of their tables */
	Cost cost;
} BfTargetSize;

/* What building a filter takes. */
typedef struct BfSourceSize
{
	double rows;
	Cost cost;		/* of reading them */
	Cost key_cost;	/* of computing their keys */
	Cost hold_cost; /* of putting them in a tuplestore and taking them out again */
} BfSourceSize;

/* Before version 18, a plan's cost has a huge penalty for each use of a disabled method. */
static inline Cost
bf_without_penalty(Cost cost)
{
	return fmod(cost, disable_cost);
}

static inline Cost
bf_total_cost(const Plan *plan)
{
	return bf_without_penalty(plan->total_cost);
}

extern BfTargetSize bf_target_size(List *nodes);
extern BfSourceSize bf_source_size(const BfCandidate *candidate);
extern double bf_source_pages(const BfStatement *statement, const BfCandidate *candidate);
extern double bf_share_passing(const BfStatement *statement, const BfCandidate *candidate);
extern bool bf_is_ready_at_start(const BfCandidate *candidate);

#endif
