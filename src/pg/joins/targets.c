/*
 * targets.c
 *		Find where the rows that a join will drop can be dropped sooner.
 *
 * A row may be dropped below a node if that changes only output rows with the same
 * key, which the join would drop anyway.  That holds for a node that passes each
 * row on by itself, and for one that groups by the key.  It does not for a limit,
 * for a CTE that others read too, or for the nullable side of an outer join.  So
 * we go through the nodes that are known to be sound, and stop at any other.
 *
 * A target gets a filter of whichever of the keys reach it as plain columns.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/stratnum.h"
#include "access/transam.h"
#include "catalog/pg_am.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "port/pg_bitutils.h"
#include "utils/lsyscache.h"

#include "pg/joins/effects.h"
#include "pg/joins/remote.h"
#include "pg/joins/targets.h"
#include "pg/planner/safety.h"
#include "pg/planner/scan_path.h"
#include "pg/scan/comparison.h"

/* An index scan that is expected to return fewer rows is not worth a node above it. */
#define FEWEST_CHECKED_ROWS 500

/* A foreign scan of fewer rows is not worth a filter: postgres_fdw fetches 100 at a time. */
#define FEWEST_REMOTE_ROWS 200

/*
 * The state of the walk down one side of a join.  It is passed by value, so each
 * branch has a copy.
 */
typedef struct Descent
{
	const BfStatement *statement;
	const BfJoin *join;
	const char **obstacle;

	BfKeyColumns columns; /* in the output of the node that has been reached */
	int way;
} Descent;

static List *descend(Descent descent, Plan **place);

/* Note the first reason for stopping, and give no targets. */
static List *
stop(const Descent *descent, const char *obstacle)
{
	if (*descent->obstacle == NULL)
		*descent->obstacle = obstacle;
	return NIL;
}

static BfPlace *
make_place(const Descent *descent, Plan **plan)
{
	BfPlace *place = palloc(sizeof(BfPlace));

	*place =
		(BfPlace){.plan = plan, .holder = plan, .way = descent->way, .columns = descent->columns};
	place->leeway = (descent->way & BF_WAY_GROUPED) != 0 ? BF_MAY_PASS_NONE : BF_MAY_PASS_ANY;
	return place;
}

static bool
is_user_function(Oid function, void *context)
{
	return function >= FirstGenbkiObjectId;
}

/* Could EXPLAIN reveal, by loops or buffers, how many rows this expression was evaluated for? */
static bool
shows_in_explain(Node *node, void *context)
{
	if (node == NULL)
		return false;
	return IsA(node, SubPlan) || (IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXEC) ||
		   check_functions_in_node(node, is_user_function, NULL) ||
		   expression_tree_walker(node, shows_in_explain, context);
}

/*
 * May a filter run before a table's row-level security policies, as a leakproof
 * condition would?  Only if we hash the keys ourselves, and if EXPLAIN cannot
 * reveal how many rows reached the conditions.  A batched comparison reveals
 * nothing, since its operands are evaluated once a page whatever the filter does.
 * An IN list is the exception, because a long one is tested row by row.
 */
static bool
may_precede_policies(const BfKeyColumns *columns, List *conditions)
{
	List *batchable = bf_add_batchable_comparisons(NIL, conditions);
	ListCell *cell;

	for (int key = 0; key < columns->count; key++)
		if (columns->column[key].position > 0 && OidIsValid(columns->column[key].hash_function))
			return false;
	foreach (cell, conditions)
		if ((!list_member_int(batchable, foreach_current_index(cell)) ||
			 IsA(lfirst(cell), ScalarArrayOpExpr)) &&
			shows_in_explain(lfirst(cell), NULL))
			return false;
	return true;
}

/* Does this column of a B-tree compare keys with the same equality and collation as the join? */
static bool
has_same_equality(const IndexOptInfo *index, int column, const BfJoin *join, int key)
{
	Oid equality;

	if (column >= index->nkeycolumns)
		return false;
	equality = get_opfamily_member(index->opfamily[column], index->opcintype[column],
								   index->opcintype[column], BTEqualStrategyNumber);
	return bf_operator_family(equality, HASH_AM_OID) == join->families[key] &&
		   index->indexcollations[column] == join->columns[BF_OUTER].column[key].collation;
}

