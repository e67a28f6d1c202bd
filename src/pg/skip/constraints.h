/*
 * constraints.h
 *		Tell whether a table's constraints rule out all of a join's keys.
 */
#ifndef BF_CONSTRAINTS_H
#define BF_CONSTRAINTS_H

#include "pg/prefilter/key_ranges.h"

/* A column of a table, and the keys that it is to be compared with. */
typedef struct BfConstrainedColumn
{
	Oid table;
	/* The OIDs of the table's ancestors, up to and including the one that the query names */
	const List *parents;
	AttrNumber column;
	Oid key_type;
	Oid collation;
	Oid hash_family; /* of the join's equality */
} BfConstrainedColumn;

/* Caches functions and hashes from one partition's test to the next.  Initialize as {ranges}. */
typedef struct BfConstraintTester
{
	const BfKeyRanges *ranges;
	FmgrInfo compare;
	FmgrInfo hash;
	uint64 *hashes; /* each key's hash, from the "hash" function */
} BfConstraintTester;

extern List *bf_key_constraint(const BfConstrainedColumn *column, bool *is_too_new);
extern bool bf_constraint_allows_a_key(BfConstraintTester *tester, const List *constraint);

#endif
