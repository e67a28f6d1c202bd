/*
 * rivals.c
 *		The plans that a scan of our index would displace.
 *
 * At its worst, our scan reads the whole table.  That is no loss if it replaces a sequential
 * scan.  It is a great one if it replaces another index, a scan that stops early, or a join
 * that reads the table only once.  This file finds out whether there is such a rival.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/sysattr.h"
#include "catalog/pg_am.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "pg/index/planner/rivals.h"

/* With no upper bound on the outer rows, we allow for this many times the planner's estimate. */
#define UNBOUNDED_MARGIN 30

/* Test whether an index has every row that the query wants.  A partial index may not. */
bool
bf_index_is_usable(const IndexOptInfo *index)
{
	return index->indpred == NIL || index->predOK;
}

/* Test whether a column of an index serves "operand op something". */
static bool
serves(IndexOptInfo *index, int column, Node *operand, Oid operator, Oid collation)
{
	return match_index_to_operand(operand, column, index) &&
		   op_in_opfamily(operator, index->opfamily[column]) &&
		   (!OidIsValid(index->indexcollations[column]) ||
			index->indexcollations[column] == collation);
}

/*
 * Test whether a clause applies an operator of an index column's class to that column.  The
 * column must be on the left, unless "may_commute" is set.
 */
bool
bf_column_serves(IndexOptInfo *index, int column, Expr *clause, bool may_commute)
{
	const OpExpr *call = (OpExpr *) clause;
	const ScalarArrayOpExpr *any = (ScalarArrayOpExpr *) clause;

	if (IsA(clause, ScalarArrayOpExpr))
		return any->useOr &&
			   serves(index, column, linitial(any->args), any->opno, any->inputcollid);
	return IsA(clause, OpExpr) && list_length(call->args) == 2 &&
		   (serves(index, column, linitial(call->args), call->opno, call->inputcollid) ||
			(may_commute && serves(index, column, lsecond(call->args), get_commutator(call->opno),
								   call->inputcollid)));
}

/*
 * Test whether a B-tree, hash or GIN index serves one of a table's conditions.  Those point at
 * rows rather than ranges, so we leave the condition to them.
 */
bool
bf_exact_index_serves(const RelOptInfo *rel, Expr *clause)
{
	ListCell *cell;

	foreach (cell, rel->indexlist)
	{
		IndexOptInfo *other = lfirst(cell);
		int ncolumns = other->relam == BTREE_AM_OID || other->relam == HASH_AM_OID ? 1 : 0;

		/* GIN searches by any of its columns equally well. */
		if (other->relam == GIN_AM_OID)
			ncolumns = other->nkeycolumns;
		for (int i = 0; i < ncolumns && bf_index_is_usable(other); i++)
			if (bf_column_serves(other, i, clause, true))
				return true;
	}
	return false;
}

/* Test whether an index of another method might serve any of the table's conditions or joins. */
bool
bf_other_index_may_serve(const IndexOptInfo *index)
{
	const RelOptInfo *rel = index->rel;
	Bitmapset *columns = NULL;
	ListCell *cell;

	foreach (cell, rel->baserestrictinfo)
		pull_varattnos((Node *) lfirst_node(RestrictInfo, cell)->clause, rel->relid, &columns);
	foreach (cell, rel->joininfo)
		pull_varattnos((Node *) lfirst_node(RestrictInfo, cell)->clause, rel->relid, &columns);
	foreach (cell, rel->indexlist)
	{
		const IndexOptInfo *other = lfirst(cell);

		if (other->relam != index->relam && bf_index_is_usable(other) &&
			(rel->has_eclass_joins || other->indpred != NIL || other->indexkeys[0] == 0 ||
			 bms_is_member(other->indexkeys[0] - FirstLowInvalidHeapAttributeNumber, columns)))
			return true;
	}
	return false;
}

static bool
gives_query_order(PlannerInfo *root, IndexOptInfo *index, ScanDirection direction)
{
	return root->query_pathkeys != NIL &&
		   list_member_ptr(build_index_pathkeys(root, index, direction),
						   linitial(root->query_pathkeys));
}

