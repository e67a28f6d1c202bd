/*
 * ngrams.c
 *		The operator class bf_ngram_ops, which serves patterns and equality on text.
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
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "core/index/like.h"
#include "pg/index/classes/keys.h"
#include "pg/index/classes/regex.h"

/*
 * The default length of an n-gram, in bytes.  Shorter n-grams are too common to rule much out:
 * with 4 bytes, half of the ranges of a log table have all the n-grams of a given IP address.
 */
#define DEFAULT_LENGTH 5

PG_FUNCTION_INFO_V1(bf_ngram_options);

typedef struct Options
{
	int32 header; /* varlena header */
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

	if (type != TEXTOID && type != BPCHAROID && !IsBinaryCoercible(type, TEXTOID))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("operator class \"bf_ngram_ops\" does not accept data type %s",
					   format_type_be(type)),
				errhint("Index the column cast to text, and search by the same expression."));
	bf_init_scalar_reader(&column->reader, TEXTOID);
	column->ngrams.length =
		(unsigned) ((Options *) RelationGetIndexAttOptions(index, false)[number])->length;
	column->ngrams.seed = column->seed;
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

static BfTerm
condition_term(const BfIndexColumn *column, BfStrategy strategy, Oid type, Datum operand,
			   BfTree *tree)
{
	text *value = DatumGetTextPP(operand);
	const uint8_t *bytes = (const uint8_t *) VARDATA_ANY(value);
	size_t len = VARSIZE_ANY_EXHDR(value);
	bool is_utf8 = GetDatabaseEncoding() == PG_UTF8;
	BfIndexKeys keys = {0};

	switch (strategy)
	{
		case BF_LIKE:
			return bf_like_term(tree, &column->ngrams, bytes, len, BF_CASE_KEPT, is_utf8);
		case BF_ILIKE:
			return bf_like_term(tree, &column->ngrams, bytes, len, BF_CASE_LOWERED, is_utf8);
		case BF_UPPER_LIKE:
			return bf_like_term(tree, &column->ngrams, bytes, len, BF_CASE_RAISED, is_utf8);
		case BF_REGEX:
		case BF_IREGEX:
			return bf_regex_term(tree, &column->ngrams, value, strategy == BF_IREGEX,
								 column->collation);
		case BF_EQUAL:
			add_if_short(column, value, &keys);
			len = unpadded_length(value);
			break;
		default:
			Assert(strategy == BF_STARTS_WITH);
	}
	add_ngrams(column, bytes, Min(len, BF_MAX_TREE_NODES), &keys);
	return bf_all_keys_term(&keys, tree);
}

const BfColumnClass bf_ngram_class = {set_up, value_keys, condition_term,
									  1 << BF_EQUAL | 1 << BF_LIKE | 1 << BF_ILIKE | 1 << BF_REGEX |
										  1 << BF_IREGEX | 1 << BF_STARTS_WITH |
										  1 << BF_UPPER_LIKE};
