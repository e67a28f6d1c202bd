/*
 * bf_neighbor.c
 *		A stand-in for the other extensions that a server may have loaded.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "access/transam.h"
#include "executor/executor.h"
#include "fmgr.h"
#include "optimizer/cost.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/planner.h"
#include "storage/shmem.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#if PG_VERSION_NUM < 170000
#define TransamVariables ShmemVariableCache
#endif

PG_MODULE_MAGIC;

PG_FUNCTION_INFO_V1(set_next_oid);
PG_FUNCTION_INFO_V1(use_up_shared_memory);
PG_FUNCTION_INFO_V1(other_table_handler);

extern void _PG_init(void); /* NOLINT: the server chose the name */

static char *claimed_table;
static set_rel_pathlist_hook_type next_pathlist_hook;
static planner_hook_type next_planner_hook;
static ExecutorStart_hook_type next_start_hook;
static ExecutorEnd_hook_type next_end_hook;

/*
 * As TimescaleDB does for a compressed chunk, withdraw a table's paths and
 * offer a dearer one of our own.  This one reads the table through an index.
 */
static void
claim_table(PlannerInfo *root, RelOptInfo *rel, Index rti, RangeTblEntry *rte)
{
	ListCell *cell;

	if (next_pathlist_hook != NULL)
		next_pathlist_hook(root, rel, rti, rte);
	if (rte->rtekind != RTE_RELATION || strcmp(get_rel_name(rte->relid), claimed_table) != 0)
		return;

	rel->pathlist = rel->partial_pathlist = NIL;
	foreach (cell, rel->indexlist)
		add_path(rel, (Path *) create_index_path(root, lfirst(cell), NIL, NIL, NIL, NIL,
												 ForwardScanDirection, false, NULL, 1, false));
}

/*
 * As Citus does, keep a copy of whatever plan the hooks before ours have made.  A comment
 * in the query can have a setting changed meanwhile, as pg_hint_plan does, or have the
 * planner's memory freed afterwards.
 */
static PlannedStmt *
copy_plan(Query *query, const char *text, int options, ParamListInfo parameters)
{
	MemoryContext caller_context = CurrentMemoryContext;
	MemoryContext scratch = NULL;
	int level = NewGUCNestLevel();
	PlannedStmt *statement;

	if (text != NULL && strstr(text, "/* hint */") != NULL)
		set_config_option("bloomfilter.prefilter_joins", "off", PGC_USERSET, PGC_S_SESSION,
						  GUC_ACTION_SAVE, true, 0, false);
	if (text != NULL && strstr(text, "/* scratch */") != NULL)
	{
		scratch = AllocSetContextCreate(caller_context, "bf_neighbor", ALLOCSET_DEFAULT_SIZES);
		MemoryContextSwitchTo(scratch);
	}
	statement = next_planner_hook != NULL ? next_planner_hook(query, text, options, parameters) :
											standard_planner(query, text, options, parameters);
	AtEOXact_GUC(true, level);
	MemoryContextSwitchTo(caller_context);
	statement = copyObject(statement);
	if (scratch != NULL)
		MemoryContextDelete(scratch);

	if (text != NULL && strstr(text, "/* report */") != NULL)
		elog(NOTICE, "bf_neighbor planned this");
	return statement;
}

/* A comment in the query has it read every version of each row, with a snapshot that is not MVCC.
 */
static void
change_snapshot(QueryDesc *query, int eflags)
{
	if (next_start_hook != NULL)
		next_start_hook(query, eflags);
	else
		standard_ExecutorStart(query, eflags);
	if (strstr(query->sourceText, "/* all versions */") == NULL)
		return;
	UnregisterSnapshot(query->estate->es_snapshot);
	query->estate->es_snapshot = SnapshotAny;
}

static void
end_with_own_snapshot(QueryDesc *query)
{
	if (query->estate->es_snapshot == SnapshotAny)
		query->estate->es_snapshot = InvalidSnapshot;
	if (next_end_hook != NULL)
		next_end_hook(query);
	else
		standard_ExecutorEnd(query);
}

/* The heap's own function refuses the tables of other methods.  Ours are indexed while empty. */
static double
index_no_rows(Relation table, Relation index, struct IndexInfo *info, bool allow_sync,
			  bool any_visible, bool progress, BlockNumber start, BlockNumber blocks,
			  IndexBuildCallback callback, void *state, TableScanDesc scan)
{
	return 0;
}

/* A table access method that, for all the server can tell, is not the heap. */
Datum
other_table_handler(PG_FUNCTION_ARGS)
{
	static TableAmRoutine routine;

	routine = *GetHeapamTableAmRoutine();
	routine.index_build_range_scan = index_no_rows;
	PG_RETURN_POINTER(&routine);
}

/* What the counter would come round to after four billion more ids. */
Datum
set_next_oid(PG_FUNCTION_ARGS)
{
	TransamVariables->nextOid = PG_GETARG_OID(0);
	TransamVariables->oidCount = 0;
	PG_RETURN_VOID();
}

/* What a lock table does when it overflows. */
Datum
use_up_shared_memory(PG_FUNCTION_ARGS)
{
	while (ShmemAllocNoError(1) != NULL)
		continue;
	PG_RETURN_VOID();
}

void
_PG_init(void)
{
	DefineCustomStringVariable("bf_neighbor.claim", "Names the table to take over.", NULL,
							   &claimed_table, "", PGC_USERSET, 0, NULL, NULL, NULL);
	next_pathlist_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = claim_table;
	next_planner_hook = planner_hook;
	planner_hook = copy_plan;
	next_start_hook = ExecutorStart_hook;
	ExecutorStart_hook = change_snapshot;
	next_end_hook = ExecutorEnd_hook;
	ExecutorEnd_hook = end_with_own_snapshot;
}
