/*
 * notices.c
 *		Tell the user what each join filters, for bloomfilter.explain_joins.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "lib/stringinfo.h"
#include "nodes/makefuncs.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"

#include "pg/joins/notices.h"

/*
 * The join's condition as EXPLAIN would show it.  Recursive unions are passed as
 * ancestors, since the server looks among those to name the columns of a work
 * table.
 */
static char *
describe_join(const BfStatement *statement, const BfJoin *join)
{
	List *rtable = statement->plan->rtable;
	List *names = select_rtable_names_for_explain(rtable, NULL);
	List *ancestors = join->lookup != NULL ? list_make2(innerPlan(join->plan), join->plan) : NIL;
	List *context =
		set_deparse_context_plan(deparse_context_for_plan_tree(statement->plan, names),
								 join->clause_owner, list_concat(ancestors, statement->recursions));

	return deparse_expression((Node *) make_ands_explicit(join->clauses), context, true, false);
}

static char *
name_tables(const BfStatement *statement, const Bitmapset *tables)
{
	List *seen = NIL;
	StringInfoData names;

	initStringInfo(&names);
	for (int table = -1; (table = bms_next_member(tables, table)) >= 0;)
	{
		String *name = makeString(get_rel_name(statement->tables[table]->named_relid));

		if (list_member(seen, name))
			continue;
		appendStringInfo(&names, "%s\"%s\"", seen != NIL ? ", " : "", strVal(name));
		seen = lappend(seen, name);
	}
	return names.data;
}

static void
report_none(const BfStatement *statement, const BfJoin *join, const char *obstacle)
{
	Assert(obstacle != NULL);
	ereport(NOTICE,
			errmsg("join on %s filters no table: %s", describe_join(statement, join), obstacle));
}

/* Raise the notice for one join.  If it has no filter, give the reason for its costlier side. */
static void
report_join(const BfStatement *statement, const BfJoinChoices *result)
{
	const BfJoin *join = result->join;
	double loops = join->lookup != NULL ? outerPlan(join->plan)->plan_rows : 1;
	BfSide costlier =
		outerPlan(join->plan)->total_cost >= loops * innerPlan(join->plan)->total_cost ? BF_OUTER :
																						 BF_INNER;
	const char *obstacle = result->obstacles[costlier];
	StringInfoData filtered;
	ListCell *cell;

	initStringInfo(&filtered);
	foreach (cell, result->choices)
	{
		const BfChoice *choice = lfirst(cell);

		if (choice->side == costlier)
			obstacle = choice->obstacle;
		if (!choice->uses_own_filter && choice->side_filter == NULL)
			continue;
		appendStringInfo(&filtered, "%s%s", filtered.len > 0 ? ", and " : "",
						 name_tables(statement, choice->target->tables));
		if (choice->side_filter != NULL)
			appendStringInfo(&filtered, " by a %s from %s",
							 choice->target->is_remote ? "filter sent" : "side filter",
							 name_tables(statement, choice->side_filter->source->tables));
	}
	if (filtered.len == 0)
		report_none(statement, join, obstacle);
	else
		ereport(NOTICE,
				errmsg("join on %s filters %s", describe_join(statement, join), filtered.data));
}

/* Raise a notice for each result of bf_choose_filters().  Call this before rewriting the plan. */
void
bf_report_choices(const BfStatement *statement, List *joins)
{
	ListCell *cell;

	foreach (cell, joins)
		report_join(statement, lfirst(cell));
}

/* Give the same reason for every equality join. */
void
bf_report_all_joins(const BfStatement *statement, const char *obstacle)
{
	ListCell *cell;

	foreach (cell, statement->joins)
		if (((BfJoin *) lfirst(cell))->clauses != NIL)
			report_none(statement, lfirst(cell), obstacle);
}
