/*
 * choice.c
 *		Choose a filter for each target: the join's own, a side filter, or none.
 *
 * A hash join's own filter is nearly free and the most exact, so it is used
 * wherever it will be ready in time.  A side filter costs a scan of its source, so
 * it is planned only if the estimates say that it will save more than that.  They
 * may be wrong, and the executor waits for evidence before it builds one.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "port/pg_bitutils.h"

#include "pg/joins/choice.h"
#include "pg/joins/effects.h"

/*
 * The budget of a side filter: how many source rows it may read for each row of
 * its target.  A target row that costs an index look-up or a remote fetch allows
 * more.
 */
#define EFFORT_PER_ROW (2.0 / 3)
#define EFFORT_PER_LOOKUP 5.0

/* A side filter is planned only if it is expected to pass at most this share of the rows. */
#define MOST_PASSED 0.5

/* Reading whole pages is about this many times quicker than the planner takes a scan to be. */
#define PAGE_SCAN_SPEEDUP 4

/* A limit on join numbers.  Only joins numbered below it may filter a side filter's source. */
typedef int Scope;

typedef struct Chooser
{
	const BfStatement *statement;
	List *choices; /* of all joins */
} Chooser;

static BfSideFilter *best_side_filter(const Chooser *chooser, const BfChoice *choice, Scope scope,
									  double budget, const char **obstacle);

/* A hash join fetches a row from its outer side before it builds, if that looks cheaper. */
static bool
fetches_before_building(const BfJoin *join)
{
	return !join->plan->plan.parallel_aware && bf_drops_unmatched(join, BF_INNER) &&
		   outerPlan(join->plan)->startup_cost < innerPlan(join->plan)->total_cost;
}

/*
 * Can the target use the filter that the hash join fills as it builds?  That
 * filter exists only in the process that runs the join.  It also changes when the
 * join is run again, so a node that had saved its filtered rows from the first run
 * would return the wrong ones.
 */
static bool
can_use_own_filter(const BfChoice *choice)
{
	int way = choice->target->way;

	return IsA(choice->join->plan, HashJoin) && choice->side == BF_OUTER &&
		   !choice->target->is_remote && (way & BF_WAY_GATHERED) == 0 &&
		   !((way & BF_WAY_KEPT) != 0 && choice->join->may_run_again) &&
		   !((way & BF_WAY_BLOCKED) != 0 && fetches_before_building(choice->join));
}

/*
 * Does this Append choose its partitions by a parameter that is set as the plan
 * runs?  A side scan could not make the same choice.
 */
static bool
prunes_by_parameter(const PlannedStmt *statement, const Plan *append)
{
	ListCell *hierarchy;
	ListCell *cell;

	if (BF_APPEND_FIELD(append, BF_PRUNING) == BF_NO_PRUNING)
		return false;
	foreach (hierarchy, bf_pruning_steps(statement, BF_APPEND_FIELD(append, BF_PRUNING)))
		foreach (cell, lfirst(hierarchy))
			if (lfirst_node(PartitionedRelPruneInfo, cell)->exec_pruning_steps != NIL)
				return true;
	return false;
}

/*
 * The cost of repeating the plan's own index scan, as a share of a sequential
 * scan's.  Returns 1 if that scan cannot be repeated.
 */
static double
index_effort(const BfSideScan *scan, const BfPlannedTable *table)
{
	const RelOptInfo *rel = table->rel;
	const Plan *plan = *scan->source->plan;

	if (!bf_is_index_scan(plan) || plan->parallel_aware || !bms_is_empty(plan->allParam) ||
		list_length(table->early_conditions) < list_length(rel->baserestrictinfo))
		return 1;

	/* Only a nested loop's look-up has no outputs, and its parameters ruled it out above. */
	Assert(bf_key_set(&scan->source->outputs) != 0);
	return PAGE_SCAN_SPEEDUP * plan->total_cost /
		   Max(1, seq_page_cost * rel->pages + cpu_tuple_cost * rel->tuples);
}

