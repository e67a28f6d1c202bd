/*
 * choice.c
 *		Choose, among the sound filters, those that are expected to pay.
 *
 * A filter is built from one side of a join, its source, and applied to nodes on the other
 * side, its target.  The filter that a hash join fills as it builds is nearly free, and is
 * paused if it removes little, so it is chosen almost wherever it will be ready in time.  Any
 * other filter is a side filter.  A side filter is chosen if it should remove at least half of
 * the rows, and is given a budget that keeps its cost to a fraction of what the plan has spent,
 * or is sure to spend.
 *
 * A mistake here costs time, and can never change a result.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "optimizer/optimizer.h"

#include "pg/joins/choice/choice.h"
#include "pg/joins/choice/estimates.h"

/* An index scan that is expected to return fewer rows is not worth a node above it. */
#define FEWEST_CHECKED_ROWS 500

/* A foreign scan of fewer rows is not worth a filter: postgres_fdw fetches 100 at a time. */
#define FEWEST_REMOTE_ROWS 200

/*
 * A side filter is chosen only if it is expected to pass at most the first share of the rows.
 * For skipping partitions or pages, the limit is the second share.
 */
#define MOST_PASSING 0.5
#define MOST_PASSING_TO_SKIP 0.9

/*
 * Skipping needs the keys sorted.  That pays only if the target has at least this many rows
 * for each key.  An index is searched only for a table of at least this many pages.
 */
#define ROWS_PER_ORDERED_KEY 4
#define FEWEST_PAGES_TO_SEARCH 32

/* Computing keys a second time may add this share to the cost of the join. */
#define MOST_KEY_COST 0.1

/* Work that could be wasted may be this share of what the plan is sure to spend... */
#define SHARE_OF_SURE_COST 0.25

/* ...or this share of what it has spent already. */
#define SHARE_OF_SPENT_COST 0.125

bool bf_enable_side_filters = true;
bool bf_enable_skipping = true;
bool bf_debug_all_filters = false;

static int
clamp_to_int(double value)
{
	return (int) Min(value, PG_INT32_MAX - 1);
}

/* Is something costly done with each of a node's rows before they reach the join? */
static bool
leads_to_expensive_work(const BfNode *node, const BfJoin *join)
{
	for (; node != join->node; node = node->parent)
	{
		switch (nodeTag(node->parent->plan))
		{
			case T_NestLoop:
				if (node == bf_outer_input(node->parent))
					return true;
				break;
			case T_Agg:
			case T_Gather:
			case T_GatherMerge:
			case T_Group:
			case T_Hash:
			case T_IncrementalSort:
			case T_Sort:
			case T_Unique:
			case T_WindowAgg:
				return true;
			default:
				break;
		}
	}
	return false;
}

/* Testing rows one by one pays only if it spares fetching them, or expensive work later. */
static bool
is_worth_testing(const BfFilteredNode *filtered, const BfJoin *join)
{
	return filtered->by_page ||
		   (filtered->node->plan->plan_rows >= FEWEST_CHECKED_ROWS &&
			(filtered->in_index || leads_to_expensive_work(filtered->node, join)));
}

/*
 * A remote filter must be built before the first row is fetched, with no chance to see
 * whether it pays, so small scans and those under a LIMIT are left out.
 */
static const char *
remote_obstacle(const BfFilteredNode *scan)
{
	if (scan->node->plan->plan_rows < FEWEST_REMOTE_ROWS)
		return "the foreign table is expected to give few rows";
	if ((scan->path & BF_PATH_BLOCKED) == 0 && scan->table->root->limit_tuples > 0)
		return "the table is foreign, and LIMIT may stop the query before a filter pays";
	return NULL;
}

/*
 * Could filtering this node keep the join from stopping early?  A scan that streams its rows
 * into a grouping must test all of them, so it cannot let one through to show the join that it
 * may stop.  The grouping's input can do that, and is normally filtered instead.  But that
 * saves little if the scan runs in parallel workers, so such a scan is still filtered if the
 * join is expected to read it to its end.
 */
static bool
could_delay_stop(const BfCandidate *candidate, const BfFilteredNode *filtered)
{
	const BfNode *join = candidate->join->node;

	if (filtered->untested != BF_MAY_PASS_NONE || (filtered->path & BF_PATH_BLOCKED) != 0)
		return false;
	return filtered->gather == NULL || join->run_length == BF_MAY_STOP_EARLY ||
		   bf_total_cost(join->plan) <
			   bf_total_cost(bf_side_of(candidate->join, candidate->side)->plan) / 2;
}

