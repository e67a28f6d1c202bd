/*
 * rewrite.c
 *		Turn the chosen filters into edits of the plan, and make them.
 *
 * Nothing here decides whether there is a filter.  Each choice is given a builder, which
 * it shares with any other that wants the same keys of the same source.  Its target's
 * nodes are then told which builder to ask.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "port/pg_bitutils.h"

#include "pg/joins/rewrite/edits.h"
#include "pg/joins/rewrite/remote.h"
#include "pg/joins/rewrite/rewrite.h"
#include "pg/joins/rewrite/verify.h"
#include "pg/planner/safety.h"
#include "pg/planner/scan_path.h"
#include "pg/prefilter/key_ranges.h"

typedef struct Rewriter
{
	BfStatement *statement;
	List *builders;
} Rewriter;

static int
new_parameter(BfStatement *statement, Oid type)
{
	statement->plan->paramExecTypes = lappend_oid(statement->plan->paramExecTypes, type);
	return list_length(statement->plan->paramExecTypes) - 1;
}

/* The columns of the keys in a set, with no gaps between them. */
static BfKeyColumns
only_keys(const BfKeyColumns *columns, int key_set)
{
	BfKeyColumns kept = {0};

	for (int key = 0; key < columns->count; key++)
		if ((key_set & 1 << key) != 0)
			kept.column[kept.count++] = columns->column[key];
	return kept;
}

/* A key's number in the result of only_keys(). */
static int
number_in_set(int key, int key_set)
{
	return key == BF_NO_KEY ? BF_NO_KEY : pg_popcount32((uint32) key_set & ((1U << key) - 1));
}

/*
 * Choose the keys that a BloomBuild evaluates: those in its filter, and every key that
 * precedes an expression among them.  The join may not evaluate that expression for a row in
 * which an earlier key is NULL, so the BloomBuild must not either.
 */
static void
set_builder_keys(BfPlannedBuild *builder)
{
	const BfCandidate *candidate = builder->candidate;
	BfBuildData *data = &builder->data;
	int expressions = candidate->key_set & ~bf_key_set(&candidate->source->columns);

	builder->computed_keys = candidate->key_set;
	if (candidate->second_scan != NULL)
	{
		data->keys = only_keys(&candidate->second_scan->columns, candidate->key_set);
		for (int i = 0; i < data->keys.count; i++)
			data->keys.column[i].position = (AttrNumber) (i + 1);
	}
	else
	{
		if (expressions != 0)
			builder->computed_keys |= (1 << pg_leftmost_one_pos32((uint32) expressions)) - 1;
		data->keys = only_keys(&candidate->source->columns, builder->computed_keys);
	}
	for (int key = 0; key < BF_MAX_KEYS; key++)
		if ((candidate->key_set & 1 << key) != 0)
			data->key_set |= 1 << number_in_set(key, builder->computed_keys);
}

/* Turn a source's sequential scans into BloomScans, if that batches any of their comparisons. */
static void
batch_source(const BfStatement *statement, const BfCandidate *candidate)
{
	ListCell *cell;

	foreach (cell,
			 bf_find_source_tables(statement, candidate->join, BF_OTHER_SIDE(candidate->side)))
	{
		BfNode *scan = ((BfSourceTable *) lfirst(cell))->scan;

		if (IsA(scan->plan, SeqScan) &&
			bf_add_batchable_comparisons(NIL, scan->plan->qual) != NIL &&
			!bf_writes_table(statement->plan, (int) ((Scan *) scan->plan)->scanrelid))
			bf_edits_of(scan)->becomes_bloom_scan = true;
	}
}

static BfPlannedBuild *
new_builder(Rewriter *rewriter, const BfChoice *choice)
{
	const BfCandidate *candidate = choice->candidate;
	BfPlannedBuild *builder = palloc0(sizeof(BfPlannedBuild));
	BfEdits *edits;

	builder->candidate = candidate;
	builder->rows = choice->rows;
	builder->data = (BfBuildData){.id = list_length(rewriter->builders) + 1,
								  .handle = new_parameter(rewriter->statement, InvalidOid),
								  .expected_rows = (int) Min(choice->rows, PG_INT32_MAX),
								  .ordered_key = BF_NO_KEY,
								  .is_second_scan = candidate->second_scan != NULL,
								  .is_uncounted = true};
	set_builder_keys(builder);
	rewriter->builders = lappend(rewriter->builders, builder);

	if (candidate->second_scan != NULL)
	{
		builder->data.widens_locks = !bf_is_sequential_scan(candidate->second_scan->scan->plan);
		edits = bf_edits_of(candidate->join->node);
		edits->second_scans = lappend(edits->second_scans, builder);
		return builder;
	}
	builder->data.widens_locks = bf_source_widens_locks(candidate->source);
	edits = bf_edits_of(candidate->source->input);
	edits->builds = lappend(edits->builds, builder);
	batch_source(rewriter->statement, candidate);
	return builder;
}

