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

	/* The join's own hash function, for the others. */
	FmgrInfo function;
	Oid collation;

	bool is_varlena;
} BfJoinKey;

extern void bf_join_key_describe(Oid opno, Oid collation, BfKeyColumn *left, BfKeyColumn *right);

extern void bf_join_key_init(BfJoinKey *key, const BfKeyColumn *column);
extern uint64 bf_join_key_hash_one(BfJoinKey *key, Datum value, uint64 hash);
extern void bf_join_key_hash(BfJoinKey *key, const Datum *values, size_t n, uint64 *hashes);

#endif