static const char *
node_obstacle(const BfCandidate *candidate, const BfFilteredNode *filtered)
{
	const BfTarget *target = candidate->target;

	if (target->type == BF_TARGET_PARTITIONS)
		return NULL;
	if (target->type == BF_TARGET_REMOTE)
		return remote_obstacle(filtered);
	if (could_delay_stop(candidate, filtered))
		return "the rows are read in order, and a filter could keep the join from stopping early";
	if (target->is_fallback &&
		(IsA(filtered->node->parent->plan, Unique) || IsA(filtered->node->parent->plan, Group)))
		return "the rows are read in order, and a filter would save little";
	if (!is_worth_testing(filtered, candidate->join))
		return "the table is read through an index, and a filter would save little";
	return NULL;
}

static const char *
choose_nodes(BfChoice *choice)
{
	const char *obstacle = NULL;
	ListCell *cell;

	foreach (cell, choice->candidate->target->nodes)
		if ((obstacle = node_obstacle(choice->candidate, lfirst(cell))) == NULL)
			choice->nodes = lappend(choice->nodes, lfirst(cell));
		else if (choice->candidate->target->type == BF_TARGET_ROWS &&
				 could_delay_stop(choice->candidate, lfirst(cell)))
			return obstacle;
	return choice->nodes == NIL ? obstacle : NULL;
}

/*
 * Does the target get the filter in time, even if its source is not read early?  A source
 * that is hashed, sorted or materialized is read straight after the target's first row.
 */
static bool
arrives_in_time(const BfCandidate *candidate)
{
	const BfTarget *target = candidate->target;

	if (bf_is_ready_at_start(candidate))
		return true;
	return candidate->second_scan == NULL && candidate->side == BF_OUTER &&
		   (candidate->source->is_blocked || IsA(candidate->join->plan, NestLoop)) &&
		   (target->path & BF_PATH_BLOCKED) == 0 && !target->is_all_or_none &&
		   target->type != BF_TARGET_REMOTE;
}

/*
 * The extra cost of reading the source early, if the join runs to its end.  A second scan is
 * all extra.  Otherwise it is the cost of holding the rows, plus, for a merge join, that of
 * the rows which it would have left unread.  The planner took those off the join's cost, so
 * they show as the amount by which its inputs cost more than it does.
 */
static Cost
waste_at_end(const BfCandidate *candidate, const BfSourceSize *source)
{
	const Plan *join = &candidate->join->plan->plan;
	Cost unread =
		bf_total_cost(outerPlan(join)) + bf_total_cost(innerPlan(join)) - bf_total_cost(join);

	if (candidate->second_scan != NULL)
		return source->cost;
	return source->hold_cost + (IsA(join, MergeJoin) ? Min(Max(unread, 0), source->cost) : 0);
}

static BfTiming
choose_timing(const BfStatement *statement, const BfCandidate *candidate,
			  const BfTargetSize *target, const BfSourceSize *source)
{
	const BfJoin *join = candidate->join;
	const Plan *target_side = bf_side_of(join, candidate->side)->plan;
	Cost sure = candidate->target->streams ?
					0 :
					Max(target->cost, bf_without_penalty(target_side->startup_cost));

	/*
	 * A second scan is all extra work, so in two cases it waits until the target has done
	 * enough work to pay for it: when the target can start using its filter late, and when the
	 * target is local and the second scan is large compared with it.
	 */
	if (candidate->second_scan != NULL &&
		((!candidate->target->is_all_or_none && candidate->target->type == BF_TARGET_ROWS &&
		  candidate->target->streams) ||
		 (candidate->target->type != BF_TARGET_REMOTE &&
		  bf_source_pages(statement, candidate) > SHARE_OF_SURE_COST * target->pages)))
		return BF_READ_WHEN_PAID;

	/* The join will read all of a hashed or sorted source, unless the target is empty. */
	if (candidate->second_scan == NULL && candidate->source->is_blocked &&
		source->cost <= bf_total_cost(target_side) / 2 &&
		source->hold_cost <= SHARE_OF_SURE_COST * (sure + source->cost))
		return BF_READ_AT_ONCE;
	if (source->cost + source->hold_cost <= SHARE_OF_SURE_COST * sure)
		return BF_READ_AT_ONCE;

	if (join->node->run_length == BF_MAY_STOP_EARLY || source->cost > bf_total_cost(target_side) ||
		waste_at_end(candidate, source) > SHARE_OF_SURE_COST * bf_total_cost(join->node->plan))
		return BF_READ_WHEN_PAID;
	return join->node->run_length == BF_RUNS_TO_END ? BF_READ_AT_ONCE : BF_READ_IF_FETCH_ALL;
}

/* The total cost of the Limit that can stop this node early, or HUGE_VAL if there is none. */
static Cost
cost_until_limit(const BfNode *node)
{
	for (; node != NULL && !bf_reads_all_input_first(node->plan); node = node->parent)
		if (IsA(node->plan, Limit))
			return bf_total_cost(node->plan);
	return HUGE_VAL;
}

