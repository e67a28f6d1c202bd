/*
 * edits.c
 *		What is to be done to each node of a plan, and doing it.
 *
 * Several joins can each need to change one node.  So the edits are first collected for
 * the whole plan, each at the node as the planner made it.  They are then made in one
 * pass, and in a fixed order at each node.  No step ever has to work out, from the looks
 * of a node, whether an earlier one put it there.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/tlist.h"

#include "pg/joins/rewrite/edits.h"
#include "pg/joins/rewrite/remote.h"
#include "pg/joins/rewrite/second_scan.h"
#include "pg/planner/scan_path.h"
#include "pg/prefilter/build.h"
#include "pg/prefilter/relay.h"
#include "pg/prefilter/send.h"
#include "pg/prefilter/workers.h"
#include "pg/scan/check.h"
#include "pg/skip/partitions.h"

/* Return a node's edits, creating an empty set on first use. */
BfEdits *
bf_edits_of(BfNode *node)
{
	if (node->edits == NULL)
		node->edits = palloc0(sizeof(BfEdits));
	return node->edits;
}

/* Put a new node of ours above a plan node, and above any that were already added there. */
static CustomScan *
wrap(BfStatement *statement, const BfNode *node, const CustomScanMethods *methods)
{
	CustomScan *relay = bf_relay_plan(*node->slot, methods, ++statement->last_node_id);

	*node->slot = &relay->scan.plan;
	return relay;
}

static void
make_bloom_scan(const BfStatement *statement, const BfNode *node)
{
	CustomScan *scan = bf_as_bloom_scan(node->plan);
	BfScanData data = bf_unpack_scan_data(scan);

	data.filters = node->edits->page_filters;
	data.hides_rows = bf_table_of(statement, node)->hides_rows;
	bf_pack_scan_data(scan, &data);
	*node->slot = &scan->scan.plan;
}

static CustomScan *
add_check(BfStatement *statement, const BfNode *node, List *filters)
{
	CustomScan *check = wrap(statement, node, &bf_check_methods);

	bf_pack_scan_data(check, &(BfScanData){.filters = filters});
	return check;
}

static Plan *
make_second_scan(BfStatement *statement, const BfPlannedBuild *builder)
{
	const BfCandidate *candidate = builder->candidate;
	Plan *scan = bf_plan_second_scan(candidate->second_scan, candidate->key_set, builder->rows,
									 ++statement->last_node_id);
	CustomScan *build = bf_relay_plan(scan, &bf_build_methods, ++statement->last_node_id);

	build->custom_exprs = get_tlist_exprs(build->custom_scan_tlist, true);
	bf_pack_build_data(build, &builder->data);
	return &build->scan.plan;
}

/* Copy a join's key expression for a BloomBuild, changing every Var to OUTER_VAR. */
static Node *
as_outer_columns(Node *node, void *context)
{
	Var *column;

	if (node == NULL || !IsA(node, Var))
		return expression_tree_mutator(node, as_outer_columns, context);
	column = copyObject((Var *) node);
	column->varno = OUTER_VAR;
	return (Node *) column;
}

static void
add_build(BfStatement *statement, const BfNode *node, const BfPlannedBuild *builder)
{
	const BfCandidate *candidate = builder->candidate;
	const BfSource *source = candidate->source;
	List *expressions = candidate->join->expressions[BF_OTHER_SIDE(candidate->side)];
	CustomScan *build = wrap(statement, node, &bf_build_methods);

	for (int key = 0; key < source->columns.count; key++)
	{
		AttrNumber position = source->columns.column[key].position;

		if ((builder->computed_keys & 1 << key) == 0)
			continue;
		build->custom_exprs = lappend(
			build->custom_exprs,
			position > 0 ?
				(Node *) list_nth_node(TargetEntry, build->custom_scan_tlist, position - 1)->expr :
				as_outer_columns(list_nth(expressions, key), NULL));
	}
	build->scan.plan.parallel_aware =
		IsA(source->top->plan, Hash) && source->top->plan->parallel_aware;
	bf_pack_build_data(build, &builder->data);
}

/*
 * Put a Materialize above a BloomBuild if a merge join will mark and restore its position,
 * which a BloomBuild does not support.
 */
static void
materialize_if_marked(BfStatement *statement, const BfNode *node)
{
	const Plan *parent = node->parent->plan;
	Material *material;

	if (!IsA(parent, MergeJoin) || node == bf_outer_input(node->parent) ||
		((const MergeJoin *) parent)->skip_mark_restore)
		return;
	material = makeNode(Material);
	material->plan = **node->slot;
	NodeSetTag(material, T_Material);
	material->plan.plan_node_id = ++statement->last_node_id;
	material->plan.targetlist = bf_same_columns(*node->slot, OUTER_VAR);
	material->plan.lefttree = *node->slot;
	*node->slot = &material->plan;
}

static bool
edit_node(const BfNode *node, void *context)
{
	BfStatement *statement = context;
	const BfEdits *edits = node->edits;
	ListCell *cell;

	if (edits == NULL)
		return false;
	if (edits->becomes_bloom_scan)
		make_bloom_scan(statement, node);
	if (edits->remote_probes != NIL)
		bf_add_remote_probes(statement->plan, bf_table_of(statement, node),
							 castNode(ForeignScan, node->plan), edits->remote_probes);

	if (edits->entry_filters != NIL)
		add_check(statement, node, edits->entry_filters);
	foreach (cell, edits->skips)
		bf_pack_skip_data(wrap(statement, node, &bf_skip_methods), lfirst(cell));
	if (edits->row_filters != NIL || edits->second_scans != NIL)
	{
		CustomScan *check = add_check(statement, node, edits->row_filters);

		foreach (cell, edits->second_scans)
			check->custom_plans =
				lappend(check->custom_plans, make_second_scan(statement, lfirst(cell)));
	}
	foreach (cell, edits->sends)
		bf_pack_build_data(wrap(statement, node, &bf_send_methods),
						   &((BfPlannedBuild *) lfirst(cell))->data);
	foreach (cell, edits->shares)
	{
		CustomScan *share = wrap(statement, node, &bf_share_methods);

		share->scan.plan.parallel_aware = true;
		bf_pack_build_data(share, &((BfPlannedBuild *) lfirst(cell))->data);
	}
	foreach (cell, edits->builds)
		add_build(statement, node, lfirst(cell));
	if (edits->builds != NIL)
		materialize_if_marked(statement, node);
	return false;
}

/* Make all the edits that have been noted at a statement's nodes. */
void
bf_apply_edits(BfStatement *statement)
{
	bf_visit_nodes(statement, edit_node, statement);
}
