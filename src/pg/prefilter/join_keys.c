/*
 * join_keys.c
 *		Hash the keys of a join, so that equal ones on its two sides hash alike.
 *
 * Equality is whatever the join's operator says.  For the server's own operators
 * on common types, that is equality of integers or of bytes, which we hash
 * ourselves.  For anything else, only the operator's hash functions know.
 *
 * A key's hash starts as 0, and each column is mixed into it in turn.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "utils/lsyscache.h"

#include "core/base/hash.h"
#include "pg/prefilter/join_keys.h"
#include "pg/keys/scalars.h"

/* Is it the server's own operator, and one that compares integers or bytes? */
static bool
is_common(Oid opno, const BfKeyColumn *left, const BfKeyColumn *right)
{
	BfKeyReader first;
	BfKeyReader second;

	bf_key_reader_init(&first, NULL, left->type, left->collation, NULL);
	bf_key_reader_init(&second, NULL, right->type, right->collation, NULL);
	if (opno >= FirstGenbkiObjectId || !bf_key_is_supported(&first) ||
		!bf_key_is_supported(&second) || bf_key_is_rebuilt(&first) ||
		bf_key_type_is_real(first.type))
		return false;
	return first.type == second.type ||
		   (bf_key_type_is_whole_number(first.type) && bf_key_type_is_whole_number(second.type));
}

/* Say how each side of a hashable operator is hashed.  The positions are left at 0. */
void
bf_join_key_describe(Oid opno, Oid collation, BfKeyColumn *left, BfKeyColumn *right)
{
	*left = *right = (BfKeyColumn){.collation = collation};
	op_input_types(opno, &left->type, &right->type);
	if (!is_common(opno, left, right) &&
		!get_op_hash_functions(opno, &left->hash_function, &right->hash_function))
		elog(ERROR, "could not find hash function for hash operator %u", opno);
}

/* The type that a key column's values are read as, before any conversion. */
Oid
bf_key_column_type(const BfKeyColumn *column)
{
	Oid *types;
	int count;

	if (!OidIsValid(column->conversion))
		return column->type;
	get_func_signature(column->conversion, &types, &count);
	Assert(count == 1);
	return types[0];
}

/* Prepare to hash a column that bf_join_key_describe() has filled in. */
void
bf_join_key_init(BfJoinKey *key, const BfKeyColumn *column)
{
	BfKeyReader reader;

	*key = (BfJoinKey){.form = BF_FORM_UNSUPPORTED,
					   .collation = column->collation,
					   .conversion_collation = column->conversion_collation,
					   .is_varlena = get_typlen(bf_key_column_type(column)) == -1};
	if (OidIsValid(column->conversion))
		fmgr_info(column->conversion, &key->conversion);
	if (OidIsValid(column->hash_function))
	{
		fmgr_info(column->hash_function, &key->function);
		return;
	}
	bf_key_reader_init(&reader, NULL, column->type, column->collation, NULL);
	Assert(bf_key_is_supported(&reader));
	key->form = reader.form;
	key->is_integer = bf_key_type_is_integer(reader.type);
}

static pg_attribute_always_inline uint64
hash_integer(BfDatumForm form, Datum value, uint64 hash)
{
	BfKey key = {0};

	bf_key_read_in_place(form, value, &key);
	return bf_mix(hash + (uint64) key.integer);
}

static pg_attribute_always_inline uint64
hash_string(BfDatumForm form, Datum value, uint64 hash)
{
	BfKey key = {.bytes = (const uint8_t *) ""};

	if (unlikely(!bf_key_read_in_place(form, value, &key)))
		key = bf_key_read_varlena(form, PG_DETOAST_DATUM_PACKED(value));
	return XXH3_64bits_withSeed(key.bytes, key.len, hash);
}

/* Mix a key from bf_join_key_convert() into a hash.  May allocate in the current context. */
uint64
bf_join_key_hash_one(BfJoinKey *key, Datum value, uint64 hash)
{
	if (key->is_integer)
		return hash_integer(key->form, value, hash);
	if (key->form != BF_FORM_UNSUPPORTED)
		return hash_string(key->form, value, hash);
	return bf_mix(hash + DatumGetUInt32(FunctionCall1Coll(&key->function, key->collation, value)));
}

/* As bf_join_key_hash_one(), for n values.  The commonest forms get loops of their own. */
__attribute__((flatten)) void
bf_join_key_hash(BfJoinKey *key, const Datum *values, size_t n, uint64 *hashes)
{
	if (key->form == BF_FORM_INT32)
		for (size_t i = 0; i < n; i++)
			hashes[i] = hash_integer(BF_FORM_INT32, values[i], hashes[i]);
	else if (key->form == BF_FORM_INT64)
		for (size_t i = 0; i < n; i++)
			hashes[i] = hash_integer(BF_FORM_INT64, values[i], hashes[i]);
	else if (key->form == BF_FORM_VARLENA)
		for (size_t i = 0; i < n; i++)
			hashes[i] = hash_string(BF_FORM_VARLENA, values[i], hashes[i]);
	else
		for (size_t i = 0; i < n; i++)
			hashes[i] = bf_join_key_hash_one(key, values[i], hashes[i]);
}
