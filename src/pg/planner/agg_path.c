/*
 * agg_path.c
 *		Put BloomAgg in the place of an Aggregate node that it can stand in for.
 *
 * The planner chooses how to read the table and whether to use workers, and we
 * then swap the node in its paths, at the same cost.  So a table that another
 * extension has claimed, or that an index serves better, is read as it would be.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/htup_details.h"
#include "catalog/pg_aggregate.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/planner.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "pg/aggregate/aggregate.h"
#include "pg/scan/agg.h"
#include "pg/scan/key_columns.h"
#include "pg/scan/scan.h"
#include "pg/planner/agg_path.h"
#include "pg/planner/scan_path.h"

static create_upper_paths_hook_type next_upper_paths_hook;

static bool
runs(Oid function, PGFunction code)
{
	FmgrInfo info;

	if (!OidIsValid(function))
		return false;
	fmgr_info(function, &info);
	return info.fn_addr == code;
}

/* The extension can be in any schema, so its aggregate is known by its code. */
static bool
is_bf_agg(Oid aggregate)
{
	HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggregate));
	Form_pg_aggregate form;
	bool result;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for aggregate %u", aggregate);
	form = (Form_pg_aggregate) GETSTRUCT(tuple);
	result = OidIsValid(get_func_support(form->aggtransfn)) &&
			 runs(form->aggtransfn, bf_agg_transition) && runs(form->aggfinalfn, bf_agg_final) &&
			 runs(form->aggserialfn, bf_agg_serialize);
	ReleaseSysCache(tuple);
	return result;
}

/* Where each of the key's columns is in the input's rows, or NIL if it is not just columns. */
static List *
key_positions(const Aggref *call, const Path *input)
{
	List *outputs = make_tlist_from_pathtarget(input->pathtarget);
	List *positions = NIL;
	ListCell *cell;

	foreach (cell, bf_key_columns(linitial_node(TargetEntry, call->args)->expr))
	{
		TargetEntry *entry = tlist_member(lfirst(cell), outputs);

		if (entry == NULL)
			return NIL;
		positions = lappend_int(positions, entry->resno);
	}
	return positions;
}

static List *
sizing_arguments(const Aggref *call)
{
	return list_delete_first(get_tlist_exprs(call->args, true));
}

/*
 * Can BloomAgg compute this call?  It evaluates the sizing arguments once, so they
 * must not vary.
 */
static bool
can_compute(const Aggref *call, const Path *input)
{
	Node *sizing;

	if (!IsA(call, Aggref) || call->aggfilter != NULL || call->aggdistinct != NIL ||
		call->aggorder != NIL || !is_bf_agg(call->aggfnoid))
		return false;
	sizing = (Node *) sizing_arguments(call);
	return key_positions(call, input) != NIL && !contain_var_clause(sizing) &&
		   !contain_volatile_functions(sizing) && !contain_subplans(sizing);
}

/* Does any part of the input come from a sequential scan of a heap? */
static bool
has_pages(PlannerInfo *root, Path *path)
{
	ListCell *cell;

	if (IsA(path, ProjectionPath))
		return has_pages(root, ((ProjectionPath *) path)->subpath);
	if (!IsA(path, AppendPath))
		return bf_is_bloom_scan_path(path) ||
			   (path->pathtype == T_SeqScan &&
				bf_is_heap(planner_rt_fetch(path->parent->relid, root)->relid));

	foreach (cell, ((AppendPath *) path)->subpaths)
		if (has_pages(root, lfirst(cell)))
			return true;
	return false;
}

static bool
outputs_bare_columns(const Plan *scan)
{
	ListCell *cell;

	foreach (cell, scan->targetlist)
	{
		const Var *column = (Var *) lfirst_node(TargetEntry, cell)->expr;

		if (!IsA(column, Var) || column->varattno <= 0)
			return false;
	}
	return true;
}

