/*
 * side_scan.c
 *		The plan that reads a side filter's keys from its source.
 *
 * It reads the same entries of the range table as the plan's own scans, so it needs
 * no further right or lock, and it reads them under the same snapshot.  Each process
 * that wants the filter reads all of the source for itself.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "pg/joins/side_scan.h"
#include "pg/planner/scan_path.h"
#include "pg/prefilter/relay.h"

typedef struct Builder
{
	BfStatement *statement;
	const BfSideFilter *filter;
	List *scans; /* made so far */
} Builder;

/* The filter's keys, as expressions of the plan's own scan or as columns of the table. */
static List *
key_outputs(const Builder *builder, const BfSideScan *scan, Index table)
{
	const BfSource *source = scan->source;
	List *entries = NIL;

	for (int key = 0; key < source->columns.count; key++)
	{
		Var *column = makeVar((int) table, source->columns.column[key].position, InvalidOid, -1,
							  InvalidOid, 0);
		Expr *expr = (Expr *) column;

		if ((builder->filter->key_set & 1 << key) == 0)
			continue;
		if (scan->uses_index)
			expr = copyObject(
				get_tle_by_resno((*source->plan)->targetlist, source->outputs.column[key].position)
					->expr);
		else
			get_atttypetypmodcoll(builder->statement->tables[table]->relid, column->varattno,
								  &column->vartype, &column->vartypmod, &column->varcollid);
		entries = lappend(
			entries, makeTargetEntry(expr, (AttrNumber) (list_length(entries) + 1), NULL, false));
	}
	return entries;
}

static void
number_nodes(BfStatement *statement, Plan *plan)
{
	ListCell *cell;

	plan->plan_node_id = ++statement->last_node_id;
	plan->initPlan = NIL;
	foreach (cell, bf_plan_children(plan))
		number_nodes(statement, lfirst(cell));
}

static Plan *
make_sequential_scan(const BfPlannedTable *known, Index table)
{
	const RelOptInfo *rel = known->rel;
	SeqScan *sequential = makeNode(SeqScan);
	Plan *plan = &sequential->scan.plan;

	sequential->scan.scanrelid = table;
	plan->qual = copyObject(extract_actual_clauses(known->early_conditions, false));
	ChangeVarNodes((Node *) plan->qual, (int) rel->relid, (int) table, 0);
	fix_opfuncids((Node *) plan->qual);
	plan->total_cost = seq_page_cost * rel->pages + cpu_tuple_cost * rel->tuples;
	plan->plan_rows = clamp_row_est(known->early_rows);
	return plan;
}

static Plan *
make_scan(Builder *builder)
{
	const BfSideScan *scan = list_nth(builder->filter->scans, list_length(builder->scans));
	Index table = (Index) bms_singleton_member(scan->source->tables);
	Plan *plan = scan->uses_index ? copyObject(*scan->source->plan) :
									make_sequential_scan(builder->statement->tables[table], table);

	plan->targetlist = key_outputs(builder, scan, table);
	number_nodes(builder->statement, plan);
	if (!scan->uses_index)
		plan = &bf_as_bloom_scan(plan)->scan.plan;
	builder->scans = lappend(builder->scans, plan);
	return plan;
}

/* Copy the structure of a source.  Each Append prunes at start-up as the plan's own does. */
static Plan *
make_plan(Builder *builder, const BfSource *source)
{
	const Plan *original = *source->plan;
	Append *append;
	ListCell *cell;

	if (source->branches == NIL)
		return make_scan(builder);

	append = makeNode(Append);
	foreach (cell, source->branches)
	{
		Plan *branch = make_plan(builder, lfirst(cell));

		append->appendplans = lappend(append->appendplans, branch);
		append->plan.total_cost += branch->total_cost;
		append->plan.plan_rows += branch->plan_rows;
	}
	append->plan.plan_node_id = ++builder->statement->last_node_id;
	append->plan.targetlist = bf_same_columns(linitial(append->appendplans), OUTER_VAR);
	append->first_partial_plan = list_length(append->appendplans);
	append->apprelids = BF_APPEND_FIELD(original, apprelids);
	append->BF_PRUNING = BF_APPEND_FIELD(original, BF_PRUNING);
	return &append->plan;
}

/*
 * Make a plan whose columns are the filter's keys.  "scans" is set to its scan
 * nodes, in the order of the filter's own list.  This must be called before the
 * plan is changed.
 */
Plan *
bf_plan_side_scan(BfStatement *statement, const BfSideFilter *filter, List **scans)
{
	Builder builder = {statement, filter};
	Plan *plan = make_plan(&builder, filter->source);

	Assert(list_length(builder.scans) == list_length(filter->scans));
	*scans = builder.scans;
	return plan;
}
