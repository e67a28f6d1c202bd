/*
 * agg_space.c
 *		Tell the planner how much memory a group of one of our aggregates takes.
 *
 * A hash aggregate starts groups while it has memory to spare, and cannot stop
 * them from growing afterwards.  Only the size that it was told to expect keeps
 * it from starting too many.  CREATE AGGREGATE can declare one size for all
 * calls, but ours range from bytes to hundreds of megabytes.
 *
 * The planner asks for a transition function's cost just before it adds up the
 * sizes of the states, so that is when each call's size is filled in.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "utils/memutils.h"
#include "utils/selfuncs.h"

#include "pg/planner/agg_space.h"

static double
rows_per_group(PlannerInfo *root)
{
	Relids relids = bf_query_relids(root);
	List *columns = get_sortgrouplist_exprs(root->parse->groupClause, root->processed_tlist);
	int relid;
	RelOptInfo *input = bms_get_singleton_member(relids, &relid) ? find_base_rel(root, relid) :
																   find_join_rel(root, relids);

	if (input == NULL)
		return 1;
	return input->rows / estimate_num_groups(root, columns, input->rows, NULL, NULL);
}

/* Get the value of a call's argument.  Returns false if it is absent, NULL or not a constant. */
bool
bf_known_argument(List *arguments, int position, Datum *value)
{
	Const *argument;

	if (position >= list_length(arguments))
		return false;
	argument = (Const *) list_nth_node(TargetEntry, arguments, position)->expr;
	if (!IsA(argument, Const) || argument->constisnull)
		return false;
	*value = argument->constvalue;
	return true;
}

/*
 * The whole body of a transition function's support function.  It sets the size of
 * each call's state by "estimate", and leaves the function's cost as it was
 * declared.
 */
Datum
bf_declare_agg_space(FunctionCallInfo fcinfo, BfGroupMemory estimate)
{
	SupportRequestCost *request = (SupportRequestCost *) PG_GETARG_POINTER(0);
	ListCell *cell;

	if (!IsA(request, SupportRequestCost) || request->root == NULL ||
		request->root->parse->groupClause == NIL)
		PG_RETURN_POINTER(NULL);

	foreach (cell, request->root->aggtransinfos)
	{
		AggTransInfo *call = lfirst(cell);

		if (call->transfn_oid == request->funcid && call->aggtransspace == 0)
		{
			double bytes = estimate(request->root, call->args, rows_per_group(request->root));

			call->aggtransspace = (int32) Min(bytes, MaxAllocSize);
		}
	}
	PG_RETURN_POINTER(NULL);
}
