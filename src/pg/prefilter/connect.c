/*
 * connect.c
 *		Connect each BloomBuild to its join.
 *
 * A node cannot find its parent, so this is done from the top once the executor
 * has made them all.  One that is never connected gives no filter.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "executor/executor.h"
#include "nodes/nodeFuncs.h"

#include "pg/prefilter/build.h"
#include "pg/prefilter/connect.h"

static ExecutorStart_hook_type next_start_hook;

static bool
connect_nodes(PlanState *node, void *context)
{
	if (IsA(node, HashJoinState))
		bf_connect_builds((HashJoinState *) node);
	return planstate_tree_walker(node, connect_nodes, context);
}

static void
start_executor(QueryDesc *query, int eflags)
{
	if (next_start_hook != NULL)
		next_start_hook(query, eflags);
	else
		standard_ExecutorStart(query, eflags);

	/* Another extension may run the query without the server's nodes. */
	if (query->planstate != NULL)
		connect_nodes(query->planstate, NULL);
}

/* Install the hook that connects BloomBuilds to their joins when a query starts. */
void
bf_install_executor_hook(void)
{
	next_start_hook = ExecutorStart_hook;
	ExecutorStart_hook = start_executor;
}
