/*
 * hook.c
 *		Prefilter the joins of a finished plan.
 *
 * The planner runs first and is told nothing, so the order and methods of the
 * joins stay as they were, and the worst case is a little wasted work.  The plan then
 * goes through these steps, each of which is a folder:
 *
 *		plan	describes its nodes, tables and joins;
 *		sound	lists every filter that could not change the result;
 *		choice	picks those that are expected to pay;
 *		rewrite	puts the nodes for them into the plan.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "foreign/fdwapi.h"
#include "optimizer/paths.h"
#include "optimizer/planner.h"
#include "utils/guc.h"
#include "utils/plancache.h"

#include "pg/joins/choice/notices.h"
#include "pg/joins/hook.h"
#include "pg/joins/rewrite/remote.h"
#include "pg/joins/rewrite/rewrite.h"
#include "pg/joins/sound/effects.h"
#include "pg/joins/sound/foreign.h"
#include "pg/prefilter/build.h"
#include "pg/prefilter/hooks.h"
#include "pg/prefilter/send.h"
#include "pg/prefilter/workers.h"
#include "pg/scan/check.h"
#include "pg/skip/partitions.h"

#define PREFILTER_JOINS_SETTING "bloomfilter.prefilter_joins"

PG_FUNCTION_INFO_V1(bf_prefilter_joins);

/* One call of the planner.  They nest, when a function is run while planning. */
typedef struct Planning
{
	MemoryContext context;
	bool enabled; /* was the setting on while it ran? */
	List *tables; /* of BfPlannedTable */
} Planning;

static bool prefilter_joins = false;
static bool explain_joins = false;

static Planning *planning;
static planner_hook_type next_planner_hook;
static set_rel_pathlist_hook_type next_pathlist_hook;

/* Stands in for postgres_fdw's GetForeignPlan, so that the scan can be planned again later. */
static ForeignScan *
plan_foreign_scan(PlannerInfo *root, RelOptInfo *rel, Oid relid, ForeignPath *path, List *tlist,
				  List *clauses, Plan *outer)
{
	ListCell *cell;

	foreach (cell, planning->tables)
		if (((BfPlannedTable *) lfirst(cell))->rel == rel)
			bf_prepare_remote_probes(lfirst(cell), path, clauses);
	return GetFdwRoutineByServerId(rel->serverid)
		->GetForeignPlan(root, rel, relid, path, tlist, clauses, outer);
}

/*
 * Record what the planner knows about each table.  The setting is read here
 * because a hint can change it for just the time that the planner runs.
 *
 * Two kinds of table are passed over.  One that another extension plans in its own
 * memory context may be freed before we need it.  The only table of the outermost
 * query has no join above it.
 */
static void
examine_table(PlannerInfo *root, RelOptInfo *rel, Index rti, RangeTblEntry *rte)
{
	if (next_pathlist_hook != NULL)
		next_pathlist_hook(root, rel, rti, rte);
	if (!prefilter_joins || planning == NULL)
		return;
	planning->enabled = true;
	if (rte->rtekind != RTE_RELATION || rte->inh || CurrentMemoryContext != planning->context ||
		(root->parent_root == NULL && bms_membership(root->all_baserels) != BMS_MULTIPLE))
		return;
	planning->tables = lappend(planning->tables, bf_examine_table(root, rel));

	/* rel->fdwroutine is a copy made for this table in this query, so it is safe to change. */
	if (rel->fdwroutine != NULL && bf_is_postgres_fdw(rel))
		rel->fdwroutine->GetForeignPlan = plan_foreign_scan;
}

/* The BfChoices of every join, with those of lower joins first. */
static List *
choose_filters(const BfStatement *statement, List *joins)
{
	List **choices = palloc(((size_t) list_length(joins) + 1) * sizeof(List *));
	List *all = NIL;

	for (int i = list_length(joins) - 1; i >= 0; i--)
		choices[i] = bf_choose_filters(statement, list_nth(joins, i));
	for (int i = 0; i < list_length(joins); i++)
	{
		if (explain_joins)
			bf_report_join(statement, list_nth(joins, i), choices[i]);
		all = list_concat(all, choices[i]);
	}
	return all;
}

