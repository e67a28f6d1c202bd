/*
 * key_columns.c
 *		A key that is a bare column or a ROW() of them, read for a page's rows at once.
 *
 * For a ROW(), no composite value is formed: its bytes are built straight from
 * the columns.  They go in the current memory context.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"

#include "pg/scan/key_columns.h"
#include "pg/keys/read.h"
#include "pg/keys/rows.h"

/* The expression without any binary-compatible casts around it. */
Expr *
bf_strip_relabeling(Expr *expr)
{
	while (IsA(expr, RelabelType))
		expr = ((RelabelType *) expr)->arg;
	return expr;
}

/*
 * Can this field of a ROW() be read a page at a time?  A field of an unsupported type is left
 * to bf_contains(), which raises its error only if a row gets that far.
 */
static bool
is_plain_field(Expr *field)
{
	BfKeyReader reader;

	bf_key_reader_init(&reader, NULL, exprType((Node *) field), exprCollation((Node *) field),
					   NULL);
	return bf_key_is_supported(&reader) && reader.type != BF_KEY_ROW;
}

/* The Var of each of a key's columns, or NIL if it is any other expression. */
List *
bf_key_columns(Expr *key)
{
	bool is_row = IsA(key, RowExpr) && ((RowExpr *) key)->row_typeid == RECORDOID;
	List *columns = NIL;
	ListCell *cell;

	foreach (cell, is_row ? ((RowExpr *) key)->args : list_make1(key))
	{
		Var *column = (Var *) bf_strip_relabeling(lfirst(cell));

		if (!IsA(column, Var) || column->varattno <= 0 || (is_row && !is_plain_field(lfirst(cell))))
			return NIL;
		columns = lappend(columns, column);
	}
	return columns;
}

/* Adapt a reader of the key's type to the values that the functions below return. */
void
bf_key_reader_for_columns(BfKeyReader *reader, Expr *key)
{
	if (IsA(key, RowExpr))
		bf_key_reader_take_fields(reader, ExecTypeFromExprList(((RowExpr *) key)->args));
}

/*
 * Clear safe[i] for each value that could be slow to read or raise an error.  Returns whether
 * there was any.
 */
static bool
find_unsafe(const BfKeyReader *reader, const Datum *values, const bool *nulls, size_t n, bool *safe)
{
	bool any = false;

	if (nulls == NULL && bf_key_count_safe(reader, values, n) == n)
		return false;
	for (size_t i = 0; i < n; i++)
	{
		if ((nulls != NULL && nulls[i]) || bf_key_count_safe(reader, &values[i], 1) == 1)
			continue;
		safe[i] = false;
		any = true;
	}
	return any;
}

/* Read a column.  Returns false if some rows left the selection, so that it must be read again. */
static bool
read_field(const BfKeyReader *reader, AttrNumber column, BfBatch *batch, BfSelection *selection,
		   BfSelection *unsafe, Datum *values, bool *nulls)
{
	bool any_null = bf_batch_read_column(batch, column, selection, values, nulls);
	bool safe[BF_PAGE_ROWS];

	memset(safe, true, selection->count);
	if (unsafe == NULL ||
		!find_unsafe(reader, values, any_null ? nulls : NULL, selection->count, safe))
		return true;
	bf_selection_set_aside(selection, safe, unsafe);
	return false;
}

static void
read_row_keys(BfKeyReader *reader, const List *columns, BfBatch *batch, BfSelection *selection,
			  BfSelection *unsafe, Datum *keys)
{
	size_t stride = selection->count;
	Datum *values = palloc((size_t) list_length(columns) * stride * sizeof(Datum));
	bool *nulls = palloc((size_t) list_length(columns) * stride);
	bool settled;

	do
	{
		settled = true;
		for (int i = 0; i < list_length(columns); i++)
			settled &= read_field(bf_key_field_reader(reader, i),
								  (AttrNumber) list_nth_int(columns, i), batch, selection, unsafe,
								  values + (size_t) i * stride, nulls + (size_t) i * stride);
	} while (!settled);
	bf_key_build_rows(reader, values, nulls, stride, selection->count, keys);
}

/*
 * Read the keys of the selected rows.  "columns" has the number of each of the
 * key's columns in the table.  Rows whose key is NULL leave the selection.  If
 * "unsafe" is given, rows whose key could be slow to read or raise an error move
 * there, in no particular order.
 */
void
bf_read_page_keys(BfKeyReader *reader, const List *columns, BfBatch *batch, BfSelection *selection,
				  BfSelection *unsafe, Datum *keys)
{
	bool nulls[BF_PAGE_ROWS];
	size_t kept = 0;

	if (reader->form == BF_FORM_BUILT)
	{
		read_row_keys(reader, columns, batch, selection, unsafe, keys);
		return;
	}

	while (!read_field(reader, (AttrNumber) linitial_int(columns), batch, selection, unsafe, keys,
					   nulls))
		continue;
	if (likely(memchr(nulls, true, selection->count) == NULL))
		return;
	for (size_t i = 0; i < selection->count; i++)
	{
		keys[kept] = keys[i];
		kept += !nulls[i];
	}
	bf_selection_keep(selection, nulls, false);
}

/* Read the key of one row.  "columns" has the number of each of the key's columns in the slot. */
Datum
bf_read_slot_key(BfKeyReader *reader, const List *columns, TupleTableSlot *slot, bool *isnull)
{
	Datum *values;
	bool *nulls;
	Datum key;

	if (reader->form != BF_FORM_BUILT)
		return slot_getattr(slot, linitial_int(columns), isnull);

	values = palloc((size_t) list_length(columns) * sizeof(Datum));
	nulls = palloc((size_t) list_length(columns));
	for (int i = 0; i < list_length(columns); i++)
		values[i] = slot_getattr(slot, list_nth_int(columns, i), &nulls[i]);
	bf_key_build_rows(reader, values, nulls, 1, 1, &key);
	*isnull = false;
	return key;
}
