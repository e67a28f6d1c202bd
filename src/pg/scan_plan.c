/*
 * scan_plan.c
 *		Offer BloomScan to the planner, where it is safe.
 */
#include "postgres.h"

#include "compat.h"

#include "access/table.h"
#include "access/tableam.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "utils/lsyscache.h"
#include "utils/spccache.h"

#include "probe.h"
#include "scan.h"

bool bf_enable_scan = true;

static set_rel_pathlist_hook_type next_pathlist_hook;

static Plan *create_plan(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *tlist,
						 List *clauses, List *children);

static const CustomPathMethods path_methods = {
	.CustomName = BF_SCAN_NAME,
	.PlanCustomPath = create_plan,
};

static const CustomScanMethods plan_methods = {
	.CustomName = BF_SCAN_NAME,
	.CreateCustomScanState = bf_scan_create_state,
};

/* The extension can be in any schema, so its function is known by its code. */
static bool
is_bf_contains(Oid function)
{
	FmgrInfo info;

	if (!OidIsValid(get_func_support(function)))
		return false;
	fmgr_info(function, &info);
	return info.fn_addr == bf_contains;
}

static Expr *
strip_relabeling(Expr *expr)
{
	while (IsA(expr, RelabelType))
		expr = ((RelabelType *) expr)->arg;
	return expr;
}

bool
bf_match_condition(Expr *clause, BfCondition *condition)
{
	condition->negated = is_notclause(clause);
	condition->call = (FuncExpr *) (condition->negated ? get_notclausearg(clause) : clause);
	if (!is_funcclause(condition->call) || list_length(condition->call->args) != 2)
		return false;

	condition->filter = strip_relabeling(linitial(condition->call->args));
	condition->column = (Var *) strip_relabeling(lsecond(condition->call->args));
	return IsA(condition->column, Var) && condition->column->varattno > 0 &&
		   is_bf_contains(condition->call->funcid);
}

/*
 * A batched condition runs ahead of all others.  So it must not be one that
 * row-level security or a security barrier holds back: even its count of rows
 * removed, in EXPLAIN ANALYZE, would tell what the hidden rows hold.
 */
static bool
can_batch(RestrictInfo *clause, RelOptInfo *rel)
{
	BfCondition condition;

	if (!bf_match_condition(clause->clause, &condition) ||
		(Index) condition.column->varno != rel->relid ||
		!restriction_is_securely_promotable(clause, rel))
		return false;

	/* Another relation's column will arrive as a parameter of a nested loop. */
	if (IsA(condition.filter, Var))
		return (Index) ((Var *) condition.filter)->varno != rel->relid;
	return IsA(condition.filter, Const) || IsA(condition.filter, Param);
}

/*
 * Cost a sequential scan, and scale the part of it that is spent on rows.  Here
 * every row costs half of what evaluating the batched conditions would, and
 * only those that pass cost anything more.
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
	get_tablespace_page_costs(rel->reltablespace, NULL, &page_cost);
	unscaled = path->startup_cost + page_cost * rel->pages;

	cost_qual_eval(&probing, batched, root);
	cost_qual_eval(&checking, others, root);
	rest_of_row = cpu_tuple_cost + checking.per_tuple;
	if (probing.per_tuple > 0)
		path->total_cost = unscaled + (path->total_cost - unscaled) *
										  (probing.per_tuple / 2 + passes * rest_of_row) /
										  (probing.per_tuple + rest_of_row);
}

/* Returns NULL if nothing can be batched. */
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
	{
		RestrictInfo *clause = lfirst_node(RestrictInfo, cell);

		/* Only a TID scan can evaluate WHERE CURRENT OF. */
		if (IsA(clause->clause, CurrentOfExpr))
			return NULL;
		if (can_batch(clause, rel))
			batched = lappend(batched, clause);
	}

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

static bool
offer(PlannerInfo *root, RelOptInfo *rel, Relids required_outer)
{
	Path *path = create_path(root, rel, required_outer, 0);

	if (path == NULL)
		return false;
	add_path(rel, path);
	return true;
}

/* Add a path that takes its filter from each relation that is joined by one. */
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
		offer(root, rel, outer);

		/* With filters from several relations, it may pay to wait for them all. */
		if (!bms_is_subset(all_outers, outer))
			offer(root, rel, bms_union(all_outers, outer));
		all_outers = bms_add_members(all_outers, outer);
	}
}

static bool
is_plain_heap(RelOptInfo *rel, RangeTblEntry *rte)
{
	Relation table;
	bool is_heap;

	if (rte->rtekind != RTE_RELATION || rte->inh || rte->tablesample != NULL || IS_DUMMY_REL(rel))
		return false;
	table = table_open(rte->relid, NoLock);
	is_heap = table->rd_tableam == GetHeapamTableAmRoutine();
	table_close(table, NoLock);
	return is_heap;
}

static void
add_paths(PlannerInfo *root, RelOptInfo *rel, Index rti, RangeTblEntry *rte)
{
	Path *path;

	if (next_pathlist_hook != NULL)
		next_pathlist_hook(root, rel, rti, rte);

	/* Whoever turns sequential scans off does not want this one either. */
	if (!bf_enable_scan || !enable_seqscan || !is_plain_heap(rel, rte))
		return;

	add_parameterized_paths(root, rel);
	if (!offer(root, rel, rel->lateral_relids))
		return;
	if (rel->consider_parallel && rel->lateral_relids == NULL)
	{
		int workers = compute_parallel_worker(rel, rel->pages, -1, max_parallel_workers_per_gather);

		if (workers > 0 && (path = create_path(root, rel, NULL, workers)) != NULL)
			add_partial_path(rel, path);
	}
}

/* The clauses come in the order of evaluation, which scan.h says how to record. */
static Plan *
create_plan(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *tlist, List *clauses,
			List *children)
{
	CustomScan *plan = makeNode(CustomScan);
	ListCell *cell;

	foreach (cell, clauses)
	{
		RestrictInfo *clause = lfirst_node(RestrictInfo, cell);
		bool batched = can_batch(clause, rel);

		if (clause->pseudoconstant)
			continue;
		if (batched)
			plan->custom_exprs = lappend(plan->custom_exprs, clause->clause);
		else
			plan->scan.plan.qual = lappend(plan->scan.plan.qual, clause->clause);
		plan->custom_private = lappend(plan->custom_private, makeBoolean(batched));
	}
	plan->scan.plan.targetlist = tlist;
	plan->scan.scanrelid = rel->relid;
	plan->flags = path->flags;
	plan->methods = &plan_methods;
	return &plan->scan.plan;
}

void
bf_scan_register(void)
{
	RegisterCustomScanMethods(&plan_methods);
	next_pathlist_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = add_paths;
}
