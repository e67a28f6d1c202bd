/*
 * columns.c
 *		The keys that an index takes from a row, and the tree for a condition.
 *
 * This file finds each column's operator class, and deals with NULL for all of them.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/detoast.h"
#include "access/genam.h"
#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "pg/index/classes/columns.h"
#include "pg/index/classes/keys.h"

/*
 * A value larger than this is not indexed, and its range matches everything instead.  This
 * limits the memory needed for one row.
 */
#define MAX_VALUE_BYTES ((size_t) 8 * 1024 * 1024)

/*
 * A pattern usually has several n-grams, so this many n-grams together set as many bits as one
 * ordinary key.  With 3, a search for a single n-gram has a false positive rate of 3% by default.
 */
#define NGRAMS_PER_KEY(format_version) ((format_version) == 1 ? 6U : 3U)

/* An arbitrary number that stands for NULL. */
#define SQL_NULL_HASH UINT64CONST(0x6e756c6c6e756c6c)

/*
 * Return the implementation of an operator class, given its input type and whether it has an
 * options support function.  Returns NULL if the type cannot be indexed.
 */
const BfColumnClass *
bf_column_class(Oid type, bool has_options)
{
	BfKeyReader reader;

	if (has_options)
		return &bf_ngram_class;
	if (type == ANYARRAYOID)
		return &bf_array_class;
	if (type == JSONBOID)
		return &bf_document_class;
	if (type == TSVECTOROID)
		return &bf_lexeme_class;
	return bf_init_scalar_reader(&reader, type) ? &bf_scalar_class : NULL;
}

/*
 * Work out how to take keys from each column of an index.  For the keys to match the stored
 * ones, "rate" and "format_version" must be the directory's.  The result is allocated in the
 * current memory context.  Raises an error for a type or collation that cannot be indexed.
 */
BfIndexColumns *
bf_index_columns(Relation index, BfIndexRate rate, int format_version)
{
	unsigned per_key = NGRAMS_PER_KEY(format_version);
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
		column->collation = collation;
		column->hashes = rate.hashes;
		column->ngrams.hashes = Max(1, (rate.hashes + per_key / 2) / per_key);
		column->class = bf_column_class(
			column->type,
			OidIsValid(index_getprocid(index, (AttrNumber) (i + 1), BF_OPTIONS_PROC)));
		if (column->class == NULL)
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
		if (column->class->set_up != NULL)
			column->class->set_up(column, index, i);
		columns->rate.hashes =
			Max(columns->rate.hashes,
				column->ngrams.length > 0 ? column->ngrams.hashes : column->hashes);
	}
	return columns;
}

static bool
is_citext(Oid type)
{
	HeapTuple tuple = SearchSysCache1(TYPEOID, ObjectIdGetDatum(getBaseType(type)));
	bool result = strcmp(NameStr(((Form_pg_type) GETSTRUCT(tuple))->typname), "citext") == 0;

	ReleaseSysCache(tuple);
	return result;
}

/* Warn of each citext column that uses the default class, whose hashes are case-sensitive. */
void
bf_warn_of_citext(Relation index)
{
	for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(index); i++)
	{
		Form_pg_attribute column = TupleDescAttr(RelationGetDescr(index), i);

		if (index->rd_opcintype[i] == TEXTOID && is_citext(column->atttypid))
			ereport(WARNING,
					errmsg("index \"%s\" will not serve = or LIKE on citext column \"%s\"",
						   RelationGetRelationName(index), NameStr(column->attname)),
					errdetail("The default operator class does not ignore case."),
					errhint("Use the operator class bf_ngram_ops for that column."));
	}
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
			bf_add_hash(column, SQL_NULL_HASH, &keys);
		else if (column->is_varlena && bf_is_too_large(values[i]))
			keys.overflowed = true;
		else
			column->class->value_keys(column, values[i], &keys);
	}
	return keys;
}

static uint8_t *
resize(uint8_t *old, size_t size)
{
	return old == NULL ? palloc(size) : repalloc(old, size);
}

/* Return a tree that matches everything, and that will grow in the current memory context. */
BfTree
bf_new_tree(void)
{
	return (BfTree){resize, .root = BF_ANY_ROW};
}

/* Add a scan key's condition to a tree, and return its term. */
BfTerm
bf_condition_term(const BfIndexColumns *columns, const ScanKeyData *condition, BfTree *tree)
{
	const BfIndexColumn *column = &columns->column[condition->sk_attno - 1];

	if ((condition->sk_flags & SK_SEARCHNULL) != 0)
		return bf_hash_term(column, SQL_NULL_HASH, tree);
	if ((condition->sk_flags & SK_ISNULL) != 0)
		return (condition->sk_flags & SK_SEARCHNOTNULL) != 0 ? BF_ANY_ROW : BF_NO_ROW;
	if (!bf_class_serves(column->class, condition->sk_strategy))
		return BF_ANY_ROW;
	return column->class->condition_term(column, (BfStrategy) condition->sk_strategy,
										 OidIsValid(condition->sk_subtype) ? condition->sk_subtype :
																			 column->type,
										 condition->sk_argument, tree);
}
