/*
 * handle.h
 *		A join's filter, as the nodes that apply it see it.
 *
 * They need not know where it comes from: a BloomBuild in this process, or the
 * copy that a BloomShare brings to a parallel worker.
 */
#ifndef BF_HANDLE_H
#define BF_HANDLE_H

#include "access/xact.h"
#include "nodes/execnodes.h"

#include "pg/prefilter/join_filter.h"

typedef struct BfPrefilter BfPrefilter;

struct BfPrefilter
{
	/* The filter if it is ready, and otherwise NULL.  This reads no rows. */
	const BfJoinFilter *(*peek)(BfPrefilter *prefilter);

	/*
	 * The same, but first read the source early if the plan's budget allows.  "waiting"
	 * is the number of rows that the caller has let through for lack of the filter
	 * since it last asked, which is what pays for the reading.
	 */
	const BfJoinFilter *(*request)(BfPrefilter *prefilter, size_t waiting);

	PlanState *owner;  /* whose instrumentation has the figures for EXPLAIN */
	uint64 generation; /* counts the filters that have been built: a rescan may make another */

	/* The first answer of bf_prefilter_demand(), which stands until the filter is built anew */
	bool was_demanded;
	bool was_in_time;

	/* For a BloomSend: a bloomfilter value for each key, or NULL if none is to be sent */
	const Datum *sent_values;

	/* The BloomShare nodes that are waiting for the filter, or have passed it on */
	List *shares;
};

/*
 * The figures for EXPLAIN are kept in spare counters of a node's instrumentation, because
 * nothing else comes back from parallel workers.
 */
#define BF_REMOVED_COUNT(counts) ((counts)->nfiltered1)
#define BF_PAUSED_COUNT(counts) ((counts)->nfiltered2)
#define BF_TOTAL_BYTES(counts) ((counts)->ntuples2) /* over all loops */

/* The number of pages skipped by a BloomScan, or of partitions skipped by a BloomSkip. */
#define BF_SKIP_COUNT(counts) ((counts)->ntuples2)

/*
 * Find the filter whose handle is in this executor parameter.  Call this only after all the
 * plan's nodes have been initialized.  Returns NULL during an EvalPlanQual recheck, since the
 * changed row may have a key that the statement's snapshot, and so the filter, does not
 * include.
 */
static inline BfPrefilter *
bf_prefilter_find(const EState *estate, int handle)
{
	if (estate->es_epq_active != NULL)
		return NULL;
	return (BfPrefilter *) DatumGetPointer(estate->es_param_exec_vals[handle].value);
}

/*
 * Ask for the filter on behalf of a node that must apply it to all its rows or to none.  If the
 * filter is not available the first time that any such node asks, none of them gets it later.
 * The reason is that a group can have rows in several scans, which must all treat it alike.
 */
static inline const BfJoinFilter *
bf_prefilter_demand(BfPrefilter *prefilter)
{
	const BfJoinFilter *filter = prefilter->peek(prefilter);

	if (unlikely(!prefilter->was_demanded))
	{
		filter = prefilter->request(prefilter, 0);
		prefilter->was_demanded = true;
		prefilter->was_in_time = filter != NULL;
	}
	return prefilter->was_in_time ? filter : NULL;
}

/*
 * The key ranges to skip by, or NULL if there are none yet.  There are never any
 * under SERIALIZABLE, where reading less would change the predicate locks.
 */
static inline const BfKeyRanges *
bf_prefilter_ranges(BfPrefilter *prefilter, const BfFilterUse *use)
{
	const BfJoinFilter *filter;

	if (prefilter == NULL || IsolationIsSerializable())
		return NULL;
	filter = use->untested == BF_MAY_PASS_ANY ? prefilter->request(prefilter, 0) :
												bf_prefilter_demand(prefilter);
	return filter != NULL && filter->ranges->is_usable ? filter->ranges : NULL;
}

#endif
