/*
 * ngrams.c
 *		The operator class bf_ngram_ops, which serves LIKE, ILIKE and equality.
 *
 * It is declared for any type, so that one class can serve both text and char(n), which
 * cannot be passed as text.  The padding of a char(n) is indexed, because LIKE sees it.
 * An equality condition leaves trailing spaces out of its keys, because char(n) values
 * can be equal with different padding.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/reloptions.h"
#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "pg/index/columns.h"

/*
 * Shorter n-grams are too common.  With 4 bytes, half of the ranges of a log table have all
 * the n-grams of a given IP address.
 */
#define DEFAULT_LENGTH 5

/* A pattern has several n-grams, so each need set only a share of the bits of a whole key. */
#define NGRAMS_PER_KEY 6

PG_FUNCTION_INFO_V1(bf_ngram_options);

typedef struct Options
{
	int32 header; /* of a varlena */
	int length;
} Options;

Datum
bf_ngram_options(PG_FUNCTION_ARGS)
{
	local_relopts *options = (local_relopts *) PG_GETARG_POINTER(0);

	init_local_reloptions(options, sizeof(Options));
	add_local_int_reloption(options, "n", "Length of an n-gram, in bytes", DEFAULT_LENGTH,
							BF_SHORTEST_NGRAM, BF_LONGEST_NGRAM, offsetof(Options, length));
	PG_RETURN_VOID();
}

static void
set_up(BfIndexColumn *column, Relation index, int number)
{
	Oid type = getBaseType(TupleDescAttr(RelationGetDescr(index), number)->atttypid);

	if (type != TEXTOID && type != VARCHAROID && type != BPCHAROID)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("operator class \"bf_ngram_ops\" does not accept data type %s",
					   format_type_be(type)),
				errhint("Index the column cast to text, and search by the same expression."));
	bf_init_scalar_reader(&column->reader, TEXTOID);
	column->ngrams = (BfNgrams){
		(unsigned) ((Options *) RelationGetIndexAttOptions(index, false)[number])->length,
		Max(1, (column->hashes + NGRAMS_PER_KEY / 2) / NGRAMS_PER_KEY), column->seed};
}

static void
add_ngrams(const BfIndexColumn *column, const void *bytes, size_t len, BfIndexKeys *keys)
{
	if (len > 0 && bf_reserve_keys(keys, len, column->ngrams.hashes))
		keys->count += bf_text_ngrams(&column->ngrams, bytes, len, keys->keys + keys->count);
}

static size_t
unpadded_length(const text *value)
{
	return (size_t) bpchartruelen((char *) VARDATA_ANY(value), (int) VARSIZE_ANY_EXHDR(value));
}

/* If a value is too short to have an n-gram, add the whole of it as a key, for equality. */
static void
add_if_short(const BfIndexColumn *column, const text *value, BfIndexKeys *keys)
{
	if (unpadded_length(value) < column->ngrams.length)
		bf_add_hash(column, bf_hash_scalar(&column->reader, PointerGetDatum(value)), keys);
}

static void
value_keys(const BfIndexColumn *column, Datum datum, BfIndexKeys *keys)
{
	const text *value = DatumGetTextPP(datum);
	const uint8_t *bytes = (const uint8_t *) VARDATA_ANY(value);
	size_t len = VARSIZE_ANY_EXHDR(value);
	uint8_t all_bits = 0;
	uint8_t *spelling;

	add_if_short(column, value, keys);
	add_ngrams(column, bytes, len, keys);
	for (size_t i = 0; i < len; i++)
		all_bits |= bytes[i];
	if (!IS_HIGHBIT_SET(all_bits) || GetDatabaseEncoding() != PG_UTF8)
		return;
	spelling = palloc(len);
	add_ngrams(column, spelling, bf_second_spelling(bytes, len, spelling), keys);
}

static void
condition_keys(const BfIndexColumn *column, BfStrategy strategy, Oid type, Datum operand,
			   BfIndexKeys *keys)
{
	const text *value = DatumGetTextPP(operand);
	size_t len = VARSIZE_ANY_EXHDR(value);
	BfPatternKind ilike =
		GetDatabaseEncoding() == PG_UTF8 ? BF_PATTERN_ILIKE_UTF8 : BF_PATTERN_ILIKE_OTHER;

	if (strategy == BF_EQUAL)
	{
		add_if_short(column, value, keys);
		add_ngrams(column, VARDATA_ANY(value), unpadded_length(value), keys);
	}
	else if (len > 0 && bf_reserve_keys(keys, len, column->ngrams.hashes))
		keys->count =
			bf_pattern_ngrams(&column->ngrams, strategy == BF_LIKE ? BF_PATTERN_LIKE : ilike,
							  (const uint8_t *) VARDATA_ANY(value), len, keys->keys);
}

const BfColumnKind bf_ngram_kind = {set_up, value_keys, condition_keys,
									1 << BF_EQUAL | 1 << BF_LIKE | 1 << BF_ILIKE};
