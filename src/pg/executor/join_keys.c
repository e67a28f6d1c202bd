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
#include "pg/executor/join_keys.h"
#include "pg/keys/scalars.h"

/* Is it the server's own, with hash functions that raise no error for any value? */
bool
bf_join_key_is_built_in(Oid opno)
{
	return opno < FirstGenbkiObjectId;
}

/* Fill in how each side's values are read, and tell whether we may hash them ourselves. */
static bool
find_readers(Oid opno, Oid collation, BfKeyReader sides[2])
{
	Oid types[2];
	BfKeyType type;

	op_input_types(opno, &types[BF_PROBE_SIDE], &types[BF_BUILD_SIDE]);
	for (int side = 0; side < 2; side++)
		bf_key_reader_init(&sides[side], NULL, types[side], collation, NULL);

	type = sides[0].type;
	if (!bf_join_key_is_built_in(opno) || !bf_key_is_supported(&sides[0]) ||
		!bf_key_is_supported(&sides[1]) || bf_key_is_rebuilt(&sides[0]) ||
		bf_key_type_is_real(type))
		return false;
	return type == sides[1].type ||
		   (bf_key_type_is_whole_number(type) && bf_key_type_is_whole_number(sides[1].type));
}

bool
bf_join_key_is_common(Oid opno, Oid collation)
{
	BfKeyReader sides[2];

	return find_readers(opno, collation, sides);
}

void
bf_join_key_init(BfJoinKey *key, Oid opno, Oid collation, BfJoinSide side)
{
	BfKeyReader sides[2];
	Oid functions[2];

	*key = (BfJoinKey){.form = BF_FORM_UNSUPPORTED, .collation = collation};
	if (find_readers(opno, collation, sides))
	{
		key->form = sides[side].form;
		key->is_integer = bf_key_type_is_integer(sides[side].type);
	}
	else if (get_op_hash_functions(opno, &functions[BF_PROBE_SIDE], &functions[BF_BUILD_SIDE]))
		fmgr_info(functions[side], &key->function);
	else
		elog(ERROR, "could not find hash function for hash operator %u", opno);
	key->can_be_toasted = !key->is_integer && get_typlen(sides[side].typid) == -1;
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

/* Mix a value that is not NULL into a hash.  May allocate in the current memory context. */
uint64
bf_join_key_hash_one(BfJoinKey *key, Datum value, uint64 hash)
{
	if (key->is_integer)
		return hash_integer(key->form, value, hash);
	if (key->form != BF_FORM_UNSUPPORTED)
		return hash_string(key->form, value, hash);
	return bf_mix(hash + DatumGetUInt32(FunctionCall1Coll(&key->function, key->collation, value)));
}

/* The same for n values and their hashes.  The commonest forms get loops of their own. */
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
