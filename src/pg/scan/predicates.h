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
	BF_PASSED, /* it passed the page's tests, but must still pass the pending predicates */
	BF_UNDECIDED
} BfOutcome;

typedef struct BfPredicates
{
	ScanState *node;
	BfScanData data;
	uint64 returned; /* rows that the node has returned */

	/*
	 * The conditions, in the order of a sequential scan, and then the joins' filters.  NULL
	 * until compiled.
	 */
	BfPredicate **all;
	int count;

	/* The predicates still to be tested, row by row, on this page's BF_PASSED rows */
	BfPredicate **pending;
	int npending;

	BfPredicate **ranked; /* those that test this page as a whole, in the order that they run */
	List *probes;		  /* the clauses that probe a filter, for EXPLAIN */
	List *other_clauses;
} BfPredicates;

extern BfPredicates *bf_predicates_start(ScanState *node);
extern void bf_predicates_rescan(BfPredicates *predicates);
extern void bf_predicates_test_page(BfPredicates *predicates, BfBatch *batch, uint8 *outcomes);
extern bool bf_predicates_test_row(BfPredicates *predicates, TupleTableSlot *slot,
								   BfOutcome outcome);
extern bool bf_predicates_test_single_row(BfPredicates *predicates, TupleTableSlot *slot);
extern void bf_predicates_explain(BfPredicates *predicates, List *ancestors, ExplainState *es);

/* If the only predicate is letting rows through untested, count one such row and return true. */
static inline bool
bf_predicates_pass_untested(BfPredicates *predicates)
{
	if (predicates->count != 1 || predicates->all[0]->rows_to_pass == 0)
		return false;
	predicates->all[0]->rows_to_pass--;
	predicates->returned++;
	return true;
}

#endif
