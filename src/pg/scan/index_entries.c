/*
 * index_entries.c
 *		Run the server's index scan so that an entry is tested before its row is fetched.
 *
 * To group a table by a foreign key, the planner often reads all of it in the order
 * of that key's B-tree.  Nearly all the time then goes into fetching rows from all
 * over the table, and a filter above the scan would come too late to save it.
 *
 * The scan node is set up, rescanned and explained by the server as always.  Only
 * its loop is replaced, and that is short for a B-tree, which is never lossy.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/genam.h"
#include "access/itup.h"
#include "access/relscan.h"
#include "miscadmin.h"

#include "pg/scan/index_entries.h"

/* A slot like the scan's output, in which only the filters' keys will be filled in. */
TupleTableSlot *
bf_entry_slot(IndexScanState *scan)
{
	Assert(scan->iss_NumOrderByKeys == 0);
	return ExecStoreAllNullTuple(
		ExecInitExtraTupleSlot(scan->ss.ps.state, ExecGetResultType(&scan->ss.ps), &TTSOpsVirtual));
}

/*
 * Start or restart the scan, asking for index tuples.  A B-tree needs that request
 * before it is given its scan keys.  A parallel scan has its descriptor already.
 */
static void
start_scan(IndexScanState *scan)
{
	if (scan->iss_ScanDesc == NULL)
		scan->iss_ScanDesc = bf_begin_index_scan_of(scan);
	scan->iss_ScanDesc->xs_want_itup = true;
	ExecReScan(&scan->ss.ps);
}

static bool
entry_passes(IndexScanDesc index, BfPredicates *predicates, TupleTableSlot *entry)
{
	ListCell *cell;

	if (bf_predicates_pass_untested(predicates))
		return true;
	foreach (cell, predicates->data.filters)
	{
		const BfKeyColumns *keys = &((BfFilterUse *) lfirst(cell))->keys;

		for (const BfKeyColumn *key = keys->column; key < keys->column + keys->count; key++)
			entry->tts_values[key->position - 1] =
				index_getattr(index->xs_itup, key->index_position, index->xs_itupdesc,
							  &entry->tts_isnull[key->position - 1]);
	}
	return bf_predicates_test_single_row(predicates, entry);
}

static TupleTableSlot *
fetch_row(IndexScanState *scan, BfPredicates *predicates, TupleTableSlot *entry)
{
	PlanState *node = &scan->ss.ps;
	IndexScanDesc index = scan->iss_ScanDesc;
	ScanDirection direction = ScanDirectionIsBackward(((IndexScan *) node->plan)->indexorderdir) ?
								  BackwardScanDirection :
								  ForwardScanDirection;

	/* Under a snapshot that sees several versions of a row, one entry can lead to more than one. */
	while (index->xs_heap_continue || index_getnext_tid(index, direction) != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		Assert(!index->xs_recheck);
		if (!(index->xs_heap_continue || entry_passes(index, predicates, entry)) ||
			!index_fetch_heap(index, scan->ss.ss_ScanTupleSlot))
			continue;

		ResetExprContext(node->ps_ExprContext);
		node->ps_ExprContext->ecxt_scantuple = scan->ss.ss_ScanTupleSlot;
		if (ExecQual(node->qual, node->ps_ExprContext))
			return node->ps_ProjInfo != NULL ? ExecProject(node->ps_ProjInfo) :
											   scan->ss.ss_ScanTupleSlot;
		InstrCountFiltered1(node, 1);
	}
	return NULL;
}

/* Call this instead of ExecProcNode() on the scan.  "entry" is from bf_entry_slot(). */
TupleTableSlot *
bf_next_passing_row(IndexScanState *scan, BfPredicates *predicates, TupleTableSlot *entry)
{
	NodeInstrumentation *counts = scan->ss.ps.instrument;
	TupleTableSlot *slot;

	if (unlikely(scan->iss_ScanDesc == NULL || !scan->iss_ScanDesc->xs_want_itup ||
				 scan->ss.ps.chgParam != NULL))
		start_scan(scan);
	if (counts != NULL)
		InstrStartNode(counts);
	slot = fetch_row(scan, predicates, entry);
	if (counts != NULL)
		InstrStopNode(counts, slot != NULL);
	return slot;
}
