/*
 * hooks.c
 *		What the nodes of a prefiltered plan need from the executor as a whole.
 *
 * A node cannot find its parent, tell how many rows the client wants, or see the end
 * of the statement.  These hooks do that for them.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "executor/executor.h"
#include "nodes/nodeFuncs.h"

#include "pg/prefilter/build.h"
#include "pg/prefilter/early.h"
#include "pg/prefilter/hooks.h"
#include "pg/prefilter/stats.h"

static ExecutorStart_hook_type next_start_hook;
static ExecutorRun_hook_type next_run_hook;
static ExecutorEnd_hook_type next_end_hook;

static bool
connect_nodes(PlanState *node, void *context)
{
	if (IsA(node, HashJoinState) || IsA(node, MergeJoinState) || IsA(node, NestLoopState))
		bf_connect_builds((JoinState *) node);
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

/*
 * Record in bf_is_fetching_all whether this run fetches every row.  After an error the old
 * value is not restored, which can affect the speed of one statement but not its result.
 */
static void
run_executor(BF_RUN_PARAMETERS)
{
	bool outer_fetches_all = bf_is_fetching_all;

	bf_is_fetching_all = count == 0;
	if (next_run_hook != NULL)
		next_run_hook(BF_RUN_ARGUMENTS);
	else
		standard_ExecutorRun(BF_RUN_ARGUMENTS);
	bf_is_fetching_all = outer_fetches_all;
}

static void
end_executor(QueryDesc *query)
{
	if (next_end_hook != NULL)
		next_end_hook(query);
	else
		standard_ExecutorEnd(query);
	bf_flush_join_counts();
}

/* Install the hooks for the start, each run and the end of a statement. */
void
bf_install_executor_hooks(void)
{
	next_start_hook = ExecutorStart_hook;
	ExecutorStart_hook = start_executor;
	next_run_hook = ExecutorRun_hook;
	ExecutorRun_hook = run_executor;
	next_end_hook = ExecutorEnd_hook;
	ExecutorEnd_hook = end_executor;
}
