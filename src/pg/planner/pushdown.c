/*
 * pushdown.c
 *		Take one hash join's keys down to the scans that could filter by them.
 *
 * A scan may drop a row if that removes nothing but rows which the join would
 * drop.  That holds only through nodes that pass each row on by itself, and
 * keep none: not through a limit, a window or a grouping, nor a node that stores
 * its rows for another reader or a later rescan, nor into the nullable side of
 * an outer join.  So we go through a few known nodes, and stop at any other.
 *
 * A scan gets a filter of whichever of the keys reach it as plain columns.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/clauses.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "pg/executor/join_keys.h"
#include "pg/executor/key_source.h"
#include "pg/executor/scan.h"
#include "pg/planner/pushdown.h"
#include "pg/planner/scan_path.h"

/* One join whose keys are on their way down. */
typedef struct Descent
{
	BfPushdown *pushdown;
	HashJoin *join;
	Plan *hash;
} Descent;

/*
 * Throughout, "columns" is a list of integers with one for each of the join's
 * keys: its position in the rows of some node, or 0 if it does not get that far.
 */

/* The position of a plain column of the given relation, or 0 for any other expression. */
static int
position_of(Expr *expr, int varno)
{
	const Var *column = (Var *) bf_strip_relabeling(expr);

	return IsA(column, Var) && column->varno == varno ? Max(column->varattno, 0) : 0;
}

/* From a node's output to its input.  Returns NIL if no key is left. */
static List *
trace_columns(const List *columns, const Plan *plan, int varno)
{
	List *traced = NIL;
	bool any = false;
	ListCell *cell;

	foreach (cell, columns)
	{
		TargetEntry *entry = get_tle_by_resno(plan->targetlist, (AttrNumber) lfirst_int(cell));

		traced = lappend_int(traced, entry != NULL ? position_of(entry->expr, varno) : 0);
		any |= llast_int(traced) > 0;
	}
	return any ? traced : NIL;
}

/* Past a node that drops rows, another extension's hash function would get values that it did not.
 */
static List *
keep_built_in_keys(const Descent *descent, const List *columns)
{
	List *kept = NIL;

	for (int i = 0; i < list_length(columns); i++)
		kept = lappend_int(kept,
						   bf_join_key_is_built_in(list_nth_oid(descent->join->hashoperators, i)) ?
							   list_nth_int(columns, i) :
							   0);
	return kept;
}

static CustomScan *
make_build(const Descent *descent, List *operators)
{
	Plan *input = outerPlan(descent->hash);
	CustomScan *build = makeNode(CustomScan);
	Plan *plan = &build->scan.plan;
	int nkeys = list_length(operators);
	double rows = Max(input->plan_rows, ((Hash *) descent->hash)->rows_total);

	/* The Hash node's own output is a plain list of its input's columns, as ours must be. */
	*plan = *input;
	NodeSetTag(plan, T_CustomScan);
	plan->plan_node_id = ++descent->pushdown->last_node_id;
	plan->parallel_aware = descent->hash->parallel_aware;
	plan->async_capable = false;
	plan->targetlist = copyObject(descent->hash->targetlist);
	plan->qual = plan->initPlan = NIL;
	plan->lefttree = input;
	plan->righttree = NULL;

	build->methods = &bf_build_methods;
	build->custom_exprs = list_truncate(copyObject(((Hash *) descent->hash)->hashkeys), nkeys);
	build->custom_private = list_make4(
		makeInteger(++descent->pushdown->last_filter_id), makeInteger((int) Min(rows, INT_MAX)),
		operators, list_truncate(list_copy(descent->join->hashcollations), nkeys));
	return build;
}

/* The id of the join's filter of these keys.  Its BloomBuild is added if it has none yet. */
static Node *
filter_id(const Descent *descent, const List *columns)
{
	List *operators = NIL;
	CustomScan *build = (CustomScan *) outerPlan(descent->hash);

	for (int i = 0; i < list_length(columns); i++)
		operators = lappend_oid(operators, list_nth_int(columns, i) > 0 ?
											   list_nth_oid(descent->join->hashoperators, i) :
											   InvalidOid);
	while (!OidIsValid(llast_oid(operators)))
		operators = list_delete_last(operators);

	for (; IsA(build, CustomScan) && build->methods == &bf_build_methods;
		 build = (CustomScan *) outerPlan(build))
		if (equal(list_nth(build->custom_private, BF_BUILD_OPERATORS), operators))
			return copyObject(list_nth(build->custom_private, BF_BUILD_ID));

	build = make_build(descent, operators);
	outerPlan(descent->hash) = &build->scan.plan;
	return copyObject(list_nth(build->custom_private, BF_BUILD_ID));
}