/* Returns why the budget would not get the target its filter in time, or NULL if it would. */
static const char *
choose_budget(const BfStatement *statement, BfChoice *choice, const BfTargetSize *target,
			  const BfSourceSize *source)
{
	const BfCandidate *candidate = choice->candidate;
	const BfJoin *join = candidate->join;
	const char *obstacle = bf_early_obstacle(statement, candidate);
	const Plan *driven = IsA(join->plan, NestLoop) && candidate->side == BF_OUTER ?
							 &join->plan->plan :
							 bf_side_of(join, candidate->side)->plan;
	double rows_to_wait = target->rows * (source->cost + source->hold_cost) /
						  Max(SHARE_OF_SPENT_COST * bf_total_cost(driven), 1e-10);
	BfBudget budget = {.rows_to_wait = clamp_to_int(rows_to_wait),
					   .pages = clamp_to_int(bf_source_pages(statement, candidate)),
					   .most_rows = clamp_to_int(Max(target->rows, 2 * source->rows)),
					   .most_spilled_pages = clamp_to_int(SHARE_OF_SURE_COST * target->pages)};

	if (obstacle != NULL)
		return obstacle;
	budget.timing = choose_timing(statement, candidate, target, source);
	if (budget.timing == BF_READ_WHEN_PAID &&
		(candidate->target->is_all_or_none || candidate->target->type == BF_TARGET_REMOTE ||
		 rows_to_wait > target->rows / 2))
		return candidate->second_scan != NULL ?
				   "scanning the other side's table again could cost more than it saves" :
				   "reading the other side early could cost more than it saves";
	if (budget.timing == BF_READ_WHEN_PAID &&
		source->cost > SHARE_OF_SPENT_COST * cost_until_limit(join->node))
		return "LIMIT is expected to stop the query before a filter pays";
	choice->budget = budget;
	return NULL;
}

static void
choose_skipping(const BfStatement *statement, BfChoice *choice, const BfTargetSize *target)
{
	const BfCandidate *candidate = choice->candidate;
	BfSkipping skipping;
	double tuples = 0;
	ListCell *cell;

	if (!bf_enable_skipping ||
		(candidate->target->type == BF_TARGET_ROWS && target->pages < FEWEST_PAGES_TO_SEARCH))
		return;
	skipping = bf_find_skipping(statement, candidate);
	foreach (cell, skipping.skips)
	{
		const BfFilteredNode *scan = ((BfSkip *) lfirst(cell))->scan;

		if (candidate->target->type == BF_TARGET_ROWS &&
			scan->table->rel->pages < FEWEST_PAGES_TO_SEARCH)
			skipping.skips = foreach_delete_current(skipping.skips, cell);
		else
			tuples += Max(scan->table->rel->tuples, scan->node->plan->plan_rows);
	}
	if (skipping.skips == NIL || choice->rows * ROWS_PER_ORDERED_KEY > tuples)
		return;
	if (!choice->is_side)
		choice->passing = bf_share_passing(statement, candidate);
	if (choice->passing <= MOST_PASSING_TO_SKIP)
		choice->skipping = skipping;
}

/*
 * Set the most source rows for which a filter is sent, and return an obstacle if more are
 * expected.  Each remote scan is sent about two bytes a key, which must be far less than the
 * size of its own rows.
 */
static const char *
limit_sent_rows(BfChoice *choice, const BfTargetSize *target)
{
	double most_rows = Min(choice->rows * MOST_PASSING / choice->passing,
						   target->rows / list_length(choice->nodes));

	choice->most_sent_rows = clamp_to_int(Max(most_rows, 1));
	return choice->rows > most_rows ?
			   "the filter would be too large beside the rows that it could save" :
			   NULL;
}

