/*
 * hook.c
 *		Prefilter the joins of a finished plan.
 *
 * The planner runs first and is told nothing, so the order and methods of the
 * joins stay as they were, and the worst case is a little wasted work.  Then:
 *
 *		join.c		lists the equality joins and their keys;
 *		targets.c	finds where each could drop rows sooner;
 *		sources.c	finds the tables that its keys come from;
 *		choice.c	chooses a filter for each target;
 *		rewrite.c	puts the nodes into the plan.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "foreign/fdwapi.h"
#include "optimizer/paths.h"
#include "optimizer/planner.h"
#include "utils/guc.h"
#include "utils/plancache.h"

#include "pg/joins/effects.h"
#include "pg/joins/hook.h"
#include "pg/joins/notices.h"
#include "pg/joins/remote.h"
#include "pg/joins/rewrite.h"
#include "pg/prefilter/build.h"
#include "pg/prefilter/connect.h"
#include "pg/prefilter/send.h"
#include "pg/scan/check.h"

PG_FUNCTION_INFO_V1(bf_prefilter_joins);

/* One call of the planner.  They nest, when a function is run while planning. */
typedef struct Planning
{
	MemoryContext context;
	bool enabled; /* was the setting on while it ran? */
	List *tables; /* of BfPlannedTable */
} Planning;

bool bf_prefilter_joins_enabled = false;
bool bf_explain_joins = false;

static Planning *planning;
static planner_hook_type next_planner_hook;
static set_rel_pathlist_hook_type next_pathlist_hook;

/*
 * Replaces postgres_fdw's GetForeignPlan, to save the arguments that remote.c
 * calls it with again.
 */
static ForeignScan *
plan_foreign_scan(PlannerInfo *root, RelOptInfo *rel, Oid relid, ForeignPath *path, List *tlist,
				  List *clauses, Plan *outer)
{
	ListCell *cell;

	foreach (cell, planning->tables)
	{
		BfPlannedTable *table = lfirst(cell);

		if (table->rel != rel)
			continue;
		table->foreign_path = path;
		table->foreign_clauses = list_copy(clauses);
	}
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
	if (!bf_prefilter_joins_enabled || planning == NULL)
		return;
	planning->enabled = true;
	if (rte->rtekind != RTE_RELATION || rte->inh || CurrentMemoryContext != planning->context ||
		(root->parent_root == NULL && bms_membership(root->all_baserels) != BMS_MULTIPLE))
		return;
	planning->tables = lappend(planning->tables, bf_examine_table(root, rel));

	/* The routines are the planner's own copy, for this table in this query. */
	if (rel->fdwroutine != NULL && bf_is_postgres_fdw(rel))
		rel->fdwroutine->GetForeignPlan = plan_foreign_scan;
}

static void
prefilter_statement(PlannedStmt *plan, const Planning *finished)
{
	BfStatement statement = {plan};
	List *joins;

	bf_find_joins(&statement);
	if (statement.joins == NIL)
		return;
	if (!finished->enabled)
	{
		bf_report_all_joins(&statement, BF_PREFILTER_JOINS_SETTING " is off");
		return;
	}

	statement.tables = bf_match_tables(finished->tables, plan);
	bf_find_effects(&statement);
	joins = bf_choose_filters(&statement);
	if (bf_explain_joins)
		bf_report_choices(&statement, joins);
	bf_rewrite_plan(&statement, joins);
}

static PlannedStmt *
plan_query(Query *query, const char *text, int options, ParamListInfo parameters)
{
	Planning *outer_planning = planning;
	Planning this_planning = {CurrentMemoryContext};
	PlannedStmt *plan;

	planning = &this_planning;
	PG_TRY();
	{
		plan = next_planner_hook != NULL ? next_planner_hook(query, text, options, parameters) :
										   standard_planner(query, text, options, parameters);
	}
	PG_FINALLY();
	{
		planning = outer_planning;
	}
	PG_END_TRY();

	if (this_planning.enabled || bf_explain_joins)
		prefilter_statement(plan, &this_planning);
	return plan;
}

/* Turn prefiltering on or off; the call also loads the library.  Cached plans are discarded. */
Datum
bf_prefilter_joins(PG_FUNCTION_ARGS)
{
	if (PG_GETARG_BOOL(0) != bf_prefilter_joins_enabled)
		ResetPlanCache();
	SetConfigOption(BF_PREFILTER_JOINS_SETTING, PG_GETARG_BOOL(0) ? "on" : "off", PGC_USERSET,
					PGC_S_SESSION);
	PG_RETURN_VOID();
}

/* Define the settings of automatic prefiltering. */
void
bf_define_join_settings(void)
{
	DefineCustomBoolVariable(
		BF_PREFILTER_JOINS_SETTING,
		"Drops rows that a join will not match as they are read, with Bloom filters.", NULL,
		&bf_prefilter_joins_enabled, false, PGC_USERSET, GUC_EXPLAIN, NULL, NULL, NULL);
	DefineCustomBoolVariable(
		"bloomfilter.explain_joins",
		"Says which tables each join prefilters, or why none, when a query is planned.", NULL,
		&bf_explain_joins, false, PGC_USERSET, 0, NULL, NULL, NULL);
}

/* Install the planner hooks that examine tables and then rewrite the finished plan. */
void
bf_install_join_hooks(void)
{
	RegisterCustomScanMethods(&bf_check_methods);
	RegisterCustomScanMethods(&bf_build_methods);
	RegisterCustomScanMethods(&bf_send_methods);
	bf_install_executor_hook();

	next_planner_hook = planner_hook;
	planner_hook = plan_query;
	next_pathlist_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = examine_table;
}
