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
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "access/transam.h"
#include "catalog/pg_type.h"

#include "pg/prefilter/build.h"
#include "pg/prefilter/join_keys.h"
#include "pg/prefilter/relay.h"
#include "pg/scan/key_source.h"
#include "pg/scan/scan.h"
#include "pg/planner/pushdown.h"
#include "pg/planner/scan_path.h"

/* One join whose keys are on their way down. */
typedef struct Descent
{
	BfPushdown *pushdown;
	HashJoin *join;
	Plan *hash;
	List *build_keys;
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
		kept =
			lappend_int(kept, list_nth_oid(descent->join->hashoperators, i) < FirstGenbkiObjectId ?
								  list_nth_int(columns, i) :
								  0);
	return kept;
}

static int
new_parameter(PlannedStmt *statement, Oid type)
{
	statement->paramExecTypes = lappend_oid(statement->paramExecTypes, type);
	return list_length(statement->paramExecTypes) - 1;
}

/* The join's filter of these keys.  Its BloomBuild is added if it has none yet. */
static BfBuildData
own_filter(const Descent *descent, BfBuildData data)
{
	Hash *hash = (Hash *) descent->hash;
	CustomScan *build = (CustomScan *) outerPlan(hash);

	data.computes_keys = true;
	for (; IsA(build, CustomScan) && build->methods == &bf_build_methods;
		 build = (CustomScan *) outerPlan(build))
	{
		if (bf_unpack_build_data(build).key_set == data.key_set)
			return bf_unpack_build_data(build);
		data.computes_keys = false;
		data.first_parameter = bf_unpack_build_data(build).first_parameter;
	}

	data.id = ++descent->pushdown->last_filter_id;
	data.handle = new_parameter(descent->pushdown->statement, InvalidOid);
	data.expected_rows = (int) Min(Max(hash->plan.plan_rows, hash->rows_total), INT_MAX);
	data.keeps_null_keys = descent->join->join.jointype == JOIN_RIGHT ||
						   descent->join->join.jointype == JOIN_RIGHT_ANTI;
	for (int i = 0; data.computes_keys && i < data.keys.count; i++)
	{
		Param *value = makeNode(Param);

		value->paramkind = PARAM_EXEC;
		value->paramtype = exprType(list_nth(hash->hashkeys, i));
		value->paramid = new_parameter(descent->pushdown->statement, value->paramtype);
		data.first_parameter = value->paramid - i;
		if (data.keys.column[i].position == 0)
			lfirst(list_nth_cell(hash->hashkeys, i)) = value;
	}

	build = bf_relay_plan(outerPlan(hash), &bf_build_methods, ++descent->pushdown->last_node_id);
	build->scan.plan.parallel_aware = hash->plan.parallel_aware;
	build->custom_exprs = descent->build_keys;
	bf_pack_build_data(build, &data);
	outerPlan(hash) = &build->scan.plan;
	return data;
}

/* A page is tested ahead of the scan's conditions, so its hashing must be unable to fail. */
static void
add_prefilter(const Descent *descent, CustomScan *scan, const List *columns)
{
	BfScanData data = bf_unpack_scan_data(scan);
	BfFilterUse use = {0};
	BfBuildData build = {.keys.count = list_length(columns)};

	for (int i = 0; i < list_length(columns); i++)
	{
		Oid opno = list_nth_oid(descent->join->hashoperators, i);
		BfKeyColumn probe;

		bf_join_key_describe(opno, list_nth_oid(descent->join->hashcollations, i), &probe,
							 &build.keys.column[i]);
		build.keys.column[i].position =
			(AttrNumber) position_of(list_nth(descent->build_keys, i), OUTER_VAR);
		probe.position = (AttrNumber) list_nth_int(columns, i);
		if (probe.position == 0)
			continue;
		build.key_set |= 1 << i;
		use.keys.column[use.keys.count++] = probe;
		use.comes_last |= opno >= FirstGenbkiObjectId;
	}
	build = own_filter(descent, build);
	use.id = build.id;
	use.handle = build.handle;
	data.filters = lappend(data.filters, &use);
	bf_pack_scan_data(scan, &data);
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
		   join->jointype == JOIN_RIGHT || join->jointype == JOIN_RIGHT_ANTI ||
		   join->jointype == JOIN_RIGHT_SEMI;
}

void
bf_push_down_keys(BfPushdown *pushdown, HashJoin *join)
{
	Descent descent = {pushdown, join, innerPlan(join),
					   list_copy(castNode(Hash, innerPlan(join))->hashkeys)};
	List *columns = NIL;
	ListCell *cell;

	if (!drops_unmatched_probe_rows(&join->join))
		return;

	/* An operator that is not strict could match NULL keys. */
	foreach (cell, join->hashoperators)
		if (!op_strict(lfirst_oid(cell)))
			return;

	foreach (cell, join->hashkeys)
		columns = lappend_int(columns, position_of(lfirst(cell), OUTER_VAR));
	descend(&descent, &outerPlan(join), list_truncate(columns, BF_MAX_KEYS));
}
