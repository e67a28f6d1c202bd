/*
 * notices.c
 *		Tell the user what each join filters, for bloomfilter.explain_joins.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "lib/stringinfo.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"

#include "pg/joins/choice/notices.h"

/*
 * The join's condition as EXPLAIN would show it.  Recursive unions are passed as
 * ancestors, since the server looks among those to name the columns of a work table.
 */
static char *
describe_join(const BfStatement *statement, const BfJoin *join)
{
	List *names = select_rtable_names_for_explain(statement->plan->rtable, NULL);
	List *ancestors = join->looks_up ? list_make2(innerPlan(join->plan), join->plan) : NIL;
	List *context =
		set_deparse_context_plan(deparse_context_for_plan_tree(statement->plan, names),
								 join->clause_owner, list_concat(ancestors, statement->recursions));

	return deparse_expression((Node *) make_ands_explicit(join->clauses), context, true, false);
}

static void
append_table(StringInfo text, List **seen, const BfPlannedTable *table)
{
	if (table == NULL || list_member_oid(*seen, table->named_relid))
		return;
	appendStringInfo(text, "%s\"%s\"", *seen != NIL ? ", " : "", get_rel_name(table->named_relid));
	*seen = lappend_oid(*seen, table->named_relid);
}

static bool
refers_to_plan(Node *node, void *context)
{
	return node != NULL &&
		   (IsA(node, SubPlan) || IsA(node, AlternativeSubPlan) || IsA(node, PlaceHolderVar) ||
			(IsA(node, Param) && ((Param *) node)->paramkind != PARAM_EXTERN) ||
			expression_tree_walker(node, refers_to_plan, context));
}

/*
 * Name any conditions that a second scan leaves out, since they are why its filter passes more
 * rows.  The conditions are still in the planner's form, so we can print only those that use
 * nothing but the table's own columns and constants.
 */
static void
append_left_out(StringInfo text, const BfSourceTable *scanned)
{
	const BfPlannedTable *table = scanned != NULL ? scanned->table : NULL;
	List *names = NIL;
	ListCell *cell;

	foreach (cell, table != NULL ? bf_second_scan_conditions(table, true) : NIL)
	{
		const RestrictInfo *condition = lfirst(cell);
		Node *clause = copyObject((Node *) condition->clause);
		char *name = "what depends on a subquery or on another table";

		if (bms_is_subset(condition->clause_relids, table->rel->relids) &&
			!refers_to_plan(clause, NULL))
		{
			ChangeVarNodes(clause, (int) table->rel->relid, 1, 0);
			name = deparse_expression(clause,
									  deparse_context_for(get_rel_name(table->relid), table->relid),
									  false, false);
		}
		names = list_append_unique(names, makeString(name));
	}
	foreach (cell, names)
		appendStringInfo(text, "%s%s",
						 foreach_current_index(cell) == 0 ? ", leaving out " : " and ",
						 strVal(lfirst(cell)));
}

static void
append_source(StringInfo text, const BfStatement *statement, const BfChoice *choice)
{
	const BfCandidate *candidate = choice->candidate;
	StringInfoData names;
	List *seen = NIL;
	ListCell *cell;

	initStringInfo(&names);
	if (candidate->second_scan != NULL)
		append_table(&names, &seen, candidate->second_scan->table);
	else
		foreach (cell,
				 bf_find_source_tables(statement, candidate->join, BF_OTHER_SIDE(candidate->side)))
			append_table(&names, &seen, ((BfSourceTable *) lfirst(cell))->table);
	appendStringInfo(text, " by a %s from %s%s",
					 candidate->target->type == BF_TARGET_REMOTE ? "filter sent" : "side filter",
					 candidate->second_scan != NULL ? "a second scan of " : "",
					 names.len > 0 ? names.data : "the other side");
	append_left_out(text, candidate->second_scan);
}

