/*
 * join.c
 *		The equalities of a join, and what it does with the rows that match nothing.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "catalog/pg_am.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "pg/joins/plan/join.h"
#include "pg/planner/safety.h"
#include "pg/prefilter/join_keys.h"
#include "pg/scan/key_columns.h"

/*
 * Can the clause's operands be hashed?  Ranges need a check of their own, because older minor
 * releases of the server take every range to be hashable, whatever its subtype.
 */
static bool
is_hashable(const OpExpr *clause)
{
	Oid type = getBaseType(exprType(linitial(clause->args)));

	return op_hashjoinable(clause->opno, type) &&
		   (!(type_is_range(type) || type_is_multirange(type)) ||
			OidIsValid(lookup_type_cache(type, TYPECACHE_HASH_PROC)->hash_proc));
}

/* Add an equality to the join.  Returns the number of its key, or BF_NO_KEY if it is of no use. */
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
		return BF_NO_KEY;
	bf_join_key_describe(clause->opno, clause->inputcollid, inner_is_first ? inner : outer,
						 inner_is_first ? outer : inner);
	bf_resolve_key(outer, inner_is_first ? second : first, OUTER_VAR);
	bf_resolve_key(inner, inner_is_first ? first : second, INNER_VAR);
	join->columns[BF_OUTER].count = join->columns[BF_INNER].count = key + 1;
	return key;
}

/*
 * Add a join's hash or merge clauses, each of which has its outer side on the left.  A hash
 * join computes no key after a NULL one.  So once a clause has been left out, we cannot tell
 * for which rows the later keys are computed, and do not record their expressions.
 */
static void
add_main_keys(BfJoin *join, List *clauses)
{
	bool is_complete = true;
	ListCell *cell;

	foreach (cell, clauses)
	{
		OpExpr *clause = lfirst(cell);

		is_complete &= add_key(join, clause, false) != BF_NO_KEY;
		for (BfSide side = BF_OUTER; side <= BF_INNER && is_complete; side++)
			join->expressions[side] =
				lappend(join->expressions[side], list_nth(clause->args, (int) side));
	}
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
			return bf_position_of((Expr *) lfirst_node(NestLoopParam, cell)->paramval, OUTER_VAR);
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

/* Note a key that is looked up in a column of the table that is a nested loop's inner side. */
static void
add_lookup_column(BfJoin *join, BfNode *scan, int key, AttrNumber column)
{
	ListCell *cell;

	join->lookup = scan;
	join->lookup_columns.column[key] = join->columns[BF_INNER].column[key];
	join->lookup_columns.column[key].position = column;
	join->lookup_columns.count = key + 1;
	foreach (cell, scan->plan->targetlist)
		if (bf_table_column_of(lfirst_node(TargetEntry, cell)->expr, scan->plan) == column)
			join->columns[BF_INNER].column[key].position = lfirst_node(TargetEntry, cell)->resno;
}

/*
 * A nested loop that looks its keys up has its equalities in a scan on its inner
 * side, so find them there.  A scan under an Append or a subquery is just part of that
 * side.  Its keys are then noted only so that explain_joins can speak of the join.
 */
static void
add_lookup_keys(BfJoin *join)
{
	BfNode *inner = bf_side_of(join, BF_INNER);
	BfNode *scan;
	ListCell *cell;

	while (IsA(inner->plan, Memoize) || IsA(inner->plan, Material))
		inner = bf_outer_input(inner);
	for (scan = inner;
		 scan->inputs != NIL && (bf_is_append(scan->plan) || IsA(scan->plan, SubqueryScan));)
		scan = bf_outer_input(scan);
	foreach (cell, conditions_of_scan(scan->plan))
	{
		OpExpr *clause = lfirst(cell);

		for (int i = 0; i < 2 && is_equality(clause); i++)
		{
			AttrNumber outer =
				passed_column((NestLoop *) join->plan, list_nth(clause->args, 1 - i));
			AttrNumber column = bf_table_column_of(list_nth(clause->args, i), scan->plan);
			int key = outer > 0 && column > 0 ? add_key(join, clause, i == 0) : BF_NO_KEY;

			if (key == BF_NO_KEY)
				continue;
			join->looks_up = true;
			join->clause_owner = scan->plan;
			join->columns[BF_OUTER].column[key].position = outer;
			if (scan == inner)
				add_lookup_column(join, scan, key, column);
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

/* Make the BfJoin of a node that is a join. */
void
bf_find_join_keys(BfNode *node)
{
	BfJoin *join = palloc0(sizeof(BfJoin));

	node->join = join;
	join->node = node;
	join->plan = (Join *) node->plan;
	join->clause_owner = node->plan;
	if (IsA(join->plan, HashJoin))
		add_main_keys(join, ((HashJoin *) join->plan)->hashclauses);
	else if (IsA(join->plan, MergeJoin))
		add_main_keys(join, ((MergeJoin *) join->plan)->mergeclauses);
	else
		add_lookup_keys(join);
	if (!IsA(join->plan, HashJoin) && !join->looks_up)
		add_other_equalities(join);
}

/*
 * Does the join discard this side's unmatched rows?  If not, it returns them with NULLs
 * for the other side.
 */
bool
bf_drops_unmatched(const BfJoin *join, BfSide side)
{
	JoinType type = join->plan->jointype;

	if (type == JOIN_INNER || type == JOIN_SEMI || type == JOIN_RIGHT_SEMI)
		return true;
	return side == BF_INNER ? type == JOIN_LEFT || type == JOIN_ANTI :
							  type == JOIN_RIGHT || type == JOIN_RIGHT_ANTI;
}

/* Are values that are equal in this family and collation equal as one of a join's keys too? */
bool
bf_equality_implies(Oid family, Oid collation, const BfJoin *join, int key)
{
	return family == join->families[key] &&
		   (collation == join->columns[BF_OUTER].column[key].collation ||
			(OidIsValid(collation) && get_collation_isdeterministic(collation)));
}

/*
 * Translate key positions from the output of "join" to one of its sides.  The keys belong to
 * "owner", a join above it.  If "join" is an inner join or semijoin, a key that comes from its
 * other side can be replaced by the column of this side that "join" equates with it.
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
		BfKeyColumn *column = &here.column[key];
		const BfKeyColumn *found = &there.column[key];

		for (int i = 0; i < join->columns[side].count && column->position == 0; i++)
		{
			const BfKeyColumn *equal = &join->columns[side].column[i];
			const BfKeyColumn *joined = &join->columns[BF_OTHER_SIDE(side)].column[i];
			Oid collation = column->collation;

			/* An extension can add its type to a built-in family.  We hash the two differently. */
			if (found->position == 0 || found->position != joined->position ||
				OidIsValid(found->conversion) || OidIsValid(joined->conversion) ||
				!bf_equality_implies(join->families[i], equal->collation, owner, key) ||
				OidIsValid(equal->hash_function) != OidIsValid(column->hash_function))
				continue;
			*column = *equal;
			column->collation = collation;
		}
	}
	return here;
}