/*
 * Note where each key is in the B-tree that a scan reads, if it has them all.  Returns
 * whether they are its leading columns, so that equal keys come together.
 */
static bool
find_in_index(const Descent *descent, IndexScan *scan, const BfKeyColumns *in_table,
			  BfKeyColumns *columns)
{
	const BfPlannedTable *table = descent->statement->tables[scan->scan.scanrelid];
	const IndexOptInfo *index = NULL;
	BfKeyColumns found = *columns;
	Bitmapset *positions = NULL;
	bool same_equality = true;
	ListCell *cell;

	/* An entry is tested before the scan's policies, conditions and output list see its row. */
	if (!IsA(scan, IndexScan) || table->hides_rows || bf_hashing_can_fail(columns) ||
		bf_node_has_effects(descent->statement, &scan->scan.plan))
		return false;
	foreach (cell, table->rel->indexlist)
		if (lfirst_node(IndexOptInfo, cell)->indexoid == scan->indexid)
			index = lfirst(cell);
	if (index == NULL || index->relam != BTREE_AM_OID)
		return false;

	for (int key = 0; key < found.count; key++)
	{
		int i = 0;

		if (in_table->column[key].position == 0)
			continue;
		while (i < index->ncolumns && index->indexkeys[i] != in_table->column[key].position)
			i++;

		/* The types can differ: an index stores a "name" as a cstring. */
		if (i == index->ncolumns || get_atttype(index->indexoid, (AttrNumber) (i + 1)) !=
										get_atttype(table->relid, in_table->column[key].position))
			return false;
		found.column[key].index_position = (AttrNumber) (i + 1);
		positions = bms_add_member(positions, i);
		same_equality &= has_same_equality(index, i, descent->join, key);
	}
	*columns = found;
	return same_equality && bms_prev_member(positions, -1) < bms_num_members(positions);
}

/* A BloomCheck pays if it spares fetching the rows, or something expensive that comes after. */
static bool
is_worth_checking(const BfPlace *place)
{
	return (*place->plan)->plan_rows >= FEWEST_CHECKED_ROWS && (place->way & BF_WAY_MARKED) == 0 &&
		   (place->in_index || (place->way & BF_WAY_EXPENSIVE) != 0);
}

/* Make a target of one place.  "columns" are the keys as columns of the place's table. */
static BfTarget *
make_target(BfPlace *place, const BfKeyColumns *columns)
{
	BfTarget *target = palloc(sizeof(BfTarget));

	*target = (BfTarget){.places = list_make1(place),
						 .tables = bms_make_singleton((int) place->table),
						 .key_set = bf_key_set(columns),
						 .way = place->way,
						 .streams = (place->way & BF_WAY_BLOCKED) == 0,
						 .rows = (*place->plan)->plan_rows,
						 .main_table = place->table,
						 .main_columns = *columns};
	return target;
}

/*
 * Make a target of a foreign scan.  Its filter must be built before the first row
 * is fetched, with no chance to see whether it pays, so small scans and those
 * under a LIMIT are left out.
 */
static List *
reach_foreign_scan(const Descent *descent, Plan **plan)
{
	BfPlace *place = make_place(descent, plan);
	const BfPlannedTable *table = descent->statement->tables[((Scan *) *plan)->scanrelid];
	const char *obstacle;
	BfTarget *target;

	if (table != NULL && (*plan)->plan_rows < FEWEST_REMOTE_ROWS)
		return stop(descent, "the foreign table is expected to give few rows");
	place->table = ((Scan *) *plan)->scanrelid;
	place->columns = bf_columns_in_table(&descent->columns, *plan);
	obstacle = bf_remote_obstacle(table, (ForeignScan *) *plan, &place->columns);
	if (obstacle != NULL)
		return stop(descent, obstacle);
	Assert(table != NULL);
	if ((descent->way & BF_WAY_BLOCKED) == 0 && table->root->limit_tuples > 0)
		return stop(descent,
					"the table is foreign, and LIMIT may stop the query before a filter pays");
	target = make_target(place, &place->columns);
	target->is_remote = true;
	return list_make1(target);
}