/* Add a source's scans to a filter.  Returns the reason if that cannot be done, or NULL. */
static const char *
add_scans(const BfStatement *statement, BfSideFilter *filter, const BfSource *source)
{
	const char *obstacle = NULL;
	const BfPlannedTable *table;
	BfSideScan *scan;
	double effort;

	if (source->branches != NIL)
	{
		if (prunes_by_parameter(statement->plan, *source->plan))
			return "the other side's partitions are chosen as the query runs";
		for (int i = 0; i < list_length(source->branches) && obstacle == NULL; i++)
			obstacle = add_scans(statement, filter, list_nth(source->branches, i));
		return obstacle;
	}

	table = statement->tables[bms_singleton_member(source->tables)];
	scan = palloc0(sizeof(BfSideScan));
	scan->source = source;
	if (!table->can_be_source)
		return "the other side's row-level security policy cannot be applied ahead of the plan";
	effort = index_effort(scan, table);
	scan->uses_index = effort < 1;

	filter->scans = lappend(filter->scans, scan);
	filter->effort += Max(1, table->rel->tuples * Min(effort, 1));
	filter->keys += table->early_rows;
	filter->parallel_safe &= table->rel->consider_parallel;
	filter->tuples += table->rel->tuples;
	return NULL;
}

/* Estimate the distinct values of the first key in the set, in the target's largest table. */
static double
distinct_keys(const BfStatement *statement, const BfTarget *target, int key_set)
{
	int key = pg_rightmost_one_pos32((uint32) key_set);

	return bf_distinct_values(statement->tables[target->main_table],
							  target->main_columns.column[key].position);
}

static bool
is_in_chain(const BfSideFilter *filter, const BfSource *source)
{
	ListCell *cell;

	foreach (cell, filter->chain)
		if (bms_equal(((BfChoice *) lfirst(cell))->side_filter->source->tables, source->tables))
			return true;
	return false;
}

/*
 * Let smaller tables filter the source, wherever another join would drop the same
 * source rows.  These filters of a filter are its chain.  A target below a
 * grouping is left out, since its join relies on getting whole groups or none.
 */
static void
extend_chain(const Chooser *chooser, BfSideFilter *filter, Scope scope)
{
	double budget = filter->effort * EFFORT_PER_ROW;
	ListCell *cell;

	foreach (cell, chooser->choices)
	{
		BfChoice link = *(BfChoice *) lfirst(cell);
		const char *obstacle;

		if (link.join->number >= scope || !link.allows_side_filter ||
			(link.target->way & BF_WAY_GROUPED) != 0 ||
			!bms_is_subset(filter->source->tables, link.target->tables))
			continue;
		link.side_filter = best_side_filter(chooser, &link, scope, budget, &obstacle);
		if (link.side_filter == NULL || is_in_chain(filter, link.side_filter->source))
			continue;
		filter->chain = lappend(filter->chain, memcpy(palloc(sizeof(link)), &link, sizeof(link)));
		filter->effort += link.side_filter->effort;
		filter->keys *= link.side_filter->passes;
		filter->parallel_safe &= link.side_filter->parallel_safe;
	}
}

/* Fill in a filter that has its source and keys.  Returns why it should not be used, or NULL. */
static const char *
assess(const Chooser *chooser, const BfChoice *choice, BfSideFilter *filter, Scope scope,
	   double budget)
{
	double all_keys;
	const char *obstacle = add_scans(chooser->statement, filter, filter->source);

	if (obstacle != NULL)
		return obstacle;
	if (filter->effort > budget)
		return "the table on the other side is too large to scan a second time";
	if (bf_hashing_can_fail(&filter->source->columns))
		return "the key's hash function is not written in C";
	extend_chain(chooser, filter, scope);

	/* If the join itself runs in workers, they can read all that is below it. */
	if (!filter->parallel_safe && (choice->target->way & BF_WAY_GATHERED) != 0)
		return "parallel workers cannot read the table on the other side";

	/*
	 * Assume that the target has a key for each row of the source, unless it is
	 * known to have more.
	 */
	all_keys =
		Max(filter->tuples, distinct_keys(chooser->statement, choice->target, filter->key_set));
	filter->passes = filter->keys / all_keys;
	filter->most_keys = MOST_PASSED * all_keys;

	/* Each remote scan is sent about two bytes a key, which must be far less than its rows take. */
	if (choice->target->is_remote)
		filter->most_keys =
			Min(filter->most_keys, choice->target->rows / list_length(choice->target->places));
	if (filter->keys > filter->most_keys && filter->passes <= MOST_PASSED)
		return "the filter would be too large beside the rows that it could save";
	return filter->passes > MOST_PASSED ?
			   "most rows are expected to match, by those conditions that are safe to apply early" :
			   NULL;
}

