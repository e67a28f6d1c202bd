/*
 * scan_path.c
 *		Offer BloomScan to the planner, where it is safe.
 *
 * BloomScan is a faster way to run a sequential scan, so it is offered only
 * beside one.  Where another extension has withdrawn or disabled that path, the
 * heap may not hold the table's rows, or the user has asked for another plan.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "utils/spccache.h"

#include "pg/prefilter/plan_data.h"
#include "pg/scan/probe_predicate.h"
#include "pg/scan/scan.h"
#include "pg/planner/barrier.h"
#include "pg/planner/safety.h"
#include "pg/planner/scan_path.h"

/*
 * The share of rows that is taken to pass a filter from a joined table.  It
 * only decides how to run that join, and has no effect on the join's estimate.
 */
#define JOINED_FILTER_PASSES 0.1

bool bf_enable_scan = true;

static set_rel_pathlist_hook_type next_pathlist_hook;

static Plan *create_plan(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *tlist,
						 List *clauses, List *children);

static const CustomPathMethods path_methods = {
	.CustomName = BF_SCAN_NAME,
	.PlanCustomPath = create_plan,
};

/*
 * A batched condition runs ahead of all others.  So it must not be one that
 * row-level security or a security barrier holds back: even its count of rows
 * removed, in EXPLAIN ANALYZE, would tell what the hidden rows hold.
 */
static bool
can_batch(RestrictInfo *clause, RelOptInfo *rel)
{
	BfProbeClause probe;
	ListCell *cell;

	if (!bf_match_probe(clause->clause, &probe) || !restriction_is_securely_promotable(clause, rel))
		return false;
	foreach (cell, probe.columns)
		if ((Index) lfirst_node(Var, cell)->varno != rel->relid)
			return false;

	/* Another relation's column will arrive as a parameter of a nested loop. */
	if (IsA(probe.filter, Var))
		return (Index) ((Var *) probe.filter)->varno != rel->relid;
	return IsA(probe.filter, Const) || IsA(probe.filter, Param);
}

/*
 * Cost a BloomScan as a sequential scan, and then scale the part that is spent on rows.  Every
 * row costs half of what evaluating the batched conditions would, and only rows that pass cost
 * anything more.  The total never exceeds that of a scan without those conditions, so that adding
 * a prefilter changes no other choice.
 */
static void
set_costs(PlannerInfo *root, Path *path, List *batched, List *others)
{
	RelOptInfo *rel = path->parent;
	Selectivity passes = clauselist_selectivity(root, batched, (int) rel->relid, JOIN_INNER, NULL);
	QualCost probing;
	QualCost checking;
	double page_cost;
	Cost rest_of_row;
	Cost unscaled;

	cost_seqscan(path, root, rel, path->param_info);
	if (list_difference_ptr(batched, rel->baserestrictinfo) != NIL)
	{
		passes *= JOINED_FILTER_PASSES;
		path->rows = clamp_row_est(path->rows * JOINED_FILTER_PASSES);
	}
	get_tablespace_page_costs(rel->reltablespace, NULL, &page_cost);
	unscaled = path->startup_cost + page_cost * rel->pages;

	cost_qual_eval(&probing, batched, root);
	cost_qual_eval(&checking, others, root);
	rest_of_row = cpu_tuple_cost + checking.per_tuple;
	if (probing.per_tuple > 0)
		path->total_cost =
			unscaled + (path->total_cost - unscaled) *
						   Min(rest_of_row, probing.per_tuple / 2 + passes * rest_of_row) /
						   (probing.per_tuple + rest_of_row);
}

/* Make a BloomScan path.  Returns NULL if no condition can be batched, or if any is volatile. */
static Path *
create_path(PlannerInfo *root, RelOptInfo *rel, Relids required_outer, int workers)
{
	ParamPathInfo *parameters = get_baserel_parampathinfo(root, rel, required_outer);
	List *clauses =
		list_concat_copy(rel->baserestrictinfo, parameters != NULL ? parameters->ppi_clauses : NIL);
	List *batched = NIL;
	CustomPath *path;
	ListCell *cell;

	foreach (cell, clauses)
		if (can_batch(lfirst(cell), rel))
			batched = lappend(batched, lfirst(cell));

	/* A volatile condition could tell that it was being shown fewer rows. */
	if (batched == NIL || contain_volatile_functions((Node *) clauses))
		return NULL;

	path = makeNode(CustomPath);
	path->path.pathtype = T_CustomScan;
	path->path.parent = rel;
	path->path.pathtarget = rel->reltarget;
	path->path.param_info = parameters;
	path->path.parallel_aware = workers > 0;
	path->path.parallel_safe = rel->consider_parallel;
	path->path.parallel_workers = workers;
	path->flags = CUSTOMPATH_SUPPORT_BACKWARD_SCAN | CUSTOMPATH_SUPPORT_PROJECTION;
	path->methods = &path_methods;
	set_costs(root, &path->path, batched, list_difference_ptr(clauses, batched));
	return &path->path;
}

/*
 * Insert a path, if there is one, in order of cost.  We avoid add_path(), which
 * would drop the paths that ours beats.  The server still needs those: it can
 * reparameterize them for a nested loop over partitions, but not ours.
 */