static List *
reach_scan(Descent descent, Plan **plan)
{
	const BfStatement *statement = descent.statement;
	Index table = ((Scan *) *plan)->scanrelid;
	const char *obstacle = bf_table_obstacle(statement->tables[table]);
	BfKeyColumns columns = bf_columns_in_table(&descent.columns, *plan);
	BfPlace *place = make_place(&descent, plan);
	bool in_key_order = false;
	BfTarget *target;

	place->table = table;
	place->by_page = bf_is_sequential_scan(*plan);
	if (obstacle != NULL)
		return stop(&descent, obstacle);
	if (bf_key_set(&columns) == 0)
		return stop(&descent, "the key is not a plain column");

	/* To prepare a table for a write, an extension may look for the server's own scan nodes. */
	if (list_member_int(statement->plan->resultRelations, (int) table))
		return stop(&descent, "the statement writes to the table");
	if (bf_hashing_can_fail(&columns) && (descent.way & BF_WAY_THINNED) != 0)
		return stop(&descent, "the key's hash function is not written in C");

	if (place->by_page)
	{
		List *conditions =
			IsA(*plan, SeqScan) ? (*plan)->qual : ((CustomScan *) *plan)->custom_exprs;

		if (bf_expression_has_effects(statement, (*plan)->targetlist))
			return stop(&descent, BF_EFFECTS_OBSTACLE);
		place->columns = columns;
		place->comes_last =
			bf_hashing_can_fail(&columns) || bf_expression_has_effects(statement, conditions) ||
			(statement->tables[table]->hides_rows && !may_precede_policies(&columns, conditions));
	}
	else
	{
		in_key_order = find_in_index(&descent, (IndexScan *) *plan, &columns, &place->columns);
		place->in_index =
			place->columns.column[pg_rightmost_one_pos32((uint32) bf_key_set(&columns))]
				.index_position > 0;
		if (!is_worth_checking(place))
			return stop(&descent,
						"the table is read through an index, and a filter would save little");
	}
	if (place->leeway == BF_MAY_PASS_NONE && in_key_order && (descent.way & BF_WAY_SPLIT) == 0)
		place->leeway = BF_MAY_PASS_RUNS;

	target = make_target(place, &columns);
	target->builds_too_soon = place->leeway == BF_MAY_PASS_NONE && target->streams;
	return list_make1(target);
}

static void
merge_targets(const BfStatement *statement, BfTarget *target, const BfTarget *other)
{
	Assert(target->key_set == other->key_set);
	if (statement->tables[other->main_table]->rel->tuples >
		statement->tables[target->main_table]->rel->tuples)
	{
		target->main_table = other->main_table;
		target->main_columns = other->main_columns;
	}
	target->places = list_concat(target->places, other->places);
	target->tables = bms_add_members(target->tables, other->tables);
	target->way |= other->way;
	target->streams |= other->streams;
	target->builds_too_soon |= other->builds_too_soon;
	target->rows += other->rows;
}

/* Take out of a list the largest target that has just these keys, or return NULL. */
static BfTarget *
take_largest(List **targets, int key_set)
{
	BfTarget *largest = NULL;
	ListCell *cell;

	foreach (cell, *targets)
	{
		BfTarget *target = lfirst(cell);

		if (target->key_set == key_set && (largest == NULL || target->rows > largest->rows))
			largest = target;
	}
	*targets = list_delete_ptr(*targets, largest);
	return largest;
}

/*
 * Remove the foreign scans from one branch's targets, and merge the first that has
 * the same keys into "shared".  Returns whether one was merged.  They must share,
 * because a BloomSend can go above the whole Append but not above a single branch,
 * which may run asynchronously.
 */
static bool
take_remote(const BfStatement *statement, List **targets, BfTarget **shared)
{
	bool taken = false;
	ListCell *cell;

	foreach (cell, *targets)
	{
		BfTarget *target = lfirst(cell);

		if (!target->is_remote)
			continue;
		*targets = foreach_delete_current(*targets, cell);
		if (taken || (*shared != NULL && (*shared)->key_set != target->key_set))
			continue;
		if (*shared == NULL)
			*shared = target;
		else
			merge_targets(statement, *shared, target);
		taken = true;
	}
	return taken;
}

