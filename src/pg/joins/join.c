/*
 * join.c
 *		The equality joins of a plan, and how a key's columns are followed through nodes.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "catalog/pg_am.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "pg/joins/join.h"
#include "pg/planner/safety.h"
#include "pg/planner/scan_path.h"
#include "pg/prefilter/join_keys.h"
#include "pg/scan/key_source.h"

/* The position of a plain column of the given relation, or 0 for any other expression. */
static AttrNumber
position_of(Expr *expr, int varno)
{
	const Var *column = (Var *) bf_strip_relabeling(expr);

	return (AttrNumber) (IsA(column, Var) && column->varno == varno ? Max(column->varattno, 0) : 0);
}

static AttrNumber
follow(const List *targetlist, AttrNumber position, int varno)
{
	if (position == 0)
		return 0;
	return position_of(list_nth_node(TargetEntry, targetlist, position - 1)->expr, varno);
}

/* The table column that an expression in a scan refers to, or 0 if it is not a plain column. */
static AttrNumber
table_column_of(Expr *expr, const Plan *scan)
{
	int table = (int) ((const Scan *) scan)->scanrelid;

	if (IsA(scan, IndexOnlyScan))
		return follow(((const IndexOnlyScan *) scan)->indextlist, position_of(expr, INDEX_VAR),
					  table);
	return position_of(expr, table);
}

/* Older minor releases of the server take every range to be hashable, whatever its subtype. */
static bool
is_hashable(const OpExpr *clause)
{
	Oid type = getBaseType(exprType(linitial(clause->args)));

	return op_hashjoinable(clause->opno, type) &&
		   (!(type_is_range(type) || type_is_multirange(type)) ||
			OidIsValid(lookup_type_cache(type, TYPECACHE_HASH_PROC)->hash_proc));
}

/* Add an equality to the join.  Returns the number of its key, or -1 if no filter can use it. */
static int
add_key(BfJoin *join, OpExpr *clause, bool inner_is_first)
{
	int key = join->columns[BF_OUTER].count;
	BfKeyColumn *outer = &join->columns[BF_OUTER].column[key];
	BfKeyColumn *inner = &join->columns[BF_INNER].column[key];
	Expr *first = linitial(clause->args);
	Expr *second = lsecond(clause->args);

	join->clauses = lappend(join->clauses, clause);

	/* An operator that is not strict could match NULL keys. */
	if (key == BF_MAX_KEYS || !op_strict(clause->opno) || !is_hashable(clause) ||
		!OidIsValid(join->families[key] = bf_operator_family(clause->opno, HASH_AM_OID)))
		return -1;
	bf_join_key_describe(clause->opno, clause->inputcollid, inner_is_first ? inner : outer,
						 inner_is_first ? outer : inner);
	outer->position = position_of(inner_is_first ? second : first, OUTER_VAR);
	inner->position = position_of(inner_is_first ? first : second, INNER_VAR);
	join->columns[BF_OUTER].count = join->columns[BF_INNER].count = key + 1;
	return key;
}

static bool
is_equality(const OpExpr *clause)
{
	return IsA(clause, OpExpr) && list_length(clause->args) == 2 &&
		   op_hashjoinable(clause->opno, exprType(linitial(clause->args)));
}

/* The outer column that a nested loop passes to its inner side as this expression, or 0. */
static AttrNumber
passed_column(const NestLoop *loop, Expr *expr)
{
	const Param *param = (Param *) bf_strip_relabeling(expr);
	ListCell *cell;

	if (!IsA(param, Param) || param->paramkind != PARAM_EXEC)
		return 0;
	foreach (cell, loop->nestParams)
		if (lfirst_node(NestLoopParam, cell)->paramno == param->paramid)
			return position_of((Expr *) lfirst_node(NestLoopParam, cell)->paramval, OUTER_VAR);
	return 0;
}

static List *
conditions_of_scan(const Plan *scan)
{
	if (IsA(scan, IndexScan))
		return list_concat_copy(((const IndexScan *) scan)->indexqualorig, scan->qual);
	if (IsA(scan, IndexOnlyScan))
		return list_concat_copy(((const IndexOnlyScan *) scan)->recheckqual, scan->qual);
	if (IsA(scan, BitmapHeapScan))
		return list_concat_copy(((const BitmapHeapScan *) scan)->bitmapqualorig, scan->qual);
	if (IsA(scan, ForeignScan) && ((const Scan *) scan)->scanrelid > 0)
		return list_concat_copy(((const ForeignScan *) scan)->fdw_recheck_quals, scan->qual);
	return IsA(scan, SeqScan) ? scan->qual : NIL;
}

/*
 * A nested loop that looks its keys up has its equalities in a scan on its inner
 * side, so find them there.  If that scan is under an Append or a subquery, it
 * need not be the whole inner side, and is not used as a source of keys.
 */
