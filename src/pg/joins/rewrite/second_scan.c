/*
 * second_scan.c
 *		Plan an extra scan of a table, which reads only the keys for a filter.
 *
 * This second scan uses the same range table entry as the plan's own scan, so it needs no
 * further privilege or lock, and it reads under the same snapshot.  Each process that wants the
 * filter reads the whole table for itself.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/restrictinfo.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "pg/joins/rewrite/second_scan.h"
#include "pg/planner/scan_path.h"

static List *
key_outputs(const BfSourceTable *source, int key_set, Index table)
{
	List *entries = NIL;

	for (int key = 0; key < source->columns.count; key++)
	{
		Var *column;

		if ((key_set & 1 << key) == 0)
			continue;
		column = makeVar((int) table, source->columns.column[key].position, InvalidOid, -1,
						 InvalidOid, 0);
		get_atttypetypmodcoll(source->table->relid, column->varattno, &column->vartype,
							  &column->vartypmod, &column->varcollid);
		entries =
			lappend(entries, makeTargetEntry((Expr *) column,
											 (AttrNumber) (list_length(entries) + 1), NULL, false));
	}
	return entries;
}

/* Make a BloomScan whose columns are the keys in the set.  "rows" is its row estimate. */
Plan *
bf_plan_second_scan(const BfSourceTable *source, int key_set, double rows, int node_id)
{
	const RelOptInfo *rel = source->table->rel;
	SeqScan *scan = makeNode(SeqScan);
	Plan *plan = &scan->scan.plan;
	CustomScan *batched;
	BfScanData data;

	scan->scan.scanrelid = ((Scan *) source->scan->plan)->scanrelid;
	plan->plan_node_id = node_id;
	plan->targetlist = key_outputs(source, key_set, scan->scan.scanrelid);
	plan->qual =
		copyObject(extract_actual_clauses(bf_second_scan_conditions(source->table, false), false));
	ChangeVarNodes((Node *) plan->qual, (int) rel->relid, (int) scan->scan.scanrelid, 0);
	fix_opfuncids((Node *) plan->qual);
	plan->total_cost = seq_page_cost * rel->pages + cpu_tuple_cost * rel->tuples;
	plan->plan_rows = rows;

	batched = bf_as_bloom_scan(plan);
	data = bf_unpack_scan_data(batched);
	data.hides_rows = source->table->hides_rows;
	bf_pack_scan_data(batched, &data);
	return &batched->scan.plan;
}