/*
 * Limit the joins that may filter the source, if this join makes up NULLs for the
 * target's side.  Dropping a source row early would also drop its matches in the
 * target.  If the row itself still reached this join, it would come out with NULLs
 * in their place.  So only the joins below this one are used.
 */
static Scope
narrow_scope(const BfChoice *choice, Scope scope)
{
	return bf_can_be_null_extended(choice->join, choice->side) ? Min(scope, choice->join->number) :
																 scope;
}

/*
 * The most selective side filter that fits the budget, or NULL with the reason in
 * "obstacle".  Each step along a chain has a smaller budget, so no table can end
 * up filtering itself.
 */
static BfSideFilter *
best_side_filter(const Chooser *chooser, const BfChoice *choice, Scope scope, double budget,
				 const char **obstacle)
{
	BfSideFilter *best = NULL;
	ListCell *cell;

	CHECK_FOR_INTERRUPTS();
	*obstacle = "the other side's key does not come from a column of an ordinary table";
	foreach (cell, choice->sources)
	{
		BfSideFilter *filter = palloc0(sizeof(BfSideFilter));

		filter->source = lfirst(cell);
		filter->key_set = choice->target->key_set & bf_key_set(&filter->source->columns);
		filter->parallel_safe = true;
		if (filter->key_set == 0)
			continue;
		*obstacle = assess(chooser, choice, filter, narrow_scope(choice, scope), budget);
		if (*obstacle == NULL && (best == NULL || filter->passes < best->passes))
			best = filter;
	}
	return best;
}

static void
choose(const Chooser *chooser, BfChoice *choice)
{
	const BfTarget *target = choice->target;
	double per_row = (target->way & BF_WAY_LOOKED_UP) != 0 || target->is_remote ||
							 ((BfPlace *) linitial(target->places))->in_index ?
						 EFFORT_PER_LOOKUP :
						 EFFORT_PER_ROW;

	if (can_use_own_filter(choice))
	{
		/* Filling it costs about as much for each key as it could save for each row. */
		choice->uses_own_filter =
			target->streams || target->rows >= innerPlan(choice->join->plan)->plan_rows / 2;
		choice->obstacle = "the table is small beside the other side";
	}
	else if (!choice->allows_side_filter)
		choice->obstacle = BF_EFFECTS_OBSTACLE;
	else
		choice->side_filter = best_side_filter(chooser, choice, PG_INT32_MAX,
											   target->rows * per_row, &choice->obstacle);
}

/*
 * Make an undecided choice for each target on one side of a join.  A side filter
 * can leave that side empty, and the join then reads less of the other side.  So
 * none is allowed if the other side has side effects.
 */
static List *
list_choices(const BfStatement *statement, const BfJoin *join, BfSide side, const char **obstacle)
{
	List *targets = bf_find_targets(statement, join, side, obstacle);
	BfSide other = BF_OTHER_SIDE(side);
	BfChoice common = {join, side};
	List *choices = NIL;
	ListCell *cell;

	if (targets == NIL)
		return NIL;
	common.sources = bf_find_sources(statement, join, other);
	common.allows_side_filter = !bf_plan_has_effects(statement, *bf_side_of(join, other));
	foreach (cell, targets)
	{
		BfChoice *choice = palloc(sizeof(BfChoice));

		*choice = common;
		choice->target = lfirst(cell);
		choices = lappend(choices, choice);
	}
	return choices;
}

/* Choose the filters of a statement.  Returns a BfJoinChoices for each equality join. */
List *
bf_choose_filters(const BfStatement *statement)
{
	Chooser chooser = {statement};
	List *results = NIL;
	ListCell *cell;

	foreach (cell, statement->joins)
	{
		const BfJoin *join = lfirst(cell);
		BfJoinChoices *result;

		if (join->clauses == NIL)
			continue;
		result = palloc0(sizeof(BfJoinChoices));
		result->join = join;
		for (BfSide side = BF_OUTER; side <= BF_INNER; side++)
			result->choices = list_concat(
				result->choices, list_choices(statement, join, side, &result->obstacles[side]));
		chooser.choices = list_concat(chooser.choices, result->choices);
		results = lappend(results, result);
	}
	foreach (cell, chooser.choices)
		choose(&chooser, lfirst(cell));
	return results;
}
