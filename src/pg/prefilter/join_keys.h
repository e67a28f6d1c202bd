/*
 * join_keys.h
 *		Hash the keys of a join, so that equal ones on its two sides hash alike.
 */
#ifndef BF_JOIN_KEYS_H
#define BF_JOIN_KEYS_H

#include "fmgr.h"

#include "pg/keys/types.h"
#include "pg/prefilter/plan_data.h"

/* One column of a key, on one side. */
typedef struct BfJoinKey
{
	/* For common types, how to read a value; for others, BF_FORM_UNSUPPORTED. */
	BfDatumForm form;
	bool is_integer;

	/* For any other type, the hash function of the join's operator. */
	FmgrInfo function;
	Oid collation;

	/* The function that makes the key from the column's value, if fn_oid is valid. */
	FmgrInfo conversion;
	Oid conversion_collation;

	bool is_varlena; /* is the column a varlena, before any conversion? */
} BfJoinKey;

/* The key for a column's value that is not NULL.  May allocate in the current memory context. */
static inline Datum
bf_join_key_convert(BfJoinKey *key, Datum value)
{
	if (likely(!OidIsValid(key->conversion.fn_oid)))
		return value;
	return FunctionCall1Coll(&key->conversion, key->conversion_collation, value);
}

extern void bf_join_key_describe(Oid opno, Oid collation, BfKeyColumn *left, BfKeyColumn *right);

extern Oid bf_key_column_type(const BfKeyColumn *column);
extern void bf_join_key_init(BfJoinKey *key, const BfKeyColumn *column);
extern uint64 bf_join_key_hash_one(BfJoinKey *key, Datum value, uint64 hash);
extern void bf_join_key_hash(BfJoinKey *key, const Datum *values, size_t n, uint64 *hashes);

#endif
