/*
 * quals.h
 *		All the conditions of a scan that reads a page at a time.
 *
 * In the plan node, custom_exprs are the conditions, in the order that a
 * sequential scan would check them.  Which of them can be batched is a list of
 * Booleans in custom_private.  scan.plan.qual is empty, or the executor would
 * compile those conditions a second time.
 */
#ifndef BF_QUALS_H
#define BF_QUALS_H

#include "commands/explain.h"

#include "pg/executor/condition.h"

/* What the batched conditions make of a row. */
typedef enum BfVerdict
{
	BF_FAILED,
	BF_PASSED,
	BF_UNDECIDED
} BfVerdict;

typedef struct BfQuals BfQuals;

extern BfQuals *bf_quals_start(List *clauses, List *batched, ScanState *node);
extern void bf_quals_judge_page(BfQuals *quals, const BfPage *page, BfSelection *selection,
								uint8 *verdicts);
extern bool bf_quals_check_rows(const BfQuals *quals);
extern bool bf_quals_check_row(BfQuals *quals, TupleTableSlot *slot, BfVerdict verdict);
extern void bf_quals_explain(BfQuals *quals, bool has_prefilters, List *ancestors,
							 ExplainState *es);

#endif
