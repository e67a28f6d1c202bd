/*
 * joins.c
 *		Prefilter the hash joins of a finished plan.
 *
 * The planner runs first and is told nothing, so the order and methods of the
 * joins stay as they were, and the worst case is a little wasted probing.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "optimizer/planner.h"
#include "utils/guc.h"
#include "utils/plancache.h"

#include "pg/planner/barrier.h"
#include "pg/planner/joins.h"
#include "pg/planner/pushdown.h"

PG_FUNCTION_INFO_V1(bf_prefilter_joins);

/* What one walk over a statement's plan finds. */
typedef struct Survey
{
	List *joins;
	int last_node_id;
} Survey;

bool bf_prefilter_joins_enabled = false;

static planner_hook_type next_planner_hook;
static set_rel_pathlist_hook_type next_pathlist_hook;

static void
hide_all_tables(PlannerInfo *root)
{
	for (int i = 1; i < root->simple_rel_array_size; i++)
	{
		const RelOptInfo *rel = root->simple_rel_array[i];

		if (rel != NULL && rel->subroot != NULL)
			hide_all_tables(rel->subroot);
		else if (rel != NULL && rel->rtekind == RTE_RELATION)
			BF_HAS_HIDDEN_ROWS(root->simple_rte_array[i]) = true;
	}
}

/*
 * A filter must not be shown rows that row-level security or a security barrier
 * hides: even its count of rows removed would tell what they hold.  Neither can
 * be made out in the finished plan, so mark their tables while planning.
 */
static void
mark_hidden_rows(PlannerInfo *root, RelOptInfo *rel, Index rti, RangeTblEntry *rte)
{
	if (next_pathlist_hook != NULL)
		next_pathlist_hook(root, rel, rti, rte);
	if (!bf_prefilter_joins_enabled)
		return;

	if (rte->rtekind == RTE_RELATION &&
		(rel->baserestrict_min_security < root->qual_security_level ||
		 bf_may_be_in_flattened_barrier(root, rel)))
		BF_HAS_HIDDEN_ROWS(rte) = true;
	else if (rte->rtekind == RTE_SUBQUERY && rte->security_barrier && rel->subroot != NULL)
		hide_all_tables(rel->subroot);
}

static bool
has_volatile_subquery(Node *node, void *context)
{
	if (node != NULL && IsA(node, SubLink))
		return contain_volatile_functions(node);
	return expression_tree_walker(node, has_volatile_subquery, context);
}

/*
 * A volatile function could tell that it was being called for fewer rows.  One
 * in the query's own output is above every join, where the rows are the same.
 */
static bool
may_prefilter(const Query *query)
{
	Query below_output = *query;

	if (list_length(query->rtable) <= 1 && !query->hasSubLinks && query->cteList == NIL &&
		(query->rtable == NIL ||
		 linitial_node(RangeTblEntry, query->rtable)->rtekind == RTE_RELATION))
		return false; /* it has no join */
	below_output.targetList = below_output.returningList = NIL;
	return !contain_volatile_functions((Node *) &below_output) &&
		   !has_volatile_subquery((Node *) list_make2(query->targetList, query->returningList),
								  NULL);
}

static List *
further_children(const Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_Append:
			return ((const Append *) plan)->appendplans;
		case T_MergeAppend:
			return ((const MergeAppend *) plan)->mergeplans;
		case T_BitmapAnd:
			return ((const BitmapAnd *) plan)->bitmapplans;
		case T_BitmapOr:
			return ((const BitmapOr *) plan)->bitmapplans;
		case T_SubqueryScan:
			return list_make1(((const SubqueryScan *) plan)->subplan);
		case T_CustomScan:
			return ((const CustomScan *) plan)->custom_plans;
		default:
			return NIL;
	}
}

/* Lower joins are listed first.  The server has no walker for plans. */
static void
survey_plan(Survey *survey, Plan *plan)
{
	ListCell *cell;

	if (plan == NULL)
		return;
	check_stack_depth();
	survey_plan(survey, outerPlan(plan));
	survey_plan(survey, innerPlan(plan));
	foreach (cell, further_children(plan))
		survey_plan(survey, lfirst(cell));

	survey->last_node_id = Max(survey->last_node_id, plan->plan_node_id);
	if (IsA(plan, HashJoin))
		survey->joins = lappend(survey->joins, plan);
}

static void
prefilter_statement(PlannedStmt *statement)
{
	Survey survey = {NIL, 0};
	BfPushdown pushdown;
	ListCell *cell;

	survey_plan(&survey, statement->planTree);
	foreach (cell, statement->subplans)
		survey_plan(&survey, lfirst(cell));

	pushdown = (BfPushdown){.statement = statement, .last_node_id = survey.last_node_id};
	foreach (cell, survey.joins)
		bf_push_down_keys(&pushdown, lfirst(cell));
}

static PlannedStmt *
plan_query(Query *query, const char *text, int options, ParamListInfo parameters)
{
	/* The planner will scribble on the query. */
	bool wanted = bf_prefilter_joins_enabled && may_prefilter(query);
	PlannedStmt *statement = next_planner_hook != NULL ?
								 next_planner_hook(query, text, options, parameters) :
								 standard_planner(query, text, options, parameters);

	if (wanted && bf_prefilter_joins_enabled)
		prefilter_statement(statement);
	return statement;
}

/* Calling this is what loads the library.  Prepared statements are planned again. */
Datum
bf_prefilter_joins(PG_FUNCTION_ARGS)
{
	if (PG_GETARG_BOOL(0) != bf_prefilter_joins_enabled)
		ResetPlanCache();
	SetConfigOption(BF_PREFILTER_JOINS_SETTING, PG_GETARG_BOOL(0) ? "on" : "off", PGC_USERSET,
					PGC_S_SESSION);
	PG_RETURN_VOID();
}

void
bf_install_join_hooks(void)
{
	next_planner_hook = planner_hook;
	planner_hook = plan_query;
	next_pathlist_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = mark_hidden_rows;
}
