/*
 * pages.h
 *		Choose the pages that a BloomScan reads, when an index can rule some out.
 */
#ifndef BF_SKIP_PAGES_H
#define BF_SKIP_PAGES_H

#include "commands/explain.h"

#include "pg/prefilter/plan_data.h"

typedef struct BfPageSkipper BfPageSkipper;

extern BfPageSkipper *bf_page_skipper_create(ScanState *scan, List *filters);
extern void bf_page_skipper_rescan(BfPageSkipper *skipper);
extern BlockNumber bf_next_page_run(BfPageSkipper *skipper, BlockNumber *first);
extern void bf_page_skipper_explain(const BfPageSkipper *skipper, ExplainState *es);

extern Size bf_page_skipper_shared_size(void);
extern void bf_page_skipper_init_shared(BfPageSkipper *skipper, void *shared);
extern void bf_page_skipper_attach(BfPageSkipper *skipper, void *shared);

#endif
