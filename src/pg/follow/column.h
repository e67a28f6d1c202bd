/*
 * column.h
 *		Hash the values of a followed column.
 */
#ifndef BF_FOLLOW_COLUMN_H
#define BF_FOLLOW_COLUMN_H

#include "executor/tuptable.h"
#include "utils/relcache.h"

#include "core/table/type.h"
#include "pg/filter/hasher.h"

typedef struct BfColumn
{
	AttrNumber number;
	BfHasher hasher;
	BfHeader keys; /* the secret, and the kind of key; for row keys, only after one is hashed */
} BfColumn;

/* Receives the hash of one value from bf_column_scan(), in the caller's memory context. */
typedef void (*BfColumnCallback)(void *state, const BfColumn *column, BfShortHash hash);

extern void bf_column_init(BfColumn *column, Relation relation, AttrNumber number, BfSecret secret,
						   MemoryContext context);
extern bool bf_column_hash(BfColumn *column, TupleTableSlot *row, BfShortHash *hash);
extern void bf_column_scan(BfColumn *column, Relation relation, BfColumnCallback callback,
						   void *state);

#endif