/* Fill in a choice.  Returns why its filter is not worth having, or NULL if it is. */
static const char *
assess(const BfStatement *statement, BfChoice *choice)
{
	const BfCandidate *candidate = choice->candidate;
	BfTargetType type = candidate->target->type;
	const char *obstacle = choose_nodes(choice);
	BfTargetSize target = bf_target_size(choice->nodes);
	BfSourceSize source = bf_source_size(candidate);

	if (obstacle != NULL)
		return obstacle;
	if (source.key_cost > MOST_KEY_COST * bf_total_cost(candidate->join->node->plan))
		return "computing the other side's key again would cost too much";

	/* Filling a filter costs about as much for each key as it could save for each row. */
	if ((choice->is_side || !candidate->target->streams) && target.rows < source.rows / 2)
		return "the table is small beside the other side";
	if (choice->is_side || type == BF_TARGET_REMOTE)
	{
		choice->passing = bf_share_passing(statement, candidate);
		if (choice->passing > (type == BF_TARGET_PARTITIONS ? MOST_PASSING_TO_SKIP : MOST_PASSING))
			return "most rows are expected to match";
	}
	if (type == BF_TARGET_REMOTE && (obstacle = limit_sent_rows(choice, &target)) != NULL)
		return obstacle;

	choose_skipping(statement, choice, &target);
	if (type == BF_TARGET_PARTITIONS && choice->skipping.key == BF_NO_KEY)
		return bf_enable_skipping ? "no partition is expected to be ruled out by the keys" :
									BF_SKIPPING_SETTING " is off";

	if (!arrives_in_time(candidate))
		return choose_budget(statement, choice, &target, &source);

	/* It is better still to have the keys before the first partition or page is read. */
	if (choice->skipping.key != BF_NO_KEY && !bf_is_ready_at_start(candidate) &&
		bf_enable_side_filters)
		(void) choose_budget(statement, choice, &target, &source);
	return NULL;
}

/* As assess(), but for bloomfilter.debug_all_filters: ignore costs, and set no limits. */
static const char *
take_regardless(const BfStatement *statement, BfChoice *choice)
{
	const BfCandidate *candidate = choice->candidate;

	choice->nodes = candidate->target->nodes;
	choice->most_sent_rows = PG_INT32_MAX;
	if (bf_enable_skipping)
		choice->skipping = bf_find_skipping(statement, candidate);
	if (bf_enable_side_filters && bf_early_obstacle(statement, candidate) == NULL)
		choice->budget = (BfBudget){.timing = BF_READ_AT_ONCE,
									.most_rows = PG_INT32_MAX,
									.most_spilled_pages = PG_INT32_MAX};
	if (candidate->target->type == BF_TARGET_PARTITIONS && choice->skipping.key == BF_NO_KEY)
		return "no partition can be ruled out by the keys";
	return NULL;
}

/* Has a filter been chosen that makes this one needless? */
static bool
is_served(const BfCandidate *candidate, List *choices)
{
	ListCell *cell;

	foreach (cell, choices)
	{
		const BfChoice *choice = lfirst(cell);

		if (choice->obstacle == NULL &&
			(choice->candidate->target == candidate->target ||
			 (candidate->target->is_fallback && choice->candidate->side == candidate->side &&
			  !choice->candidate->target->is_fallback &&
			  choice->candidate->target->type == BF_TARGET_ROWS)))
			return true;
	}
	return false;
}

static BfChoice *
choose(const BfStatement *statement, const BfCandidate *candidate)
{
	const Plan *top = candidate->source->top->plan;
	BfChoice *choice = palloc(sizeof(BfChoice));

	*choice = (BfChoice){.candidate = candidate,
						 .skipping = {BF_NO_KEY},
						 .is_side = !IsA(top, Hash) || !arrives_in_time(candidate),
						 .rows = bf_source_size(candidate).rows,
						 .passing = 1};
	if (IsA(top, Hash) && candidate->second_scan == NULL)
		choice->rows = Max(choice->rows, ((const Hash *) top)->rows_total);
	if (choice->is_side && !bf_enable_side_filters)
		choice->obstacle = BF_SIDE_FILTERS_SETTING " is off";
	else
		choice->obstacle =
			bf_debug_all_filters ? take_regardless(statement, choice) : assess(statement, choice);
	return choice;
}

/*
 * Record on the target's nodes the share of rows that this filter should remove, for the
 * estimates of lower joins.  It counts only if it will be ready from the start, since a lower
 * join may read those nodes early.
 */
static void
note_rows_removed(const BfChoice *choice)
{
	ListCell *cell;

	if (choice->obstacle != NULL || choice->candidate->target->type != BF_TARGET_ROWS ||
		(choice->budget.timing < BF_READ_IF_FETCH_ALL && !bf_is_ready_at_start(choice->candidate)))
		return;
	foreach (cell, choice->nodes)
	{
		BfNode *node = ((BfFilteredNode *) lfirst(cell))->node;

		node->share_removed = 1 - (1 - node->share_removed) * choice->passing;
	}
}

/*
 * A BfChoice for each of a join's candidates that was considered.  Call this for higher
 * joins first: their filters can thin a lower join's source, and so make its filter pay.
 */
List *
bf_choose_filters(const BfStatement *statement, const BfJoinCandidates *join)
{
	List *choices = NIL;
	ListCell *cell;

	foreach (cell, join->candidates)
		if (bf_debug_all_filters || !is_served(lfirst(cell), choices))
			choices = lappend(choices, choose(statement, lfirst(cell)));
	foreach (cell, choices)
		note_rows_removed(lfirst(cell));
	return choices;
}