static void
offer(List **paths, Path *path)
{
	int position = 0;

	if (path == NULL)
		return;
	while (position < list_length(*paths) &&
		   compare_path_costs(list_nth(*paths, position), path, TOTAL_COST) <= 0)
		position++;
	*paths = list_insert_nth(*paths, position, path);
}

/* For each relation that supplies a filter in a join clause, add a path parameterized by it. */
static void
add_parameterized_paths(PlannerInfo *root, RelOptInfo *rel)
{
	Relids all_outers = NULL;
	ListCell *cell;

	foreach (cell, rel->joininfo)
	{
		RestrictInfo *clause = lfirst_node(RestrictInfo, cell);
		Relids outer;

		if (!can_batch(clause, rel) || !join_clause_is_movable_to(clause, rel))
			continue;
		outer = bms_union(bms_difference(clause->clause_relids, rel->relids), rel->lateral_relids);
		if (bms_is_empty(outer))
			continue;
		offer(&rel->pathlist, create_path(root, rel, outer, 0));

		/* With filters from several relations, it may pay to wait for them all. */
		if (!bms_is_subset(all_outers, outer))
			offer(&rel->pathlist, create_path(root, rel, bms_union(all_outers, outer), 0));
		all_outers = bms_add_members(all_outers, outer);
	}
}

static Path *
find_sequential_path(List *paths)
{
	ListCell *cell;

	foreach (cell, paths)
	{
		Path *path = lfirst(cell);

		if (path->pathtype == T_SeqScan && !bf_path_is_disabled(path))
			return path;
	}
	return NULL;
}

static void
add_paths(PlannerInfo *root, RelOptInfo *rel, Index rti, RangeTblEntry *rte)
{
	Path *partial;

	if (next_pathlist_hook != NULL)
		next_pathlist_hook(root, rel, rti, rte);

	/*
	 * Leave alone a table that the statement writes to.  Another extension may look for the
	 * server's own scan nodes to prepare it for the write, and only a TID scan can evaluate WHERE
	 * CURRENT OF.
	 */
	if (!bf_enable_scan || bms_is_member((int) rti, root->all_result_relids) ||
		find_sequential_path(rel->pathlist) == NULL || !bf_is_heap(rte->relid) ||
		bf_may_be_in_flattened_barrier(root, rel))
		return;

	add_parameterized_paths(root, rel);
	offer(&rel->pathlist, create_path(root, rel, rel->lateral_relids, 0));
	if ((partial = find_sequential_path(rel->partial_pathlist)) != NULL)
		offer(&rel->partial_pathlist, create_path(root, rel, NULL, partial->parallel_workers));
}

/* Make a BloomScan plan.  The planner passes the clauses in their order of evaluation. */
static Plan *
create_plan(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *tlist, List *clauses,
			List *children)
{
	CustomScan *plan = makeNode(CustomScan);
	BfScanData data = {0};
	ListCell *cell;

	foreach (cell, clauses)
	{
		RestrictInfo *clause = lfirst_node(RestrictInfo, cell);

		if (clause->pseudoconstant)
			continue;
		if (can_batch(clause, rel))
			data.batchable = lappend_int(data.batchable, list_length(plan->custom_exprs));
		plan->custom_exprs = lappend(plan->custom_exprs, clause->clause);
	}

	data.batchable = bf_add_batchable_comparisons(data.batchable, plan->custom_exprs);
	data.hides_rows = bf_has_hidden_rows(root, rel);
	bf_pack_scan_data(plan, &data);
	plan->scan.plan.targetlist = tlist;
	plan->scan.scanrelid = rel->relid;
	plan->flags = path->flags;
	plan->methods = &bf_scan_methods;
	return &plan->scan.plan;
}

/* Is this one of our BloomScan paths? */
bool
bf_is_bloom_scan_path(const Path *path)
{
	return IsA(path, CustomPath) && ((const CustomPath *) path)->methods == &path_methods;
}

/* Is this a Seq Scan or a BloomScan? */
bool
bf_is_sequential_scan(const Plan *plan)
{
	return IsA(plan, SeqScan) ||
		   (IsA(plan, CustomScan) && ((const CustomScan *) plan)->methods == &bf_scan_methods);
}

/* Convert a sequential scan of a heap to a BloomScan.  A BloomScan is returned as it is. */
CustomScan *
bf_as_bloom_scan(Plan *sequential)
{
	CustomScan *scan;
	BfScanData data = {0};

	if (!IsA(sequential, SeqScan))
		return (CustomScan *) sequential;

	scan = makeNode(CustomScan);
	scan->scan = *(Scan *) sequential;
	NodeSetTag(scan, T_CustomScan);
	scan->custom_exprs = scan->scan.plan.qual;
	scan->scan.plan.qual = NIL;
	data.batchable = bf_add_batchable_comparisons(NIL, scan->custom_exprs);
	data.compiles_late = !bf_expression_can_fail((Node *) scan->custom_exprs) &&
						 list_length(data.batchable) == list_length(scan->custom_exprs);
	bf_pack_scan_data(scan, &data);
	scan->custom_relids = bms_make_singleton((int) scan->scan.scanrelid);
	scan->methods = &bf_scan_methods;
	return scan;
}

/* Install the planner hook that offers BloomScan paths. */
void
bf_install_scan_hook(void)
{
	next_pathlist_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = add_paths;
}
