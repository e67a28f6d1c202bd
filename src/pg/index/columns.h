/*
 * columns.h
 *		The keys that an index takes from a row, and those that a condition looks for.
 */
#ifndef BF_INDEX_COLUMNS_H
#define BF_INDEX_COLUMNS_H

#include "access/skey.h"
#include "utils/array.h"
#include "utils/rel.h"

#include "core/index/ngrams.h"
#include "core/index/sizing.h"
#include "pg/keys/types.h"

/* The numbers that the operator classes give their operators */
typedef enum BfStrategy
{
	BF_EQUAL = 1,
	BF_CONTAINS,
	BF_OVERLAPS,
	BF_HAS_KEY,
	BF_HAS_ANY_KEY,
	BF_HAS_ALL_KEYS,
	BF_LIKE,
	BF_ILIKE
} BfStrategy;

/* The number of the only support function.  Only the n-gram operator class has it. */
#define BF_OPTIONS_PROC 1

/* A list of keys, which grows in the memory context that was current when it was first added to. */
typedef struct BfIndexKeys
{
	BfIndexKey *keys;
	size_t count;
	size_t room;
	size_t bits; /* how many bits the keys set, at most */

	/* The keys cannot be used: there are too many, or the condition rules out no range. */
	bool overflowed;

	/* For a condition: is one of the keys enough, rather than all? */
	bool any;
} BfIndexKeys;

typedef struct BfIndexColumn BfIndexColumn;

/* What an operator class does.  Its functions are never given NULL. */
typedef struct BfColumnKind
{
	/* Prepare index column "number", counted from 0.  May raise an error for its type. */
	void (*set_up)(BfIndexColumn *column, Relation index, int number);

	/* Add the keys of a row's value to the list. */
	void (*value_keys)(const BfIndexColumn *column, Datum value, BfIndexKeys *keys);

	/*
	 * Fill an empty list with the keys that a condition looks for, setting "any" if one of
	 * them is enough.  "type" is the operand's.
	 */
	void (*condition_keys)(const BfIndexColumn *column, BfStrategy strategy, Oid type,
						   Datum operand, BfIndexKeys *keys);

	int strategies; /* 1 << strategy, for each BfStrategy that it serves */
} BfColumnKind;

struct BfIndexColumn
{
	const BfColumnKind *kind;
	Oid type; /* as its operator class declares it */
	bool is_varlena;
	uint64 seed;
	unsigned hashes;		/* for each of its keys, other than n-grams */
	BfKeyReader reader;		/* of a scalar, or of an array's elements */
	ArrayMetaState element; /* how those elements are stored */
	BfNgrams ngrams;		/* zeroed for any other kind */
};

typedef struct BfIndexColumns
{
	int count;
	BfIndexRate rate; /* with the most hashes that any column uses */
	BfIndexColumn column[FLEXIBLE_ARRAY_MEMBER];
} BfIndexColumns;

extern const BfColumnKind bf_scalar_kind;
extern const BfColumnKind bf_array_kind;
extern const BfColumnKind bf_document_kind;
extern const BfColumnKind bf_ngram_kind;

extern const BfColumnKind *bf_column_kind(Oid type, bool has_options);

extern BfIndexColumns *bf_index_columns(Relation index, BfIndexRate rate);

extern bool bf_is_too_large(Datum value);

extern BfIndexKeys bf_row_keys(const BfIndexColumns *columns, const Datum *values,
							   const bool *nulls);
extern BfIndexKeys bf_condition_keys(const BfIndexColumns *columns, const ScanKeyData *condition);

extern bool bf_reserve_keys(BfIndexKeys *keys, size_t count, unsigned hashes);
extern void bf_add_hash(const BfIndexColumn *column, uint64 hash, BfIndexKeys *keys);
extern void bf_add_elements(const BfIndexColumn *column, Datum array, BfIndexKeys *keys);
extern bool bf_init_scalar_reader(BfKeyReader *reader, Oid type);
extern uint64 bf_hash_scalar(const BfKeyReader *reader, Datum value);

#endif
