/*
 * columns.c
 *		Follow the columns of a join's key down through the nodes of a plan.
 *
 * A key is followed as long as it is a plain column, or one conversion of a column.  A
 * filter makes that conversion for rows that the join would never have seen, so only
 * functions that cannot fail count as conversions.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "utils/fmgroids.h"

#include "pg/joins/plan/columns.h"
#include "pg/planner/safety.h"
#include "pg/scan/key_columns.h"

/* The position of a plain column of the given relation, or 0 for any other expression. */
AttrNumber
bf_position_of(Expr *expr, int varno)
{
	const Var *column = (Var *) bf_strip_relabeling(expr);

	return (AttrNumber) (IsA(column, Var) && column->varno == varno ? Max(column->varattno, 0) : 0);
}

static bool
is_conversion(const FuncExpr *call)
{
	if (!IsA(call, FuncExpr))
		return false;
	switch (call->funcid)
	{
		case F_INT4_INT2:
		case F_INT8_INT2:
		case F_INT8_INT4:
		case F_NUMERIC_INT2:
		case F_NUMERIC_INT4:
		case F_NUMERIC_INT8:
		case F_FLOAT8_INT2:
		case F_FLOAT8_INT4:
		case F_FLOAT8_INT8:
		case F_FLOAT8_FLOAT4:
		case F_TEXT_BPCHAR:
			return true;
		case F_LOWER_TEXT:
		case F_UPPER_TEXT:
			/* If collations conflict, the call has none, and raises an error when it runs. */
			return OidIsValid(call->inputcollid);
		default:
			return false;
	}
}

/* Make a key column refer to the column of relation "varno" that an expression is made from. */
void
bf_resolve_key(BfKeyColumn *column, Expr *expr, int varno)
{
	const FuncExpr *call = (FuncExpr *) bf_strip_relabeling(expr);

	if (is_conversion(call) && !OidIsValid(column->conversion))
	{
		column->conversion = call->funcid;
		column->conversion_collation = call->inputcollid;
		expr = linitial(call->args);
	}
	column->position = bf_position_of(expr, varno);
}

static BfKeyColumns
follow(const BfKeyColumns *columns, const List *targetlist, int varno)
{
	BfKeyColumns below = *columns;

	for (BfKeyColumn *column = below.column; column < below.column + below.count; column++)
		if (column->position > 0)
			bf_resolve_key(
				column, list_nth_node(TargetEntry, targetlist, column->position - 1)->expr, varno);
	return below;
}

/* Translate the keys' positions in a node's output to positions in the input with this varno. */
BfKeyColumns
bf_columns_below(const BfKeyColumns *columns, const Plan *plan, int varno)
{
	return follow(columns, plan->targetlist, varno);
}

/* The target list that a scan's INDEX_VAR columns refer to, or NIL if it has none. */
static const List *
scan_columns(const Plan *scan)
{
	if (IsA(scan, IndexOnlyScan))
		return ((const IndexOnlyScan *) scan)->indextlist;
	if (IsA(scan, ForeignScan))
		return ((const ForeignScan *) scan)->fdw_scan_tlist;
	return IsA(scan, CustomScan) ? ((const CustomScan *) scan)->custom_scan_tlist : NIL;
}

/* Translate the keys' positions in a scan's output to column numbers of its table. */
BfKeyColumns
bf_columns_in_table(const BfKeyColumns *columns, const Plan *scan)
{
	int table = (int) ((const Scan *) scan)->scanrelid;
	BfKeyColumns scanned;

	if (scan_columns(scan) == NIL)
		return follow(columns, scan->targetlist, table);
	scanned = follow(columns, scan->targetlist, INDEX_VAR);
	return follow(&scanned, scan_columns(scan), table);
}

/* The table column that an expression in a scan refers to, or 0 if it is not a plain column. */
AttrNumber
bf_table_column_of(Expr *expr, const Plan *scan)
{
	AttrNumber position = bf_position_of(expr, INDEX_VAR);

	if (position > 0)
		expr = list_nth_node(TargetEntry, scan_columns(scan), position - 1)->expr;
	return bf_position_of(expr, (int) ((const Scan *) scan)->scanrelid);
}

/* The set of keys that have a position in these columns. */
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

/* Is any of these keys a conversion of its column? */
bool
bf_has_conversion(const BfKeyColumns *columns)
{
	for (const BfKeyColumn *key = columns->column; key < columns->column + columns->count; key++)
		if (key->position > 0 && OidIsValid(key->conversion))
			return true;
	return false;
}