static void
add_lookup_keys(BfJoin *join)
{
	Plan **place = &innerPlan(join->plan);
	Plan *scan;
	ListCell *cell;

	while (IsA(*place, Memoize) || IsA(*place, Material))
		place = &outerPlan(*place);
	for (scan = *place; bf_branches_of(scan) != NIL || IsA(scan, SubqueryScan);)
		scan = linitial(bf_plan_children(scan));
	foreach (cell, conditions_of_scan(scan))
	{
		OpExpr *clause = lfirst(cell);

		for (int i = 0; i < 2 && is_equality(clause); i++)
		{
			AttrNumber outer =
				passed_column((NestLoop *) join->plan, list_nth(clause->args, 1 - i));
			AttrNumber column = table_column_of(list_nth(clause->args, i), scan);
			int key = outer > 0 && column > 0 ? add_key(join, clause, i == 0) : -1;

			if (key < 0)
				continue;
			join->lookup = place;
			join->clause_owner = scan;
			join->columns[BF_OUTER].column[key].position = outer;
			if (scan != *place)
				continue;
			join->lookup_columns.column[key] = join->columns[BF_INNER].column[key];
			join->lookup_columns.column[key].position = column;
			join->lookup_columns.count = key + 1;
			for (int j = 0; j < list_length(scan->targetlist); j++)
				if (table_column_of(list_nth_node(TargetEntry, scan->targetlist, j)->expr, scan) ==
					column)
					join->columns[BF_INNER].column[key].position = (AttrNumber) (j + 1);
		}
	}
}

/* Does the expression use the columns of this side of a join, and no others? */
static bool
belongs_to(Node *expr, int varno)
{
	List *columns = pull_var_clause(expr, 0);
	ListCell *cell;

	foreach (cell, columns)
		if (lfirst_node(Var, cell)->varno != varno)
			return false;
	return columns != NIL;
}

static void
add_other_equalities(BfJoin *join)
{
	ListCell *cell;

	foreach (cell, join->plan->joinqual)
	{
		OpExpr *clause = lfirst(cell);

		for (int i = 0; i < 2 && is_equality(clause); i++)
			if (belongs_to(list_nth(clause->args, i), INNER_VAR) &&
				belongs_to(list_nth(clause->args, 1 - i), OUTER_VAR))
				add_key(join, clause, i == 0);
	}
}

static void
add_keys(BfJoin *join)
{
	ListCell *cell;

	join->clause_owner = &join->plan->plan;
	if (IsA(join->plan, HashJoin))
	{
		/* A BloomBuild must have the keys in their order, with none left out. */
		foreach (cell, ((HashJoin *) join->plan)->hashclauses)
			if (add_key(join, lfirst(cell), false) < 0)
				break;
		join->inner_keys = list_truncate(list_copy(castNode(Hash, innerPlan(join->plan))->hashkeys),
										 join->columns[BF_INNER].count);
		return;
	}

	if (IsA(join->plan, NestLoop))
		add_lookup_keys(join);
	else
		foreach (cell, ((MergeJoin *) join->plan)->mergeclauses)
			add_key(join, lfirst(cell), false);
	if (join->lookup == NULL)
		add_other_equalities(join);
}

static void
survey(BfStatement *statement, Plan *plan, bool may_run_again)
{
	bool is_join = IsA(plan, HashJoin) || IsA(plan, MergeJoin) || IsA(plan, NestLoop);
	BfJoin *join = is_join ? palloc0(sizeof(BfJoin)) : NULL;
	ListCell *cell;

	check_stack_depth();
	statement->last_node_id = Max(statement->last_node_id, plan->plan_node_id);
	statement->initplans = list_concat(statement->initplans, plan->initPlan);
	if (IsA(plan, RecursiveUnion))
		statement->recursions = lappend(statement->recursions, plan);

	foreach (cell, bf_plan_children(plan))
	{
		bool loops =
			(IsA(plan, NestLoop) || IsA(plan, RecursiveUnion)) && lfirst(cell) == innerPlan(plan);

		survey(statement, lfirst(cell), may_run_again || loops);
	}
	if (!is_join)
		return;

	join->plan = (Join *) plan;
	join->may_run_again = may_run_again;
	join->number = list_length(statement->joins);
	add_keys(join);
	statement->joins = lappend(statement->joins, join);
}

/* Fill in the statement's joins, initplans, recursions and last node id. */
void
bf_find_joins(BfStatement *statement)
{
	ListCell *cell;

	survey(statement, statement->plan->planTree, false);
	foreach (cell, statement->plan->subplans)
	{
		Plan *top = lfirst(cell);

		if (top != NULL)
			survey(statement, top,
				   !bms_is_empty(top->extParam) || bms_is_member(foreach_current_index(cell) + 1,
																 statement->plan->rewindPlanIDs));
	}
}

