/*
 * vacuum.c
 *		The callbacks through which VACUUM and ANALYZE refresh an index (see refresh.c).
 *
 * ANALYZE refreshes too, because a table that gets only HOT updates may never be vacuumed:
 * pruning keeps its dead rows few, while their keys fill the index.
 *
 * A refresh evaluates the index's expressions, and starts subtransactions to do so.  Parallel
 * mode may forbid both, and VACUUM enters it to process other indexes.  In that case the refresh
 * is postponed until just before VACUUM commits, when it still has its locks.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "pg/index/storage/callbacks.h"
#include "pg/index/storage/refresh.h"

/* The OIDs of the indexes to refresh before this transaction commits */
static List *postponed = NIL;

/* Refresh an index as VACUUM would have: as its owner, in a security-restricted operation. */
static void
refresh_postponed(Oid index_id)
{
	Relation index = index_open(index_id, RowExclusiveLock);
	int guc_level = NewGUCNestLevel();
	Oid user;
	int security_context;

	GetUserIdAndSecContext(&user, &security_context);
	SetUserIdAndSecContext(index->rd_rel->relowner,
						   security_context | SECURITY_RESTRICTED_OPERATION);
	bf_restrict_search_path();
	PushActiveSnapshot(GetTransactionSnapshot());

	bf_refresh_index(index, GetAccessStrategy(BAS_VACUUM));

	PopActiveSnapshot();
	AtEOXact_GUC(false, guc_level);
	SetUserIdAndSecContext(user, security_context);
	index_close(index, NoLock);
}

static void
at_transaction_end(XactEvent event, void *unused)
{
	List *indexes = postponed;
	ListCell *cell;

	postponed = NIL;
	if (event == XACT_EVENT_PRE_COMMIT)
		foreach (cell, indexes)
			refresh_postponed(lfirst_oid(cell));
}

/* Register the callback for postponed refreshes.  Call this once, when the library is loaded. */
void
bf_init_index_vacuum(void)
{
	RegisterXactCallback(at_transaction_end, NULL);
}

/*
 * Return the statistics unchanged, or zeroed ones if there are none yet (ambulkdelete).  The
 * index points at pages, not rows, so it has nothing to remove and never calls "is_dead".
 */
IndexBulkDeleteResult *
bf_index_bulk_delete(IndexVacuumInfo *info, IndexBulkDeleteResult *stats,
					 IndexBulkDeleteCallback is_dead, void *context)
{
	return stats != NULL ? stats : palloc0(sizeof(IndexBulkDeleteResult));
}

/* Refresh an index where it needs that, and return its statistics (amvacuumcleanup). */
IndexBulkDeleteResult *
bf_index_vacuum_cleanup(IndexVacuumInfo *info, IndexBulkDeleteResult *stats)
{
	Relation index = info->index;
	bool is_partial = RelationGetIndexPredicate(index) != NIL;

	if (IsInParallelMode() && (is_partial || RelationGetIndexExpressions(index) != NIL))
	{
		MemoryContext caller_context = MemoryContextSwitchTo(TopTransactionContext);

		postponed = lappend_oid(postponed, RelationGetRelid(index));
		MemoryContextSwitchTo(caller_context);
	}
	else
		bf_refresh_index(index, info->strategy);

	/* We do not know how many rows a partial index has, so we report its previous count. */
	stats = bf_index_bulk_delete(info, stats, NULL, NULL);
	stats->num_pages = RelationGetNumberOfBlocks(index);
	stats->num_index_tuples = is_partial ? Max(0, index->rd_rel->reltuples) : info->num_heap_tuples;
	stats->estimated_count = info->estimated_count;
	return stats;
}