/*
 * If the query could read the table in some index's order and stop early, return the number of
 * rows that it needs.  Otherwise return 0.  ORDER BY with LIMIT can stop early, and so can min()
 * and max().
 */
double
bf_rows_wanted_in_order(PlannerInfo *root, RelOptInfo *rel)
{
	double wanted = root->tuple_fraction * (root->tuple_fraction < 1 ? rel->rows : 1);
	ListCell *cell;

	if (root->minmax_aggs != NIL)
		return 1;
	if (wanted <= 0)
		return 0;
	foreach (cell, rel->indexlist)
		if (bf_index_is_usable(lfirst(cell)) &&
			(gives_query_order(root, lfirst(cell), ForwardScanDirection) ||
			 gives_query_order(root, lfirst(cell), BackwardScanDirection)))
			return Max(1, wanted);
	return 0;
}

/* Return the column that a condition compares with constants, or NULL if it is not that simple. */
static Node *
compared_column(Expr *clause)
{
	List *arguments;
	Node *left;

	if (IsA(clause, OpExpr))
		arguments = ((OpExpr *) clause)->args;
	else if (IsA(clause, ScalarArrayOpExpr))
		arguments = ((ScalarArrayOpExpr *) clause)->args;
	else
		return NULL;
	left = strip_implicit_coercions(linitial(arguments));
	return IsA(left, Var) && !contain_var_clause(llast(arguments)) ? left : NULL;
}

/*
 * Return the most rows that a table's conditions are likely to keep.  Estimates go wrong by
 * guessing at expressions, and by taking columns to be independent.  So we estimate each
 * column's comparisons with constants separately, and use only the most selective column.
 */
static double
most_rows(PlannerInfo *root, const RelOptInfo *rel)
{
	Selectivity least = 1;
	ListCell *cell;

	foreach (cell, rel->baserestrictinfo)
	{
		Node *column = compared_column(lfirst_node(RestrictInfo, cell)->clause);
		List *conditions = NIL;
		ListCell *other;
		Selectivity share;

		if (column == NULL)
			continue;
		foreach (other, rel->baserestrictinfo)
			if (equal(column, compared_column(lfirst_node(RestrictInfo, other)->clause)))
				conditions = lappend(conditions, lfirst(other));
		share = clauselist_selectivity(root, conditions, 0, JOIN_INNER, NULL);
		least = Min(least, share);
	}
	return least * rel->tuples;
}

/* Test whether the planner can count a function's rows, as for unnest() of a constant. */
static bool
has_counted_rows(const RangeTblEntry *entry)
{
	const FuncExpr *call = (FuncExpr *) linitial_node(RangeTblFunction, entry->functions)->funcexpr;
	ListCell *cell;

	if (!IsA(call, FuncExpr) || !OidIsValid(get_func_support(call->funcid)))
		return false;
	foreach (cell, call->args)
		if (!IsA(lfirst(cell), Const) && !IsA(lfirst(cell), ArrayExpr))
			return false;
	return true;
}

/* Return how many times more rows than estimated the outer side of a nested loop may have. */
double
bf_outer_rows_margin(PlannerInfo *root, Relids outer)
{
	const RangeTblEntry *entry;
	const RelOptInfo *rel;
	double rows;
	int relid;

	if (!bms_get_singleton_member(outer, &relid))
		return UNBOUNDED_MARGIN;
	rel = root->simple_rel_array[relid];
	entry = planner_rt_fetch((Index) relid, root);
	if (!(entry->rtekind == RTE_RELATION && !entry->inh) && entry->rtekind != RTE_VALUES &&
		!(entry->rtekind == RTE_FUNCTION && has_counted_rows(entry)))
		return UNBOUNDED_MARGIN;

	/* A join to a third table may multiply its rows. */
	rows = most_rows(root, rel);
	return Max(bms_num_members(root->all_baserels) > 2 ? UNBOUNDED_MARGIN : 1,
			   rows / Max(1, rel->rows));
}