/*
 * Attach the target's side filter above the Append.  A partition can be pruned
 * before it is set up, so it must not hold a filter that the others need.  A place
 * under a Gather in its branch keeps its own, since it runs in another process.
 */
static void
hold_above(const Descent *descent, const BfTarget *target, Plan **append)
{
	ListCell *cell;

	foreach (cell, target->places)
		if (((((BfPlace *) lfirst(cell))->way ^ descent->way) & BF_WAY_GATHERED) == 0)
			((BfPlace *) lfirst(cell))->holder = append;
}

/*
 * Find the targets in an Append's branches, and merge them so that they share one
 * filter.  Below a grouping they must share it, since a group can have rows in
 * every branch.  If some branch cannot be filtered there, the Append's own output
 * is checked as well.
 */
static List *
descend_branches(Descent descent, Plan **place)
{
	bool grouped = (descent.way & BF_WAY_GROUPED) != 0;
	BfTarget *shared = NULL;
	BfTarget *remote = NULL;
	List *others = NIL;
	bool complete = true;
	bool all_remote = true;
	ListCell *cell;

	descent.way |= BF_WAY_SPLIT;
	foreach (cell, bf_branches_of(*place))
	{
		List *targets = descend(descent, (Plan **) &lfirst(cell));
		BfTarget *target;

		all_remote &= take_remote(descent.statement, &targets, &remote);
		target = take_largest(&targets, bf_key_set(&descent.columns));
		if (target == NULL)
			complete = false;
		else if (shared == NULL)
			shared = target;
		else
			merge_targets(descent.statement, shared, target);
		if (!grouped)
			others = list_concat(others, targets);
	}
	if (remote != NULL && (all_remote || !grouped))
	{
		hold_above(&descent, remote, place);
		others = lappend(others, remote);
	}
	if (shared == NULL)
		return others != NIL ?
				   others :
				   stop(&descent,
						"the rows are grouped, and not all of them can be sent the same filter");
	if (grouped && !complete)
	{
		shared->places = lappend(shared->places, make_place(&descent, place));
		shared->builds_too_soon |= (descent.way & BF_WAY_BLOCKED) == 0;
	}
	hold_above(&descent, shared, place);
	return lcons(shared, others);
}

/* The columns that a node groups by, and their equalities. */
typedef struct Grouping
{
	int count;
	const AttrNumber *positions;
	const Oid *operators;
	const Oid *collations;
} Grouping;

static Grouping
grouping_of(const Plan *plan)
{
	const Agg *agg = (const Agg *) plan;
	const Group *group = (const Group *) plan;
	const Unique *unique = (const Unique *) plan;
	const WindowAgg *window = (const WindowAgg *) plan;

	/* With grouping sets, a row also counts towards groups that do not have its key. */
	if (IsA(plan, Agg))
		return (Grouping){agg->groupingSets != NIL ? 0 : agg->numCols, agg->grpColIdx,
						  agg->grpOperators, agg->grpCollations};
	if (IsA(plan, Group))
		return (Grouping){group->numCols, group->grpColIdx, group->grpOperators,
						  group->grpCollations};
	if (IsA(plan, Unique))
		return (Grouping){unique->numCols, unique->uniqColIdx, unique->uniqOperators,
						  unique->uniqCollations};
	Assert(IsA(plan, WindowAgg));
	return (Grouping){window->partNumCols, window->partColIdx, window->partOperators,
					  window->partCollations};
}

/* Do all the rows of a group have the same value of this key, as the join sees it? */
static bool
is_grouped_by(const Descent *descent, const Grouping *grouping, int key)
{
	for (int i = 0; i < grouping->count; i++)
		if (grouping->positions[i] == descent->columns.column[key].position &&
			bf_equality_implies(bf_operator_family(grouping->operators[i], HASH_AM_OID),
								grouping->collations[i], descent->join, key))
			return true;
	return false;
}

/*
 * Move a filter up to the grouping's input, where it would otherwise be built too
 * soon.
 *
 * A filter below a grouping may not start partway through a group, so it is
 * normally built before the first row.  That wastes work if sorted rows stream
 * into the topmost grouping, since the query may stop after a few.  At the
 * grouping's input, equal keys arrive together, so the filter can start and pause
 * between one key and the next.  A scan of an index in key order can do that
 * already, and is left alone.
 */
