/*
 * connect.c
 *		Connect each BloomBuild to its join and to the scans that use its filter.
 *
 * A node cannot find its parent, so this is done from the top once the executor
 * has made them all.  A node that is never connected passes every row.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "executor/executor.h"
#include "nodes/nodeFuncs.h"

#include "pg/executor/connect.h"
#include "pg/executor/scan.h"

static ExecutorStart_hook_type next_start_hook;

/* The context is a List of the BloomBuilds of the joins above this node. */
static bool
connect_nodes(PlanState *node, void *context)
{
	List *builds = context;
	BfPrefilters *prefilters = bf_scan_prefilters(node);

	if (prefilters != NULL)
		bf_prefilters_connect(prefilters, builds);
	else if (IsA(node, HashJoinState))
	{
		PlanState *below = innerPlanState(node);
		BfBuildState *build;

		while ((build = bf_as_build(below = outerPlanState(below))) != NULL)
		{
			bf_build_set_join(build, (HashJoinState *) node);
			builds = lappend(list_copy(builds), build);
		}
	}
	return planstate_tree_walker(node, connect_nodes, builds);
}

static void
start_executor(QueryDesc *query, int eflags)
{
	MemoryContext caller_context;

	if (next_start_hook != NULL)
		next_start_hook(query, eflags);
	else
		standard_ExecutorStart(query, eflags);

	/* Another extension may run the query without the server's nodes. */
	if (query->planstate == NULL)
		return;
	caller_context = MemoryContextSwitchTo(query->estate->es_query_cxt);
	connect_nodes(query->planstate, NIL);
	MemoryContextSwitchTo(caller_context);
}

void
bf_install_executor_hook(void)
{
	next_start_hook = ExecutorStart_hook;
	ExecutorStart_hook = start_executor;
}
