/*
 * join.h
 *		The equalities of a join, and what it does with the rows that match nothing.
 */
#ifndef BF_JOIN_H
#define BF_JOIN_H

#include "pg/joins/plan/columns.h"
#include "pg/joins/plan/node.h"

typedef enum BfSide
{
	BF_OUTER,
	BF_INNER
} BfSide;

#define BF_OTHER_SIDE(side) ((side) == BF_OUTER ? BF_INNER : BF_OUTER)

typedef struct BfJoin
{
	BfNode *node;
	Join *plan;

	/* Its keys, which are those of its equalities that can be hashed */
	Oid families[BF_MAX_KEYS]; /* hash operator families */
	BfKeyColumns columns[2];   /* in the rows of each side */

	/*
	 * Each side's expression for each key.  The join computes these in this order for every
	 * row, and may stop at the first NULL.  The lists cover only the leading hash or merge
	 * clauses, up to the first that cannot be a key.  They are empty for a nested loop.
	 */
	List *expressions[2];

	/*
	 * looks_up is true for a nested loop that looks its keys up in a table.  If that table's
	 * scan is the whole inner side, "lookup" is the scan, and lookup_columns has the keys as
	 * columns of the table.
	 */
	bool looks_up;
	BfNode *lookup;
	BfKeyColumns lookup_columns;

	/* All its equalities, hashable or not, and the node whose expressions they are */
	List *clauses;
	Plan *clause_owner;
} BfJoin;

extern void bf_find_join_keys(BfNode *node);
extern bool bf_drops_unmatched(const BfJoin *join, BfSide side);
extern bool bf_equality_implies(Oid family, Oid collation, const BfJoin *join, int key);
extern BfKeyColumns bf_columns_on_side(const BfKeyColumns *columns, const BfJoin *owner,
									   const BfJoin *join, BfSide side);

static inline BfNode *
bf_side_of(const BfJoin *join, BfSide side)
{
	return list_nth(join->node->inputs, (int) side);
}

#endif
