/*
 * join.h
 *		The equality joins of a plan, and how a key's columns are followed through nodes.
 */
#ifndef BF_JOIN_H
#define BF_JOIN_H

#include "pg/joins/statement.h"
#include "pg/prefilter/plan_data.h"

typedef enum BfSide
{
	BF_OUTER,
	BF_INNER
} BfSide;

#define BF_OTHER_SIDE(side) ((side) == BF_OUTER ? BF_INNER : BF_OUTER)

/*
 * Wherever a key's columns are followed down a plan, a BfKeyColumns has an entry
 * for each of the join's keys.  Its position is 0 if that key does not get so far.
 * A "key set" has a bit for each key.
 */
typedef struct BfJoin
{
	Join *plan;
	bool may_run_again;
	int number; /* in the statement's list, so higher than that of any join below it */

	/* Its equalities that can be hashed */
	Oid families[BF_MAX_KEYS]; /* hash operator families */
	BfKeyColumns columns[2];   /* in the rows of each side */
	List *inner_keys;		   /* a hash join's expressions */

	/*
	 * For a nested loop that looks its keys up in one table: that table's scan,
	 * and the keys as columns of the table.
	 */
	Plan **lookup;
	BfKeyColumns lookup_columns;

	/* All its equalities, hashable or not, and the node whose expressions they are */
	List *clauses;
	Plan *clause_owner;
} BfJoin;

extern void bf_find_joins(BfStatement *statement);
extern BfJoin *bf_join_of(const BfStatement *statement, const Plan *plan);

extern Plan **bf_side_of(const BfJoin *join, BfSide side);
extern bool bf_drops_unmatched(const BfJoin *join, BfSide side);
extern bool bf_can_be_null_extended(const BfJoin *join, BfSide side);

extern int bf_key_set(const BfKeyColumns *columns);
extern bool bf_hashing_can_fail(const BfKeyColumns *columns);
extern bool bf_equality_implies(Oid family, Oid collation, const BfJoin *join, int key);
extern BfKeyColumns bf_columns_below(const BfKeyColumns *columns, const Plan *plan, int varno);
extern BfKeyColumns bf_columns_in_table(const BfKeyColumns *columns, const Plan *scan);
extern BfKeyColumns bf_columns_on_side(const BfKeyColumns *columns, const BfJoin *owner,
									   const BfJoin *join, BfSide side);

#endif