static bool
can_serve(const BfPlannedBuild *builder, const BfChoice *choice)
{
	const BfCandidate *first = builder->candidate;
	const BfCandidate *second = choice->candidate;
	int ordered_key = number_in_set(choice->skipping.key, builder->computed_keys);

	if (first->source != second->source || first->key_set != second->key_set ||
		(first->second_scan == NULL) != (second->second_scan == NULL))
		return false;
	return (first->second_scan == NULL || first->second_scan->scan == second->second_scan->scan) &&
		   (ordered_key == BF_NO_KEY || builder->data.ordered_key == BF_NO_KEY ||
			ordered_key == builder->data.ordered_key);
}

/* A builder that serves two choices gets the more generous of their budgets. */
static void
widen_budget(BfBudget *budget, const BfBudget *other)
{
	if (budget->timing == BF_READ_NEVER)
		*budget = *other;
	if (other->timing == BF_READ_NEVER)
		return;
	budget->timing = Max(budget->timing, other->timing);
	budget->rows_to_wait = Min(budget->rows_to_wait, other->rows_to_wait);
	budget->most_rows = Max(budget->most_rows, other->most_rows);
	budget->most_spilled_pages = Max(budget->most_spilled_pages, other->most_spilled_pages);
}

/* Find or make the builder for a choice, and add what the choice needs to it. */
static BfPlannedBuild *
builder_for(Rewriter *rewriter, const BfChoice *choice)
{
	const BfTarget *target = choice->candidate->target;
	BfPlannedBuild *builder = NULL;
	ListCell *cell;

	foreach (cell, rewriter->builders)
		if (builder == NULL && can_serve(lfirst(cell), choice))
			builder = lfirst(cell);
	if (builder == NULL)
		builder = new_builder(rewriter, choice);

	widen_budget(&builder->data.budget, &choice->budget);
	builder->data.needs_keys |=
		target->type == BF_TARGET_ROWS && target->is_all_or_none && target->streams;
	builder->data.is_side |= choice->is_side;
	builder->data.keeps_rows |= choice->candidate->keeps_rows;
	if (choice->skipping.key != BF_NO_KEY)
		builder->data.ordered_key = number_in_set(choice->skipping.key, builder->computed_keys);
	return builder;
}

/*
 * Describe how a node applies a builder's filter.  If there is a Gather between the node and
 * the join, also ask for a BloomShare under that Gather.
 */
static BfFilterUse *
make_use(const BfChoice *choice, BfPlannedBuild *builder, const BfFilteredNode *filtered)
{
	int key_set = choice->candidate->key_set;
	const BfKeyColumns *columns = filtered->by_page ? &filtered->table_columns : &filtered->columns;
	BfFilterUse *use = palloc(sizeof(BfFilterUse));
	int key = choice->skipping.key;

	Assert((bf_key_set(columns) & key_set) == key_set);
	*use = (BfFilterUse){.id = builder->data.id,
						 .handle = builder->data.handle,
						 .keys = only_keys(columns, key_set),
						 .untested = filtered->untested,
						 .comes_last = filtered->comes_last,
						 .never_pauses = bf_debug_all_filters,
						 .ordered_key = number_in_set(key, key_set)};
	if (key != BF_NO_KEY && filtered->untested == BF_MAY_PASS_NONE)
		use->range_function = bf_order_function(bf_source_column(choice->candidate, key)->type,
												columns->column[key].type);
	if (filtered->gather != NULL)
	{
		BfEdits *edits = bf_edits_of(bf_outer_input(filtered->gather));

		edits->shares = list_append_unique_ptr(edits->shares, builder);
		builder->data.is_shared = true;
	}
	return use;
}

static bool
hides_rows(List *nodes)
{
	ListCell *cell;

	foreach (cell, nodes)
		if (((BfFilteredNode *) lfirst(cell))->table != NULL &&
			((BfFilteredNode *) lfirst(cell))->table->hides_rows)
			return true;
	return false;
}

