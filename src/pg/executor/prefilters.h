/*
 * prefilters.h
 *		The joins' filters that one scan applies.
 */
#ifndef BF_PREFILTERS_H
#define BF_PREFILTERS_H

#include "commands/explain.h"

#include "pg/executor/build.h"
#include "pg/executor/page.h"

/* The items of the list that describes one of them in a plan. */
enum
{
	BF_PREFILTER_ID,		/* Integer: that of its BloomBuild */
	BF_PREFILTER_BATCHED,	/* Boolean: may it run before the scan's conditions? */
	BF_PREFILTER_COLUMNS,	/* list of integers */
	BF_PREFILTER_OPERATORS, /* list of OIDs, one for each column */
	BF_PREFILTER_COLLATIONS /* likewise */
};

typedef struct BfPrefilters BfPrefilters;

extern BfPrefilters *bf_prefilters_start(List *descriptions, ScanState *node);
extern void bf_prefilters_connect(BfPrefilters *prefilters, List *builds);
extern bool bf_prefilters_check_rows(const BfPrefilters *prefilters);

extern void bf_prefilters_judge_page(BfPrefilters *prefilters, const BfPage *page,
									 BfSelection *selection);
extern bool bf_prefilters_check_row(BfPrefilters *prefilters, TupleTableSlot *slot);
extern void bf_prefilters_explain(const BfPrefilters *prefilters, ExplainState *es);

#endif
