/*
 * keys.c
 *		Hash values and make keys of them, for all the operator classes.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "catalog/pg_type.h"
#include "utils/date.h"
#include "utils/lsyscache.h"
#include "utils/pg_lsn.h"

#include "core/base/key_hash.h"
#include "pg/index/classes/keys.h"
#include "pg/keys/scalars.h"

/* A row whose keys set more bits than this makes its range match everything. */
#define MAX_ROW_BITS ((size_t) 2 * 1024 * 1024)

/*
 * Set up a reader for values of a scalar type.  Returns false if the type is not supported.
 *
 * Unlike a filter held in an SQL value, an index never leaves its database.  So it can hash
 * text in the database's encoding and an enum by its OID.  It also accepts "char", pg_lsn,
 * timetz and macaddr8, which it hashes as they are stored.
 */
bool
bf_init_scalar_reader(BfKeyReader *reader, Oid type)
{
	bf_key_reader_init(reader, NULL, type, InvalidOid, NULL);
	if (reader->form == BF_FORM_UNSUPPORTED && (type == ANYENUMOID || type_is_enum(reader->typid)))
		bf_key_reader_init(reader, NULL, OIDOID, InvalidOid, NULL);
	reader->convert = false;
	if (reader->form == BF_FORM_UNSUPPORTED)
		return reader->typid == CHAROID || reader->typid == PG_LSNOID ||
			   reader->typid == TIMETZOID || reader->typid == MACADDR8OID;
	return reader->form != BF_FORM_ROW;
}

/* Hash a value of one of the four types that only an index takes. */
static uint64
hash_as_stored(Oid type, Datum value)
{
	if (type == CHAROID)
		return bf_mix((uint8) DatumGetChar(value));
	if (type == PG_LSNOID)
		return bf_mix(DatumGetLSN(value));
	if (type == MACADDR8OID)
		return XXH3_64bits(DatumGetPointer(value), sizeof(macaddr8));

	/* Two times are equal only if their zones are too. */
	Assert(type == TIMETZOID);
	return bf_mix(bf_mix((uint64) DatumGetTimeTzADTP(value)->time) +
				  (uint32) DatumGetTimeTzADTP(value)->zone);
}

/*
 * Hash a value that is not NULL, using a reader from bf_init_scalar_reader().  May allocate
 * in the current memory context.
 */
uint64
bf_hash_scalar(const BfKeyReader *reader, Datum value)
{
	BfKey key;
	BfHash hash;

	if (reader->form == BF_FORM_UNSUPPORTED)
		return hash_as_stored(reader->typid, value);
	key = bf_key_read_scalar(reader, value);
	bf_hash_canonical(reader->type, &key, 1, &hash);
	return hash.word[0];
}

/* Return the hash of a text value that has these bytes. */
uint64
bf_hash_string(const char *bytes, size_t len)
{
	BfKey key = {.bytes = (const uint8_t *) bytes, .len = len};
	BfHash hash;

	bf_hash_canonical(BF_KEY_TEXT, &key, 1, &hash);
	return hash.word[0];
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

/*
 * Make a column's key from a value's hash.  All of an index's columns share its filters, so
 * each mixes in its own seed to keep their keys apart.
 */
static inline BfIndexKey
key_of(const BfIndexColumn *column, uint64 hash)
{
	return bf_index_key(bf_mix(hash + column->seed), column->hashes);
}

/* Add the key for a value's hash to a row's list, unless the list overflows. */
void
bf_add_hash(const BfIndexColumn *column, uint64 hash, BfIndexKeys *keys)
{
	if (bf_reserve_keys(keys, 1, column->hashes))
		keys->keys[keys->count++] = key_of(column, hash);
}

/* Return a term for the rows that have the key for a value's hash. */
BfTerm
bf_hash_term(const BfIndexColumn *column, uint64 hash, BfTree *tree)
{
	return bf_tree_key(tree, key_of(column, hash));
}

/*
 * Return a term for the rows that have every key in a list.  If the list overflowed or the tree
 * fills up, some keys are left out, which only makes the term match more rows.
 */
BfTerm
bf_all_keys_term(const BfIndexKeys *keys, BfTree *tree)
{
	BfTerm term = BF_ANY_ROW;

	for (size_t i = 0; i < keys->count && !bf_tree_is_full(tree); i++)
		term = bf_tree_and(tree, term, bf_tree_key(tree, keys->keys[i]));
	return term;
}
