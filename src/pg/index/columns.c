/*
 * columns.c
 *		The keys that an index takes from a row, and those that a condition looks for.
 *
 * A row that meets a condition must have all of that condition's keys, or for some
 * operators one of them.  Stored indexes depend on a value's keys, so those never change.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/detoast.h"
#include "access/genam.h"
#include "catalog/pg_type.h"
#include "utils/lsyscache.h"

#include "core/base/hash.h"
#include "pg/index/columns.h"

/*
 * A row with a larger value, or with keys that set more bits, makes its range match
 * everything.  That bounds the memory for a row, and what one row can add to an index.
 */
#define MAX_VALUE_BYTES ((size_t) 8 * 1024 * 1024)
#define MAX_ROW_BITS ((size_t) 1024 * 1024)

/* An arbitrary number that stands for NULL. */
#define NULL_HASH UINT64CONST(0x6e756c6c6e756c6c)

/*
 * Return the implementation of an operator class, given its input type and whether it has an
 * options support function.  Returns NULL if the type cannot be indexed.
 */
const BfColumnKind *
bf_column_kind(Oid type, bool has_options)
{
	BfKeyReader reader;

	if (has_options)
		return &bf_ngram_kind;
	if (type == ANYARRAYOID)
		return &bf_array_kind;
	if (type == JSONBOID)
		return &bf_document_kind;
	return bf_init_scalar_reader(&reader, type) ? &bf_scalar_kind : NULL;
}

/*
 * Work out how to take keys from each column of an index.  "rate" must be the directory's
 * for the keys to match the stored ones.  The result is allocated in the current memory
 * context.  Raises an error for a type or collation that cannot be indexed.
 */
BfIndexColumns *
bf_index_columns(Relation index, BfIndexRate rate)
{
	int count = IndexRelationGetNumberOfKeyAttributes(index);
	BfIndexColumns *columns =
		palloc0(sizeof(BfIndexColumns) + (size_t) count * sizeof(BfIndexColumn));

	columns->count = count;
	columns->rate.lane_load = rate.lane_load;
	for (int i = 0; i < count; i++)
	{
		BfIndexColumn *column = &columns->column[i];
		Oid collation = index->rd_indcollation[i];

		column->type = index->rd_opcintype[i];
		column->is_varlena = TupleDescAttr(RelationGetDescr(index), i)->attlen == -1;
		column->seed = bf_mix((uint64) i + 1);
		column->hashes = rate.hashes;
		column->kind = bf_column_kind(
			column->type,
			OidIsValid(index_getprocid(index, (AttrNumber) (i + 1), BF_OPTIONS_PROC)));
		if (column->kind == NULL)
			ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("a bloomfilter index cannot use the operator class of its column %d",
						   i + 1));
		if (OidIsValid(collation) && !get_collation_isdeterministic(collation))
			ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("a bloomfilter index does not support nondeterministic collations"),
					errdetail("Its column %d has collation \"%s\".", i + 1,
							  get_collation_name(collation)),
					errhint("Index lower() of the column under a deterministic collation, and "
							"search by the same expression."));
		column->kind->set_up(column, index, i);
		columns->rate.hashes =
			Max(columns->rate.hashes,
				column->ngrams.length > 0 ? column->ngrams.hashes : column->hashes);
	}
	return columns;
}

/*
 * Make room for "count" more keys that each set "hashes" bits.  The caller stores them and
 * advances keys->count.  If the list would exceed MAX_ROW_BITS, this sets keys->overflowed
 * and returns false.
 */
bool
bf_reserve_keys(BfIndexKeys *keys, size_t count, unsigned hashes)
{
	keys->bits += count * hashes;
	keys->overflowed |= keys->bits > MAX_ROW_BITS;
	if (keys->count + count > keys->room && !keys->overflowed)
	{
		keys->room = Max(2 * keys->room + 8, keys->count + count);
		keys->keys = keys->keys == NULL ? palloc(keys->room * sizeof(BfIndexKey)) :
										  repalloc(keys->keys, keys->room * sizeof(BfIndexKey));
	}
	return !keys->overflowed;
}

/* Add the key for a hash, mixed with the column's seed, unless the list overflows. */
void
bf_add_hash(const BfIndexColumn *column, uint64 hash, BfIndexKeys *keys)
{
	if (bf_reserve_keys(keys, 1, column->hashes))
		keys->keys[keys->count++] = bf_index_key(bf_mix(hash + column->seed), column->hashes);
}

/* Test whether a varlena is so large that its range must overflow.  This does not detoast it. */
bool
bf_is_too_large(Datum value)
{
	return toast_raw_datum_size(value) > MAX_VALUE_BYTES;
}

/*
 * Return the keys of all of a row's indexed values, allocated in the current memory context.
 * If the result is "overflowed", the list is incomplete, and the caller must mark the row's
 * range as overflowed instead.
 */
BfIndexKeys
bf_row_keys(const BfIndexColumns *columns, const Datum *values, const bool *nulls)
{
	BfIndexKeys keys = {0};

	for (int i = 0; i < columns->count && !keys.overflowed; i++)
	{
		const BfIndexColumn *column = &columns->column[i];

		if (nulls[i])
			bf_add_hash(column, NULL_HASH, &keys);
		else if (column->is_varlena && bf_is_too_large(values[i]))
			keys.overflowed = true;
		else
			column->kind->value_keys(column, values[i], &keys);
	}
	return keys;
}

/*
 * Return the keys that a scan key looks for, allocated in the current memory context.
 *
 * A matching row has all of the keys, or at least one if the result's "any" is set; so "any"
 * with no keys matches nothing.  If the result is "overflowed", the condition rules out no
 * range and its keys must be ignored.
 */
BfIndexKeys
bf_condition_keys(const BfIndexColumns *columns, const ScanKeyData *condition)
{
	const BfIndexColumn *column = &columns->column[condition->sk_attno - 1];
	BfIndexKeys keys = {0};

	if ((condition->sk_flags & SK_SEARCHNULL) != 0)
		bf_add_hash(column, NULL_HASH, &keys);
	else if ((condition->sk_flags & SK_ISNULL) != 0)
		keys.any = (condition->sk_flags & SK_SEARCHNOTNULL) == 0;
	else if (condition->sk_strategy <= BF_ILIKE &&
			 (column->kind->strategies & 1 << condition->sk_strategy) != 0)
		column->kind->condition_keys(column, (BfStrategy) condition->sk_strategy,
									 OidIsValid(condition->sk_subtype) ? condition->sk_subtype :
																		 column->type,
									 condition->sk_argument, &keys);
	keys.overflowed |= keys.count == 0 && !keys.any;
	return keys;
}
