/*
 * handle.h
 *		A join's filter, as the scans that apply it see it.
 *
 * They need not know what fills it: the join's own hash table, or a side scan.
 */
#ifndef BF_HANDLE_H
#define BF_HANDLE_H

#include "nodes/execnodes.h"

#include "pg/prefilter/join_filter.h"

typedef struct BfPrefilter BfPrefilter;

struct BfPrefilter
{
	/*
	 * The filter, or NULL if every row must pass for now.  "waiting" is the number
	 * of rows that are about to pass untested if there is no filter.  A side
	 * filter is built once enough have..
	 */
	const BfJoinFilter *(*get)(BfPrefilter *prefilter, size_t waiting);

	bool given_up;	  /* there will be no filter */
	PlanState *owner; /* whose instrumentation has the figures for EXPLAIN */
};

/* Only a node's instrumentation comes back from workers, so its spare counters are used. */
#define BF_ROWS_REMOVED(counts) ((counts)->nfiltered1)

/* Rows that passed while the filter was paused. */
#define BF_ROWS_SKIPPED(counts) ((counts)->nfiltered2)

#define BF_TOTAL_BYTES(counts) ((counts)->ntuples2) /* over all loops */

/*
 * Find the filter whose handle is in this parameter.  All nodes must be set up.
 * Returns NULL during an EvalPlanQual recheck, since the changed row may have a
 * key that the statement's snapshot, and so the filter, does not include.
 */
static inline BfPrefilter *
bf_prefilter_find(const EState *estate, int handle)
{
	if (estate->es_epq_active != NULL)
		return NULL;
	return (BfPrefilter *) DatumGetPointer(estate->es_param_exec_vals[handle].value);
}

static inline void
bf_prefilter_count(BfPrefilter *prefilter, size_t removed, size_t skipped)
{
	Instrumentation *counts = prefilter->owner->instrument;

	if (counts == NULL)
		return;
	BF_ROWS_REMOVED(counts) += (double) removed;
	BF_ROWS_SKIPPED(counts) += (double) skipped;
}

#endif
