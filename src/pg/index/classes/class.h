/*
 * class.h
 *		What an operator class does, and what it knows about an index column.
 *
 * A class turns a row's value into keys, and a condition into a tree over such keys.  The
 * keys of a row that meets the condition must satisfy the tree.  Stored indexes depend on a
 * value's keys, so those never change.
 */
#ifndef BF_INDEX_CLASS_H
#define BF_INDEX_CLASS_H

#include "utils/array.h"
#include "utils/rel.h"

#include "core/index/ngrams.h"
#include "core/index/tree.h"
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
	BF_ILIKE,
	BF_REGEX,
	BF_IREGEX,
	BF_STARTS_WITH,

	/*
	 * upper(column) LIKE pattern.  An index condition must be an operator on the bare column,
	 * and the server has none that means this.  So we borrow the operator "name ILIKE text" to
	 * stand for it.  No query can match that to an n-gram column, which never has type "name".
	 */
	BF_UPPER_LIKE,

	BF_PATH_EXISTS,
	BF_PATH_IS_TRUE,
	BF_TEXT_SEARCH,
	BF_LAST_STRATEGY = BF_TEXT_SEARCH
} BfStrategy;

/* The numbers of the support functions */
#define BF_OPTIONS_PROC 1	/* bf_ngram_options(), in the n-gram class */
#define BF_JSON_PATH_PROC 2 /* bf_jsonb_text_path(), in the jsonb class */

/* A row's keys.  The list is allocated in the current memory context; start with it zeroed. */
typedef struct BfIndexKeys
{
	BfIndexKey *keys;
	size_t count;
	size_t room;
	size_t bits;	 /* how many bits the keys set, at most */
	bool overflowed; /* the row has too many keys, and the list is incomplete */
} BfIndexKeys;

typedef struct BfIndexColumn BfIndexColumn;

/* The implementation of an operator class.  Its functions are never given an SQL NULL. */
typedef struct BfColumnClass
{
	/*
	 * Set up index column "number", counted from 0, or raise an error if its type is not
	 * supported.  This may be NULL if the class needs no setup.
	 */
	void (*set_up)(BfIndexColumn *column, Relation index, int number);

	/* Add the keys of a row's value to the list. */
	void (*value_keys)(const BfIndexColumn *column, Datum value, BfIndexKeys *keys);

	/* Add a condition to the tree, and return its term.  "type" is the type of "operand". */
	BfTerm (*condition_term)(const BfIndexColumn *column, BfStrategy strategy, Oid type,
							 Datum operand, BfTree *tree);

	int strategies; /* 1 << strategy, for each BfStrategy that it serves */
} BfColumnClass;

struct BfIndexColumn
{
	const BfColumnClass *class;
	Oid type; /* the operator class's input type; for an array, the base type of its elements */
	bool is_varlena;
	Oid collation;
	uint64 seed;
	unsigned hashes;		/* bits set by each key; n-grams use ngrams.hashes instead */
	BfKeyReader reader;		/* reads a scalar value, or an array's elements */
	ArrayMetaState element; /* how those elements are stored */
	BfNgrams ngrams;		/* for the n-gram class; "length" is 0 in the others */
};

/* Test whether a class serves a strategy number, which need not be a valid one. */
static inline bool
bf_class_serves(const BfColumnClass *class, int strategy)
{
	return strategy <= BF_LAST_STRATEGY && (class->strategies & 1 << strategy) != 0;
}

extern const BfColumnClass bf_scalar_class;
extern const BfColumnClass bf_array_class;
extern const BfColumnClass bf_document_class;
extern const BfColumnClass bf_ngram_class;
extern const BfColumnClass bf_lexeme_class;

#endif