static void
filter_rows(const BfChoice *choice, BfPlannedBuild *builder, List *nodes)
{
	bool is_uncounted = hides_rows(nodes);
	int next_skip = 0;
	ListCell *cell;

	foreach (cell, nodes)
	{
		const BfFilteredNode *filtered = lfirst(cell);
		BfEdits *edits = bf_edits_of(filtered->node);
		BfFilterUse *use = make_use(choice, builder, filtered);
		const BfSkip *skip = next_skip < list_length(choice->skipping.skips) ?
								 list_nth(choice->skipping.skips, next_skip) :
								 NULL;
		List **filters = filtered->by_page	? &edits->page_filters :
						 filtered->in_index ? &edits->entry_filters :
											  &edits->row_filters;

		use->is_uncounted = is_uncounted;
		if (skip != NULL && skip->scan == filtered)
		{
			use->index = skip->index->indexoid;
			use->index_column = skip->index_column;
			next_skip++;
		}
		edits->becomes_bloom_scan |= filtered->by_page;
		*filters = lappend(*filters, use);
	}
}

/*
 * Add a BloomSkip above the Append.  If the Append is below a grouping, test its rows too.
 * Otherwise a group could lose its rows in a skipped partition and keep those in another,
 * where they are false positives or are not filtered.
 */
static void
skip_partitions(const BfChoice *choice, BfPlannedBuild *builder)
{
	const BfTarget *target = choice->candidate->target;
	BfEdits *edits = bf_edits_of(target->holder->node);
	BfFilterUse *use = make_use(choice, builder, target->holder);
	BfSkipData *data = palloc0(sizeof(BfSkipData));
	ListCell *cell;

	use->is_uncounted = hides_rows(target->nodes);
	if (use->untested == BF_MAY_PASS_NONE)
		edits->row_filters = lappend(edits->row_filters, use);
	data->use = *use;
	data->use.untested = target->is_all_or_none ? BF_MAY_PASS_NONE : BF_MAY_PASS_ANY;
	foreach (cell, choice->skipping.skips)
	{
		const BfSkip *skip = lfirst(cell);

		data->scans = lappend_int(data->scans, skip->scan->node->plan->plan_node_id);
		data->constraints = lappend(data->constraints, skip->constraint);
	}
	edits->skips = lappend(edits->skips, data);
}

static void
send_filter(BfStatement *statement, const BfChoice *choice, BfPlannedBuild *builder, List *nodes)
{
	BfEdits *edits = bf_edits_of(choice->candidate->target->holder->node);
	BfBuildData *data = &builder->data;
	ListCell *cell;

	if (data->most_sent_rows == 0)
	{
		data->first_parameter = list_length(statement->plan->paramExecTypes);
		for (int i = 0; i < pg_popcount32((uint32) data->key_set); i++)
			new_parameter(statement, bf_filter_type());
	}
	data->most_sent_rows = Max(data->most_sent_rows, choice->most_sent_rows);
	edits->sends = list_append_unique_ptr(edits->sends, builder);

	foreach (cell, nodes)
	{
		const BfFilteredNode *scan = lfirst(cell);
		BfKeyColumns columns = only_keys(&scan->table_columns, choice->candidate->key_set);

		edits = bf_edits_of(scan->node);
		for (int i = 0; i < columns.count; i++)
			edits->remote_probes =
				lappend(edits->remote_probes, bf_remote_probe(scan->table, &columns.column[i],
															  data->first_parameter + i));
	}
}

static void
note_edits(Rewriter *rewriter, const BfChoice *choice)
{
	const BfTarget *target = choice->candidate->target;
	BfPlannedBuild *builder = builder_for(rewriter, choice);

	/* An all-or-none target must be filtered at all its nodes, even those where it does not pay. */
	List *nodes = target->is_all_or_none ? target->nodes : choice->nodes;

	builder->data.is_uncounted &= hides_rows(nodes);
	if (target->type == BF_TARGET_ROWS)
		filter_rows(choice, builder, nodes);
	else if (target->type == BF_TARGET_PARTITIONS)
		skip_partitions(choice, builder);
	else
		send_filter(rewriter->statement, choice, builder, nodes);
}

/* Change the plan to use the filters of those BfChoices that have no obstacle. */
void
bf_rewrite_plan(BfStatement *statement, List *choices)
{
	Rewriter rewriter = {statement};
	ListCell *cell;

	foreach (cell, choices)
		if (((BfChoice *) lfirst(cell))->obstacle == NULL)
			note_edits(&rewriter, lfirst(cell));
	if (rewriter.builders == NIL)
		return;
	bf_apply_edits(statement);
	Assert(bf_plan_is_consistent(statement->plan));
}
