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
	const List
		*parents; /* the OIDs of the tables above it, as far as the one that the query names */
	AttrNumber column;
	Oid key_type;
	Oid collation;
	Oid hash_family; /* of the join's equality */
} BfConstrainedColumn;

/* Start one as {ranges}.  It saves work between the constraints of a table's partitions. */
typedef struct BfConstraintTester
{
	const BfKeyRanges *ranges;
	FmgrInfo compare;
	FmgrInfo hash;
	uint64 *hashes; /* of each key, by that function */
} BfConstraintTester;

extern List *bf_key_constraint(const BfConstrainedColumn *column, bool *is_too_new);
extern bool bf_constraint_allows_a_key(BfConstraintTester *tester, const List *constraint);

#endif