static Plan *
make_feeds(PlannerInfo *root, Plan *plan)
{
	ListCell *cell;

	if (IsA(plan, Append))
	{
		foreach (cell, ((Append *) plan)->appendplans)
			lfirst(cell) = make_feeds(root, lfirst(cell));
	}
	else if (bf_is_sequential_scan(plan) && outputs_bare_columns(plan) &&
			 bf_is_heap(planner_rt_fetch(((Scan *) plan)->scanrelid, root)->relid))
	{
		CustomScan *feed = bf_as_bloom_scan(plan);

		feed->methods = &bf_feed_methods;
		return &feed->scan.plan;
	}
	return plan;
}

/* The path's custom_private is its calls and its HAVING. */
static Plan *
create_plan(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *tlist, List *clauses,
			List *children)
{
	CustomScan *plan = makeNode(CustomScan);
	List *calls = linitial(path->custom_private);
	ListCell *cell;

	foreach (cell, calls)
	{
		plan->custom_exprs = lappend(plan->custom_exprs, sizing_arguments(lfirst(cell)));
		plan->custom_private = lappend(plan->custom_private,
									   key_positions(lfirst(cell), linitial(path->custom_paths)));
	}
	plan->custom_scan_tlist = add_to_flat_tlist(NIL, calls);
	plan->custom_plans = list_make1(make_feeds(root, linitial(children)));
	plan->scan.plan.targetlist = tlist;
	plan->scan.plan.qual = lsecond(path->custom_private);
	plan->methods = &bf_agg_methods;
	return &plan->scan.plan;
}

static const CustomPathMethods path_methods = {
	.CustomName = BF_AGG_NAME,
	.PlanCustomPath = create_plan,
};

/*
 * Return a BloomAgg path to replace an aggregate's, or the original if BloomAgg
 * cannot do its job.
 */
static Path *
stand_in_for(PlannerInfo *root, AggPath *agg)
{
	List *uses = pull_var_clause((Node *) list_make2(agg->path.pathtarget->exprs, agg->qual),
								 PVC_INCLUDE_AGGREGATES | PVC_INCLUDE_PLACEHOLDERS);
	List *calls = list_concat_unique(NIL, uses);
	CustomPath *path;
	ListCell *cell;

	foreach (cell, calls)
		if (!can_compute(lfirst(cell), agg->subpath))
			return &agg->path;
	if (calls == NIL || !has_pages(root, agg->subpath))
		return &agg->path;

	path = makeNode(CustomPath);
	path->path = agg->path;
	NodeSetTag(path, T_CustomPath);
	path->path.pathtype = T_CustomScan;
	path->custom_paths = list_make1(agg->subpath);
	path->custom_private = list_make2(calls, agg->qual);
	path->methods = &path_methods;
	return &path->path;
}

/*
 * Replace the aggregates that read rows, including those under one that combines
 * partial results.
 */
static Path *
replace_aggregates(PlannerInfo *root, Path *path)
{
	ListCell *cell;

	check_stack_depth();
	if (IsA(path, AggPath))
	{
		AggPath *agg = (AggPath *) path;

		if (!DO_AGGSPLIT_COMBINE(agg->aggsplit))
			return stand_in_for(root, agg);
		agg->subpath = replace_aggregates(root, agg->subpath);
	}
	else if (IsA(path, GatherPath))
		((GatherPath *) path)->subpath = replace_aggregates(root, ((GatherPath *) path)->subpath);
	else if (IsA(path, AppendPath))
		foreach (cell, ((AppendPath *) path)->subpaths)
			lfirst(cell) = replace_aggregates(root, lfirst(cell));
	return path;
}

static void
replace_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input, RelOptInfo *output,
			  void *extra)
{
	ListCell *cell;

	if (next_upper_paths_hook != NULL)
		next_upper_paths_hook(root, stage, input, output, extra);
	if (!bf_enable_scan || stage != UPPERREL_GROUP_AGG || root->parse->groupClause != NIL)
		return;
	foreach (cell, output->pathlist)
		lfirst(cell) = replace_aggregates(root, lfirst(cell));
}

/* Install the planner hook that swaps in BloomAgg. */
void
bf_install_agg_hook(void)
{
	next_upper_paths_hook = create_upper_paths_hook;
	create_upper_paths_hook = replace_paths;
}