static List *
check_streams_at(const Descent *descent, Plan *grouping, List *targets)
{
	BfTarget *stream = NULL;
	ListCell *cell;

	foreach (cell, targets)
	{
		if (!((BfTarget *) lfirst(cell))->builds_too_soon)
			continue;
		stream = lfirst(cell);
		targets = foreach_delete_current(targets, cell);
	}
	if (stream == NULL)
		return targets;
	if (IsA(grouping, Unique) || IsA(grouping, Group))
		return list_concat(
			targets, stop(descent, "the rows are read in order, and a filter would save little"));

	stream->places = list_make1(make_place(descent, &outerPlan(grouping)));
	stream->way = descent->way;
	stream->builds_too_soon = false;
	((BfPlace *) linitial(stream->places))->leeway = BF_MAY_PASS_RUNS;
	stream->rows = outerPlan(grouping)->plan_rows;
	return lappend(targets, stream);
}

static List *
descend_grouping(Descent descent, Plan *plan)
{
	Grouping grouping = grouping_of(plan);
	bool is_topmost = (descent.way & BF_WAY_GROUPED) == 0;
	List *targets;

	descent.columns = bf_columns_below(&descent.columns, plan, OUTER_VAR);
	for (int key = 0; key < descent.columns.count; key++)
		if (!is_grouped_by(&descent, &grouping, key))
			descent.columns.column[key].position = 0;
	if (bf_key_set(&descent.columns) == 0)
		return stop(&descent,
					IsA(plan, WindowAgg) ?
						"the rows pass through a window that is not partitioned by the key" :
						"the rows are grouped, and not all groups are by the key");

	if (is_topmost)
		descent.way &= ~BF_WAY_SPLIT;
	descent.way |= BF_WAY_GROUPED | BF_WAY_EXPENSIVE | BF_WAY_THINNED;
	if (IsA(plan, Agg) && ((Agg *) plan)->aggstrategy == AGG_HASHED)
		descent.way |= BF_WAY_BLOCKED | BF_WAY_KEPT;
	targets = descend(descent, &outerPlan(plan));
	return is_topmost ? check_streams_at(&descent, plan, targets) : targets;
}

static List *
enter_side(Descent descent, const BfJoin *join, BfSide side)
{
	if (IsA(join->plan, MergeJoin) && side == BF_INNER &&
		!((MergeJoin *) join->plan)->skip_mark_restore)
		descent.way |= BF_WAY_MARKED;
	else if (IsA(join->plan, NestLoop))
		descent.way |= side == BF_OUTER ? BF_WAY_LOOKED_UP | BF_WAY_EXPENSIVE : BF_WAY_SPLIT;
	return descend(descent, bf_side_of(join, side));
}

static List *
descend_join(Descent descent, const BfJoin *join)
{
	List *targets = NIL;

	descent.way |= BF_WAY_THINNED;
	for (BfSide side = BF_OUTER; side <= BF_INNER; side++)
	{
		Descent below = descent;

		below.columns = bf_columns_on_side(&descent.columns, descent.join, join, side);
		if (bf_key_set(&below.columns) == 0)
			continue;
		if (bf_can_be_null_extended(join, side))
			stop(&descent, "the key comes from the nullable side of an outer join");
		else
			targets = list_concat(targets, enter_side(below, join, side));
	}
	return targets != NIL ? targets : stop(&descent, "the key is not a plain column");
}

static const char *
describe_obstacle(const Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_Limit:
			return "the rows pass through LIMIT or OFFSET";
		case T_CteScan:
		case T_WorkTableScan:
		case T_RecursiveUnion:
			return "the rows come from a materialized or recursive CTE";
		case T_SetOp:
			return "the rows pass through INTERSECT or EXCEPT";
		default:
			return "the rows do not come from a scan of an ordinary table";
	}
}

/*
 * Could dropping some of a node's input change how much of the rest it reads?  A
 * join can stop once one side is empty or used up.  The other nodes listed read
 * ahead of the row that they return.
 */