/*
 * A batch runs ahead of the scan's conditions.  So its hashing must be unable to
 * fail, and also be cheap unless there are none.
 */
static void
add_prefilter(const Descent *descent, CustomScan *scan, const List *columns)
{
	ListCell *prefilters = list_nth_cell(scan->custom_private, BF_SCAN_PREFILTERS);
	List *used = NIL;
	List *operators = NIL;
	List *collations = NIL;
	bool batched = true;

	for (int i = 0; i < list_length(columns); i++)
	{
		Oid opno = list_nth_oid(descent->join->hashoperators, i);
		Oid collation = list_nth_oid(descent->join->hashcollations, i);

		if (list_nth_int(columns, i) == 0)
			continue;
		used = lappend_int(used, list_nth_int(columns, i));
		operators = lappend_oid(operators, opno);
		collations = lappend_oid(collations, collation);
		batched &= scan->custom_exprs == NIL ? bf_join_key_is_built_in(opno) :
											   bf_join_key_is_common(opno, collation);
	}
	lfirst(prefilters) =
		lappend(lfirst(prefilters), list_make5(filter_id(descent, columns), makeBoolean(batched),
											   used, operators, collations));
}

/* To prepare a table for a write, an extension may look for the server's own scan nodes. */
static void
reach_scan(const Descent *descent, Plan **place, const List *columns)
{
	const PlannedStmt *statement = descent->pushdown->statement;
	const Scan *scan = (Scan *) *place;
	const RangeTblEntry *table = rt_fetch(scan->scanrelid, statement->rtable);

	columns = trace_columns(columns, &scan->plan, (int) scan->scanrelid);
	if (columns == NIL || BF_HAS_HIDDEN_ROWS(table) ||
		list_member_int(statement->resultRelations, (int) scan->scanrelid) ||
		!bf_is_heap(table->relid))
		return;
	*place = &bf_as_bloom_scan(*place)->scan.plan;
	add_prefilter(descent, (CustomScan *) *place, columns);
}

static bool
passes_outer_rows_singly(const Join *join)
{
	return join->jointype == JOIN_INNER || join->jointype == JOIN_LEFT ||
		   join->jointype == JOIN_SEMI || join->jointype == JOIN_ANTI;
}

/* The plan is given by its place in its parent, so that it can be replaced. */
static void
descend(const Descent *descent, Plan **place, const List *columns)
{
	Plan *plan = *place;
	ListCell *cell;

	if (plan == NULL || columns == NIL)
		return;
	check_stack_depth();

	switch (nodeTag(plan))
	{
		case T_HashJoin:
		case T_NestLoop:
			if (passes_outer_rows_singly((Join *) plan))
				descend(descent, &outerPlan(plan),
						trace_columns(keep_built_in_keys(descent, columns), plan, OUTER_VAR));
			break;
		case T_Result:
			if (plan->qual != NIL)
				columns = keep_built_in_keys(descent, columns);
			descend(descent, &outerPlan(plan), trace_columns(columns, plan, OUTER_VAR));
			break;
		case T_SubqueryScan:
			if (plan->qual != NIL)
				columns = keep_built_in_keys(descent, columns);
			descend(descent, &((SubqueryScan *) plan)->subplan,
					trace_columns(columns, plan, (int) ((Scan *) plan)->scanrelid));
			break;
		case T_Append:
			foreach (cell, ((Append *) plan)->appendplans)
				descend(descent, (Plan **) &lfirst(cell), columns);
			break;
		default:
			if (bf_is_sequential_scan(plan))
				reach_scan(descent, place, columns);
			break;
	}
}

static bool
drops_unmatched_probe_rows(const Join *join)
{
	return join->jointype == JOIN_INNER || join->jointype == JOIN_SEMI ||
		   bf_is_right_join(join->jointype);
}

void
bf_push_down_keys(BfPushdown *pushdown, HashJoin *join)
{
	Descent descent = {pushdown, join, innerPlan(join)};
	List *columns = NIL;
	ListCell *cell;

	/* BloomBuild evaluates the build side's keys again, which would run a subquery twice. */
	if (!drops_unmatched_probe_rows(&join->join) ||
		contain_subplans((Node *) castNode(Hash, descent.hash)->hashkeys))
		return;

	/* An operator that is not strict could match NULL keys. */
	foreach (cell, join->hashoperators)
		if (!op_strict(lfirst_oid(cell)))
			return;

	foreach (cell, join->hashkeys)
		columns = lappend_int(columns, position_of(lfirst(cell), OUTER_VAR));
	descend(&descent, &outerPlan(join), columns);
}
