/*
 * predicates.h
 *		All the tests that one node applies to its rows, as one list.
 */
#ifndef BF_PREDICATES_H
#define BF_PREDICATES_H

#include "commands/explain.h"

#include "pg/prefilter/plan_data.h"
#include "pg/scan/predicate.h"

/* What testing a page makes of one of its rows. */
typedef enum BfOutcome
{
	BF_FAILED,
	BF_PASSED, /* so far: the pending predicates remain */
	BF_UNDECIDED
} BfOutcome;

typedef struct BfPredicates
{
	ScanState *node;
	BfScanData data;
	uint64 returned; /* rows, which the node counts */

	/* The conditions in the order of a sequential scan, and then the joins' filters */
	BfPredicate **all;
	int count;

	/* Those that must still be tested for each row of this page that passed */
	BfPredicate **pending;
	int npending;

	BfPredicate **ranked; /* room for the rest, in the order that they run */
	List *probes;		  /* clauses, for EXPLAIN */
	List *other_clauses;
} BfPredicates;

extern BfPredicates *bf_predicates_start(ScanState *node);
extern void bf_predicates_rescan(BfPredicates *predicates);
extern void bf_predicates_test_page(BfPredicates *predicates, BfBatch *batch, uint8 *outcomes);
extern bool bf_predicates_test_row(BfPredicates *predicates, TupleTableSlot *slot,
								   BfOutcome outcome);
extern bool bf_predicates_test_lone_row(BfPredicates *predicates, TupleTableSlot *slot);
extern void bf_predicates_explain(const BfPredicates *predicates, List *ancestors,
								  ExplainState *es);

/* Count a row as returned if it needs no test at all, which spares reading its keys. */
static inline bool
bf_predicates_waive_row(BfPredicates *predicates)
{
	if (predicates->count != 1 || predicates->all[0]->free_rows == 0)
		return false;
	predicates->all[0]->free_rows--;
	predicates->returned++;
	return true;
}

#endif