static void
append_choice(StringInfo text, const BfStatement *statement, const BfChoice *choice)
{
	BfTargetType type = choice->candidate->target->type;
	List *seen = NIL;
	ListCell *cell;

	appendStringInfo(text, "%s%s ", text->len > 0 ? ", and " : "",
					 type == BF_TARGET_PARTITIONS	   ? "skips partitions of" :
					 choice->skipping.key != BF_NO_KEY ? "filters and skips pages of" :
														 "filters");
	foreach (cell, choice->nodes)
		append_table(text, &seen, ((BfFilteredNode *) lfirst(cell))->table);
	if (type == BF_TARGET_REMOTE || choice->is_side)
		append_source(text, statement, choice);
}

static void
report_none(const BfStatement *statement, const BfJoin *join, const char *obstacle)
{
	Assert(obstacle != NULL);
	ereport(NOTICE,
			errmsg("join on %s filters no table: %s", describe_join(statement, join), obstacle));
}

/*
 * The side that a user would expect to be filtered, which is normally the costlier one.  For a
 * nested loop that looks its keys up in a table, it is the inner side, unless the outer side
 * has more rows than that table.
 */
static BfSide
main_side(const BfStatement *statement, const BfJoin *join)
{
	const Plan *outer = outerPlan(join->plan);
	const BfPlannedTable *searched =
		join->lookup != NULL ? bf_table_of(statement, join->lookup) : NULL;

	if (join->looks_up)
		return searched != NULL && outer->plan_rows > searched->rel->tuples ? BF_OUTER : BF_INNER;
	return outer->total_cost >= innerPlan(join->plan)->total_cost ? BF_OUTER : BF_INNER;
}

/* Why one side has no filter: the reason for its first candidate, if it had any. */
static const char *
find_obstacle(const BfJoinCandidates *candidates, List *choices, BfSide side)
{
	ListCell *cell;

	foreach (cell, choices)
	{
		const BfChoice *choice = lfirst(cell);
		StringInfoData text;

		if (choice->candidate->side != side ||
			(choice->candidate->target->type == BF_TARGET_PARTITIONS &&
			 candidates->obstacles[side] != NULL))
			continue;
		initStringInfo(&text);
		appendStringInfoString(&text, choice->obstacle);
		append_left_out(&text, choice->candidate->second_scan);
		return text.data;
	}
	return candidates->obstacles[side];
}

/*
 * Raise the notice for one join, given its choices.  If it has no filter, give the reason
 * for its main side.  Call this before rewriting the plan.
 */
void
bf_report_join(const BfStatement *statement, const BfJoinCandidates *candidates, List *choices)
{
	const BfJoin *join = candidates->join;
	StringInfoData text;
	ListCell *cell;

	initStringInfo(&text);
	foreach (cell, choices)
		if (((BfChoice *) lfirst(cell))->obstacle == NULL)
			append_choice(&text, statement, lfirst(cell));
	if (text.len == 0)
		report_none(statement, join,
					find_obstacle(candidates, choices, main_side(statement, join)));
	else
		ereport(NOTICE, errmsg("join on %s %s", describe_join(statement, join), text.data));
}

/* Give the same reason for every equality join. */
void
bf_report_all_joins(const BfStatement *statement, const char *obstacle)
{
	ListCell *cell;

	foreach (cell, statement->joins)
		if (((BfNode *) lfirst(cell))->join->clauses != NIL)
			report_none(statement, ((BfNode *) lfirst(cell))->join, obstacle);
}

static bool
report_negated_subqueries(Node *expression, void *context)
{
	const SubPlan *subquery;

	if (expression == NULL)
		return false;
	subquery = is_notclause(expression) ? (SubPlan *) get_notclausearg(expression) : NULL;
	if (subquery != NULL && IsA(subquery, SubPlan) && subquery->subLinkType == ANY_SUBLINK)
		ereport(
			NOTICE,
			errmsg("NOT IN filters no table: the planner does not make a join of its subquery"),
			errhint("NOT EXISTS is planned as a join. It differs only for keys that are NULL."));
	return expression_tree_walker(expression, report_negated_subqueries, context);
}

static bool
report_in_node(const BfNode *node, void *context)
{
	return report_negated_subqueries((Node *) bf_node_expressions(node->plan), context);
}

/* Raise a notice for each NOT IN with a subquery, which users expect to be a join. */
void
bf_report_not_in(const BfStatement *statement)
{
	bf_visit_nodes(statement, report_in_node, NULL);
}
