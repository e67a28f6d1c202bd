/*
 * scalars.c
 *		The operator classes for single values, which serve equality.
 *
 * A value's key comes from the hash of its canonical bytes (docs/format.md), so equal values of
 * different types have the same key.  The exception is timestamptz against date or timestamp:
 * equality then depends on the time zone, so the operand is converted to match the column.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "catalog/pg_type.h"
#include "utils/date.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "pg/index/classes/keys.h"
#include "pg/index/classes/scalars.h"

static void
set_up(BfIndexColumn *column, Relation index, int number)
{
	bf_init_scalar_reader(&column->reader, column->type);
}

static void
value_keys(const BfIndexColumn *column, Datum value, BfIndexKeys *keys)
{
	bf_add_hash(column, bf_hash_scalar(&column->reader, value), keys);
}

/*
 * Return a term for the local times that may equal this instant in the session's time zone.
 *
 * There can be more than one: the server reads a time that a clock change skipped with the
 * UTC offset from before the change.  So the offsets in force over the previous day are
 * tried too.
 */
static BfTerm
local_times_term(const BfIndexColumn *column, TimestampTz instant, BfTree *tree)
{
	static const int hours_before[] = {0, 1, 3, 25};
	BfKeyReader reader;
	int last_offset = PG_INT32_MAX;
	BfTerm term = BF_NO_ROW;

	bf_init_scalar_reader(&reader, TIMESTAMPOID);
	if (TIMESTAMP_NOT_FINITE(instant))
		return bf_hash_term(column, bf_hash_scalar(&reader, TimestampGetDatum(instant)), tree);
	for (size_t i = 0; i < lengthof(hours_before); i++)
	{
		struct pg_tm fields;
		fsec_t fraction;
		int offset;
		uint64 hash;

		if (timestamp2tm(instant - hours_before[i] * USECS_PER_HOUR, &offset, &fields, &fraction,
						 NULL, NULL) != 0)
			return BF_ANY_ROW;
		hash = bf_hash_scalar(&reader, TimestampGetDatum(instant - offset * USECS_PER_SEC));
		if (offset != last_offset)
			term = bf_tree_or(tree, term, bf_hash_term(column, hash, tree));
		last_offset = offset;
	}
	return term;
}

/*
 * Return a term for a date or timestamp converted to timestamptz.  If the result is out of
 * range, it equals no stored value.
 */
static BfTerm
instant_term(const BfIndexColumn *column, Oid type, Datum local, BfTree *tree)
{
	int overflow;
	TimestampTz instant =
		type == DATEOID ? date2timestamptz_opt_overflow(DatumGetDateADT(local), &overflow) :
						  timestamp2timestamptz_opt_overflow(DatumGetTimestamp(local), &overflow);

	if (overflow != 0)
		return BF_NO_ROW;
	return bf_hash_term(column, bf_hash_scalar(&column->reader, TimestampTzGetDatum(instant)),
						tree);
}

static BfTerm
condition_term(const BfIndexColumn *column, BfStrategy strategy, Oid type, Datum operand,
			   BfTree *tree)
{
	BfKeyReader reader;

	if (type == column->type)
		return bf_hash_term(column, bf_hash_scalar(&column->reader, operand), tree);
	if (type == TIMESTAMPTZOID)
		return local_times_term(column, DatumGetTimestampTz(operand), tree);
	if (column->type == TIMESTAMPTZOID && (type == DATEOID || type == TIMESTAMPOID))
		return instant_term(column, type, operand, tree);
	if (bf_init_scalar_reader(&reader, type) &&
		bf_canonical_kind(reader.type) == bf_canonical_kind(column->reader.type))
		return bf_hash_term(column, bf_hash_scalar(&reader, operand), tree);
	return BF_ANY_ROW;
}

/*
 * Return a term for the rows that have a key equal to any of an array's elements, or with
 * "needs_all", to each of them.  NULL elements are left out.  The column's "reader" must be set
 * up for the type of its keys, which for jsonb is text.
 */
BfTerm
bf_elements_term(const BfIndexColumn *column, Datum array, bool needs_all, BfTree *tree)
{
	ArrayType *operand = DatumGetArrayTypeP(array);
	Oid type = getBaseType(ARR_ELEMTYPE(operand));
	ArrayIterator elements = array_create_iterator(operand, 0, NULL);
	BfTerm term = needs_all ? BF_ANY_ROW : BF_NO_ROW;
	Datum element;
	bool isnull;

	while (array_iterate(elements, &element, &isnull))
	{
		if (bf_tree_is_full(tree))
			return needs_all ? term : BF_ANY_ROW;
		if (!isnull)
			term = (needs_all ? bf_tree_and : bf_tree_or)(
				tree, term, condition_term(column, BF_EQUAL, type, element, tree));
	}
	return term;
}

const BfColumnClass bf_scalar_class = {set_up, value_keys, condition_term, 1 << BF_EQUAL};