static bool
reads_input_unevenly(const Descent *descent, const Plan *plan)
{
	return bf_join_of(descent->statement, plan) != NULL || IsA(plan, WindowAgg) ||
		   IsA(plan, IncrementalSort) ||
		   (IsA(plan, Agg) && ((const Agg *) plan)->aggstrategy == AGG_SORTED);
}

static List *
descend(Descent descent, Plan **place)
{
	Plan *plan = *place;

	check_stack_depth();
	if (bf_key_set(&descent.columns) == 0)
		return stop(&descent, "the key is not a plain column");
	if (bf_is_sequential_scan(plan) || bf_is_index_scan(plan))
		return reach_scan(descent, place);
	if (reads_input_unevenly(&descent, plan) ? bf_plan_has_effects(descent.statement, plan) :
											   bf_node_has_effects(descent.statement, plan))
		return stop(&descent, BF_EFFECTS_OBSTACLE);
	if (plan->qual != NIL)
		descent.way |= BF_WAY_THINNED;
	if (!IsA(plan, Result))
		descent.way &= ~BF_WAY_MARKED;

	switch (nodeTag(plan))
	{
		case T_HashJoin:
		case T_MergeJoin:
		case T_NestLoop:
			return descend_join(descent, bf_join_of(descent.statement, plan));
		case T_Agg:
		case T_Group:
		case T_Unique:
		case T_WindowAgg:
			return descend_grouping(descent, plan);
		case T_ForeignScan:
			return reach_foreign_scan(&descent, place);
		case T_Append:
		case T_MergeAppend:
			return descend_branches(descent, place);
		case T_SubqueryScan:
			descent.columns =
				bf_columns_below(&descent.columns, plan, (int) ((Scan *) plan)->scanrelid);
			return descend(descent, &((SubqueryScan *) plan)->subplan);
		case T_Sort:
		case T_Hash:
			descent.way |= BF_WAY_BLOCKED | BF_WAY_KEPT | BF_WAY_EXPENSIVE;
			break;
		case T_IncrementalSort:
			descent.way |= BF_WAY_EXPENSIVE;
			break;
		case T_Material:
		case T_Memoize:
			descent.way |= BF_WAY_KEPT;
			break;
		case T_Gather:
		case T_GatherMerge:
			descent.way |= BF_WAY_GATHERED | BF_WAY_SPLIT | BF_WAY_EXPENSIVE;
			break;
		case T_ProjectSet:
			descent.way |= BF_WAY_THINNED;
			break;
		case T_Result:
			break;
		default:
			return stop(&descent, describe_obstacle(plan));
	}
	descent.columns = bf_columns_below(&descent.columns, plan, OUTER_VAR);
	return descend(descent, &outerPlan(plan));
}

/* The expressions that a join evaluates even for rows that match nothing. */
static List *
evaluated_for_all(const BfJoin *join)
{
	if (IsA(join->plan, HashJoin))
		return ((HashJoin *) join->plan)->hashclauses;

	/* A merge join may leave some of its equalities among its other conditions. */
	if (IsA(join->plan, MergeJoin) &&
		list_length(join->clauses) == list_length(((MergeJoin *) join->plan)->mergeclauses))
		return join->clauses;
	return list_concat_copy(join->clauses, join->plan->joinqual);
}

/* The BfTargets on one side of a join.  If there are none, "obstacle" is set to the reason. */
List *
bf_find_targets(const BfStatement *statement, const BfJoin *join, BfSide side,
				const char **obstacle)
{
	Descent descent = {statement, join, obstacle, join->columns[side]};

	if (!bf_drops_unmatched(join, side))
		return stop(&descent, "the join keeps the rows that have no match");
	if (descent.columns.count == 0)
		return stop(&descent, "the join's operator cannot be hashed, or matches NULL");
	if (side == BF_INNER && join->lookup != NULL)
		return stop(&descent, "the table is already searched by the key");
	if (bf_expression_has_effects(statement, evaluated_for_all(join)))
		return stop(&descent, BF_EFFECTS_OBSTACLE);

	/* With fewer rows on this side, a merge join may stop reading it at a different point. */
	if (IsA(join->plan, MergeJoin) && bf_plan_has_effects(statement, *bf_side_of(join, side)))
		return stop(&descent, BF_EFFECTS_OBSTACLE);
	return enter_side(descent, join, side);
}