/* The BfJoin for a plan node, or NULL if the node is not a join. */
BfJoin *
bf_join_of(const BfStatement *statement, const Plan *plan)
{
	ListCell *cell;

	foreach (cell, statement->joins)
		if (&((BfJoin *) lfirst(cell))->plan->plan == plan)
			return lfirst(cell);
	return NULL;
}

/* One input of a join, as the address of the pointer to it, so that the caller can replace it. */
Plan **
bf_side_of(const BfJoin *join, BfSide side)
{
	return side == BF_OUTER ? &outerPlan(join->plan) : &innerPlan(join->plan);
}

/* Does the join discard this side's unmatched rows, so that they can be dropped earlier? */
bool
bf_drops_unmatched(const BfJoin *join, BfSide side)
{
	JoinType type = join->plan->jointype;

	if (type == JOIN_INNER || type == JOIN_SEMI || type == JOIN_RIGHT_SEMI)
		return true;
	return side == BF_INNER ? type == JOIN_LEFT || type == JOIN_ANTI :
							  type == JOIN_RIGHT || type == JOIN_RIGHT_ANTI;
}

/* Does the join make up NULLs for a side, when a row of the other has no match? */
bool
bf_can_be_null_extended(const BfJoin *join, BfSide side)
{
	return !bf_drops_unmatched(join, BF_OTHER_SIDE(side));
}

/* The set of keys that have a position in these columns, with a bit for each key. */
int
bf_key_set(const BfKeyColumns *columns)
{
	int set = 0;

	for (int key = 0; key < columns->count; key++)
		set |= (columns->column[key].position > 0) << key;
	return set;
}

/* Could hashing one of these keys raise an error for a value that the join would not meet? */
bool
bf_hashing_can_fail(const BfKeyColumns *columns)
{
	for (const BfKeyColumn *key = columns->column; key < columns->column + columns->count; key++)
		if (key->position > 0 && OidIsValid(key->hash_function) &&
			!bf_function_is_compiled(key->hash_function))
			return true;
	return false;
}

/* Are values that are equal in this family and collation equal as one of a join's keys too? */
bool
bf_equality_implies(Oid family, Oid collation, const BfJoin *join, int key)
{
	return family == join->families[key] &&
		   (collation == join->columns[BF_OUTER].column[key].collation ||
			(OidIsValid(collation) && get_collation_isdeterministic(collation)));
}

/* Translate the keys' positions in a node's output to positions in the input with this varno. */
BfKeyColumns
bf_columns_below(const BfKeyColumns *columns, const Plan *plan, int varno)
{
	BfKeyColumns below = *columns;

	for (int key = 0; key < below.count; key++)
		below.column[key].position = follow(plan->targetlist, below.column[key].position, varno);
	return below;
}

/* Translate the keys' positions in a scan's output to column numbers of its table. */
BfKeyColumns
bf_columns_in_table(const BfKeyColumns *columns, const Plan *scan)
{
	BfKeyColumns below = *columns;

	for (BfKeyColumn *column = below.column; column < below.column + below.count; column++)
		if (column->position > 0)
			column->position = table_column_of(
				list_nth_node(TargetEntry, scan->targetlist, column->position - 1)->expr, scan);
	return below;
}

/*
 * Translate the positions of the keys of "owner" from the output of "join" to one
 * of its sides.  Where every row of the output has a match, a column of the other
 * side can stand for the one that the join equates with it.
 */
BfKeyColumns
bf_columns_on_side(const BfKeyColumns *columns, const BfJoin *owner, const BfJoin *join,
				   BfSide side)
{
	const Plan *plan = &join->plan->plan;
	BfKeyColumns here = bf_columns_below(columns, plan, side == BF_OUTER ? OUTER_VAR : INNER_VAR);
	BfKeyColumns there = bf_columns_below(columns, plan, side == BF_OUTER ? INNER_VAR : OUTER_VAR);

	if (!bf_drops_unmatched(join, BF_OUTER) || !bf_drops_unmatched(join, BF_INNER))
		return here;
	for (int key = 0; key < here.count; key++)
	{
		for (int i = 0; i < join->columns[side].count; i++)
		{
			const BfKeyColumn *equal = &join->columns[side].column[i];
			BfKeyColumn *column = &here.column[key];

			/* An extension can add its type to a built-in family.  We hash the two differently. */
			if (column->position > 0 || there.column[key].position == 0 ||
				there.column[key].position !=
					join->columns[BF_OTHER_SIDE(side)].column[i].position ||
				!bf_equality_implies(join->families[i], equal->collation, owner, key) ||
				OidIsValid(equal->hash_function) != OidIsValid(column->hash_function))
				continue;
			column->position = equal->position;
			column->type = equal->type;
			column->hash_function = equal->hash_function;
		}
	}
	return here;
}