static void
prefilter_statement(PlannedStmt *plan, const Planning *finished)
{
	BfStatement statement = {plan};
	ListCell *cell;

	bf_survey_plan(&statement);
	if (explain_joins)
		bf_report_not_in(&statement);
	if (statement.joins == NIL)
		return;
	foreach (cell, statement.joins)
		bf_find_join_keys(lfirst(cell));
	if (!finished->enabled)
	{
		bf_report_all_joins(&statement, PREFILTER_JOINS_SETTING " is off");
		return;
	}

	statement.tables = bf_match_tables(finished->tables, plan);
	bf_find_effects(&statement);
	bf_rewrite_plan(&statement, choose_filters(&statement, bf_find_candidates(&statement)));
}

static PlannedStmt *
plan_query(BF_PLANNER_PARAMETERS)
{
	Planning *outer_planning = planning;
	Planning this_planning = {CurrentMemoryContext};
	PlannedStmt *plan;

	planning = &this_planning;
	PG_TRY();
	{
		plan = next_planner_hook != NULL ? next_planner_hook(BF_PLANNER_ARGUMENTS) :
										   standard_planner(BF_PLANNER_ARGUMENTS);
	}
	PG_FINALLY();
	{
		planning = outer_planning;
	}
	PG_END_TRY();

	if (this_planning.enabled || explain_joins)
		prefilter_statement(plan, &this_planning);
	return plan;
}

/* Turn prefiltering on or off; the call also loads the library.  Cached plans are discarded. */
Datum
bf_prefilter_joins(PG_FUNCTION_ARGS)
{
	if (PG_GETARG_BOOL(0) != prefilter_joins)
		ResetPlanCache();
	SetConfigOption(PREFILTER_JOINS_SETTING, PG_GETARG_BOOL(0) ? "on" : "off", PGC_USERSET,
					PGC_S_SESSION);
	PG_RETURN_VOID();
}

/* Define the settings of automatic prefiltering. */
void
bf_define_join_settings(void)
{
	DefineCustomBoolVariable(
		PREFILTER_JOINS_SETTING,
		"Drops rows that a join will not match as they are read, with Bloom filters.", NULL,
		&prefilter_joins, false, PGC_USERSET, GUC_EXPLAIN, NULL, NULL, NULL);
	DefineCustomBoolVariable(
		"bloomfilter.explain_joins",
		"Says which tables each join prefilters, or why none, when a query is planned.", NULL,
		&explain_joins, false, PGC_USERSET, 0, NULL, NULL, NULL);
	DefineCustomBoolVariable(
		BF_SIDE_FILTERS_SETTING,
		"Enables filters other than the one that a hash join fills as it builds.", NULL,
		&bf_enable_side_filters, true, PGC_USERSET, GUC_EXPLAIN, NULL, NULL, NULL);
	DefineCustomBoolVariable(
		BF_SKIPPING_SETTING, "Enables skipping the partitions and pages that a join cannot match.",
		NULL, &bf_enable_skipping, true, PGC_USERSET, GUC_EXPLAIN, NULL, NULL, NULL);
	DefineCustomBoolVariable(
		"bloomfilter.debug_all_filters", "Gives joins every sound filter, whether or not it pays.",
		"This is for testing, and makes many queries slower.", &bf_debug_all_filters, false,
		PGC_USERSET, GUC_EXPLAIN, NULL, NULL, NULL);
}

/* Install the planner hooks that examine tables and then rewrite the finished plan. */
void
bf_install_join_hooks(void)
{
	RegisterCustomScanMethods(&bf_check_methods);
	RegisterCustomScanMethods(&bf_build_methods);
	RegisterCustomScanMethods(&bf_send_methods);
	RegisterCustomScanMethods(&bf_share_methods);
	RegisterCustomScanMethods(&bf_skip_methods);
	bf_install_executor_hooks();

	next_planner_hook = planner_hook;
	planner_hook = plan_query;
	next_pathlist_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = examine_table;
}
