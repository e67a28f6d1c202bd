/*
 * targets.c
 *		Find where the rows that a join will drop can be dropped sooner.
 *
 * A row may be dropped below a node if that changes only output rows with the same
 * key, which the join would drop anyway.  That holds for a node that passes each
 * row on by itself, and for one that groups by the key.  It does not for a limit,
 * for a CTE that others read too, or for the nullable side of an outer join.  So
 * we go down through the nodes that are known to be sound, and stop at any other.
 *
 * A target gets a filter of whichever of the keys reach it.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "catalog/pg_am.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "pg/joins/sound/effects.h"
#include "pg/joins/sound/foreign.h"
#include "pg/joins/sound/targets.h"
#include "pg/planner/safety.h"
#include "pg/planner/scan_path.h"
#include "pg/prefilter/join_keys.h"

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
	int path;			  /* BfPathFlags */
	BfNode *gather;

	/* The scans that can be skipped under the Append above, or NULL if there is none */
	BfTarget *partitions;
	bool is_grouped_in_branch; /* is there a grouping between that Append and here? */
} Descent;

static List *descend(Descent descent, BfNode *node);

/* Note the first reason for stopping, and give no targets. */
static List *
stop(const Descent *descent, const char *obstacle)
{
	if (*descent->obstacle == NULL)
		*descent->obstacle = obstacle;
	return NIL;
}

static BfFilteredNode *
reach(const Descent *descent, BfNode *node)
{
	BfFilteredNode *reached = palloc(sizeof(BfFilteredNode));

	*reached = (BfFilteredNode){
		.node = node,
		.gather = descent->gather,
		.path = descent->path,
		.columns = descent->columns,
		.untested = (descent->path & BF_PATH_GROUPED) != 0 ? BF_MAY_PASS_NONE : BF_MAY_PASS_ANY};
	return reached;
}

static void
add_to_target(BfTarget *target, BfFilteredNode *node)
{
	target->nodes = lappend(target->nodes, node);
	target->path |= node->path;
	target->streams |= (node->path & BF_PATH_BLOCKED) == 0;
	target->is_all_or_none |= target->type == BF_TARGET_PARTITIONS ?
								  (node->path & BF_PATH_GROUPED) != 0 :
								  node->untested == BF_MAY_PASS_NONE;
}

static BfTarget *
make_target(BfTargetType type, int key_set, BfFilteredNode *node)
{
	BfTarget *target = palloc(sizeof(BfTarget));

	*target = (BfTarget){.type = type, .key_set = key_set, .holder = node};
	add_to_target(target, node);
	return target;
}

/*
 * Make a target of a foreign scan.  Its rows count as kept, because a rescan can reuse the remote
 * cursor, and with it the filter that was sent.
 */
static List *
reach_foreign_scan(const Descent *descent, BfFilteredNode scan)
{
	const char *obstacle = bf_foreign_scan_obstacle(descent->statement, &scan);

	if (obstacle != NULL)
		return stop(descent, obstacle);
	scan.path |= BF_PATH_KEPT;
	return list_make1(make_target(BF_TARGET_REMOTE, bf_key_set(&scan.table_columns),
								  memcpy(palloc(sizeof(scan)), &scan, sizeof(scan))));
}

static List *
reach_scan(const Descent *descent, BfNode *node)
{
	BfFilteredNode *scan = reach(descent, node);
	const char *obstacle = "another extension scans the table";

	scan->table = bf_table_of(descent->statement, node);
	scan->table_columns = bf_columns_in_table(&descent->columns, node->plan);
	if (bf_is_sequential_scan(node->plan) || bf_is_index_scan(node->plan))
		obstacle = bf_local_scan_obstacle(descent->statement, descent->join, scan);
	if (descent->partitions != NULL && bf_may_skip_scan(descent->statement, scan))
		add_to_target(descent->partitions, scan);

	if (IsA(node->plan, ForeignScan))
		return reach_foreign_scan(descent, *scan);
	if (obstacle != NULL)
		return stop(descent, obstacle);
	return list_make1(make_target(BF_TARGET_ROWS, bf_key_set(&scan->table_columns), scan));
}

/* Add one branch's target to those of the earlier branches, joining it to one that is like it. */
static List *
merge_target(List *targets, BfTarget *target)
{
	ListCell *cell;
	ListCell *node;

	foreach (cell, targets)
	{
		BfTarget *other = lfirst(cell);

		if (other->type != target->type || other->type == BF_TARGET_PARTITIONS ||
			other->key_set != target->key_set || other->is_fallback != target->is_fallback)
			continue;
		foreach (node, target->nodes)
			add_to_target(other, lfirst(node));
		return targets;
	}
	return lappend(targets, target);
}

static bool
has_target(List *targets, BfTargetType type, int key_set)
{
	ListCell *cell;

	foreach (cell, targets)
		if (((BfTarget *) lfirst(cell))->type == type &&
			((BfTarget *) lfirst(cell))->key_set == key_set)
			return true;
	return false;
}

/*
 * Below a grouping, a group can have rows in every branch of an Append, and must lose all of
 * them or none.  So keep only the targets that have every key.  A remote target must also
 * cover every branch.  A target of rows that does not is extended to test the Append's output.
 * A target of partitions always tests that output, so it must belong to this Append.
 */
static List *
keep_whole_groups(const Descent *descent, List *targets, BfFilteredNode *append, bool all_local,
				  bool all_remote)
{
	ListCell *cell;

	foreach (cell, targets)
	{
		BfTarget *target = lfirst(cell);

		if (target->key_set != bf_key_set(&descent->columns) ||
			(target->type == BF_TARGET_REMOTE && !all_remote) ||
			(target->type == BF_TARGET_PARTITIONS && target->holder != append))
		{
			stop(descent, "the rows are grouped, and not all of them can be given the same filter");
			targets = foreach_delete_current(targets, cell);
		}
		else if (target->type == BF_TARGET_ROWS && !all_local)
			add_to_target(target, append);
	}
	return targets;
}

/*
 * Find the targets in an Append's branches, and merge them so that they share filters.
 * A BloomSend goes above the whole Append, because a branch may run asynchronously.
 */
static List *
descend_branches(Descent descent, BfNode *node)
{
	BfFilteredNode *append = reach(&descent, node);
	int key_set = bf_key_set(&descent.columns);
	bool is_topmost = descent.partitions == NULL || descent.is_grouped_in_branch;
	bool all_local = true;
	bool all_remote = true;
	List *targets = NIL;
	ListCell *branch;
	ListCell *cell;

	if (is_topmost)
	{
		descent.partitions = palloc(sizeof(BfTarget));
		*descent.partitions =
			(BfTarget){.type = BF_TARGET_PARTITIONS, .key_set = key_set, .holder = append};
		descent.is_grouped_in_branch = false;
	}
	if (bf_is_chunk_append(node->plan))
	{
		descent.columns = bf_columns_below(&descent.columns, node->plan, INDEX_VAR);
		descent.path |= BF_PATH_CHUNK;
	}
	descent.path |= BF_PATH_SPLIT;
	foreach (branch, node->inputs)
	{
		List *found = descend(descent, lfirst(branch));

		all_local &= has_target(found, BF_TARGET_ROWS, key_set);
		all_remote &= has_target(found, BF_TARGET_REMOTE, key_set);
		foreach (cell, found)
			targets = merge_target(targets, lfirst(cell));
	}

	foreach (cell, targets)
		if (((BfTarget *) lfirst(cell))->type == BF_TARGET_REMOTE)
			((BfTarget *) lfirst(cell))->holder = append;
	if (is_topmost && descent.partitions->nodes != NIL)
		targets = lappend(targets, descent.partitions);
	if ((append->path & BF_PATH_GROUPED) == 0)
		return targets;
	return keep_whole_groups(&descent, targets, append, all_local, all_remote);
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

/*
 * Do all the rows of a group have the same value of this key, as the join sees it?  A
 * conversion gives the same key for values that are equal by their type's own equality.
 */
static bool
is_grouped_by(const Descent *descent, const Grouping *grouping, int key)
{
	const BfKeyColumn *column = &descent->columns.column[key];

	for (int i = 0; i < grouping->count; i++)
	{
		Oid equality = grouping->operators[i];
		Oid collation = grouping->collations[i];

		if (grouping->positions[i] != column->position)
			continue;
		if (!OidIsValid(column->conversion) ?
				bf_equality_implies(bf_operator_family(equality, HASH_AM_OID), collation,
									descent->join, key) :
				equality ==
						lookup_type_cache(bf_key_column_type(column), TYPECACHE_EQ_OPR)->eq_opr &&
					(!OidIsValid(collation) || get_collation_isdeterministic(collation)))
			return true;
	}
	return false;
}

/*
 * A filter below a grouping may not start partway through a group, so it must be ready
 * before the first row.  That can be too soon if sorted rows stream into the grouping,
 * since the query may stop after a few.  At the grouping's input, equal keys arrive
 * together, so a filter there can start and pause between one key and the next.
 */
static List *
add_fallback(const Descent *descent, const BfNode *grouping, List *targets)
{
	ListCell *cell;

	foreach (cell, targets)
	{
		const BfTarget *target = lfirst(cell);
		BfFilteredNode *input;

		if (target->type != BF_TARGET_ROWS || !target->is_all_or_none || !target->streams)
			continue;
		input = reach(descent, bf_outer_input(grouping));
		input->untested = BF_MAY_PASS_RUNS;
		input->table = ((BfFilteredNode *) linitial(target->nodes))->table;
		input->table_columns = ((BfFilteredNode *) linitial(target->nodes))->table_columns;
		targets = lappend(targets, make_target(BF_TARGET_ROWS, target->key_set, input));
		((BfTarget *) llast(targets))->is_fallback = true;
		break;
	}
	return targets;
}

static List *
descend_grouping(Descent descent, BfNode *node)
{
	Grouping grouping = grouping_of(node->plan);
	bool is_topmost = (descent.path & BF_PATH_GROUPED) == 0;
	List *targets;

	descent.columns = bf_columns_below(&descent.columns, node->plan, OUTER_VAR);
	for (int key = 0; key < descent.columns.count; key++)
		if (!is_grouped_by(&descent, &grouping, key))
			descent.columns.column[key].position = 0;
	if (bf_key_set(&descent.columns) == 0)
		return stop(&descent,
					IsA(node->plan, WindowAgg) ?
						"the rows pass through a window that is not partitioned by the key" :
						"the rows are grouped, and not all groups are by the key");

	if (is_topmost)
		descent.path &= ~BF_PATH_SPLIT;
	descent.path |= BF_PATH_GROUPED | BF_PATH_THINNED;
	descent.is_grouped_in_branch = true;
	if (bf_reads_all_input_first(node->plan))
		descent.path |= BF_PATH_BLOCKED | BF_PATH_KEPT;
	targets = descend(descent, bf_outer_input(node));
	return is_topmost ? add_fallback(&descent, node, targets) : targets;
}

/*
 * Find the targets on one side of a join.  A nested loop reads its inner side many times, and a
 * merge join may go back over parts of its inner side.  Such a merge join needs a Materialize
 * above any BloomBuild on that side, so the rows there may be kept.
 */
static List *
enter_side(Descent descent, const BfJoin *join, BfSide side)
{
	if (IsA(join->plan, NestLoop) && side == BF_INNER)
		descent.path |= BF_PATH_SPLIT;
	if (IsA(join->plan, MergeJoin) && side == BF_INNER &&
		!((MergeJoin *) join->plan)->skip_mark_restore)
		descent.path |= BF_PATH_SPLIT | BF_PATH_KEPT;
	return descend(descent, bf_side_of(join, side));
}

static List *
descend_join(Descent descent, const BfJoin *join)
{
	List *targets = NIL;

	descent.path |= BF_PATH_JOINED | BF_PATH_THINNED;
	for (BfSide side = BF_OUTER; side <= BF_INNER; side++)
	{
		Descent below = descent;

		below.columns = bf_columns_on_side(&descent.columns, descent.join, join, side);
		if (bf_key_set(&below.columns) == 0)
			continue;
		if (!bf_drops_unmatched(join, BF_OTHER_SIDE(side)))
			stop(&descent, "the key comes from the nullable side of an outer join");
		else
			targets = list_concat(targets, enter_side(below, join, side));
	}
	return targets != NIL ? targets : stop(&descent, BF_EXPRESSION_OBSTACLE);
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
 * Would dropping some of a node's input change which side effects happen?  A join can
 * stop reading one side once the other is empty or used up, and the other nodes listed
 * read ahead of the row that they return.  So for them, effects anywhere below count.
 */
static bool
would_change_effects(const BfStatement *statement, const BfNode *node)
{
	const Plan *plan = node->plan;

	if (node->join != NULL || IsA(plan, WindowAgg) || IsA(plan, IncrementalSort) ||
		(IsA(plan, Agg) && ((const Agg *) plan)->aggstrategy == AGG_SORTED))
		return bf_tree_has_effects(statement, node);
	return bf_node_has_effects(statement, node);
}

static bool
is_scan(const Plan *plan)
{
	return IsA(plan, SeqScan) || bf_is_index_scan(plan) || IsA(plan, ForeignScan) ||
		   (IsA(plan, CustomScan) && ((const Scan *) plan)->scanrelid > 0 && !bf_is_append(plan));
}

static List *
descend(Descent descent, BfNode *node)
{
	Plan *plan = node->plan;

	check_stack_depth();
	if (bf_key_set(&descent.columns) == 0)
		return stop(&descent, BF_EXPRESSION_OBSTACLE);
	if (is_scan(plan))
		return reach_scan(&descent, node);
	if (would_change_effects(descent.statement, node))
		return stop(&descent, BF_EFFECTS_OBSTACLE);
	if (plan->qual != NIL)
		descent.path |= BF_PATH_THINNED;
	if (!IsA(plan, Result) && !IsA(plan, Sort) && !IsA(plan, Agg))
		descent.path &= ~BF_PATH_CHUNK;
	if (node->join != NULL)
		return descend_join(descent, node->join);
	if (bf_is_append(plan))
		return descend_branches(descent, node);

	switch (nodeTag(plan))
	{
		case T_Agg:
		case T_Group:
		case T_Unique:
		case T_WindowAgg:
			return descend_grouping(descent, node);
		case T_SubqueryScan:
			descent.columns =
				bf_columns_below(&descent.columns, plan, (int) ((Scan *) plan)->scanrelid);
			return descend(descent, bf_outer_input(node));
		case T_Sort:
		case T_Hash:
			descent.path |= BF_PATH_BLOCKED | BF_PATH_KEPT;
			break;
		case T_Material:
		case T_Memoize:
			descent.path |= BF_PATH_KEPT;
			break;
		case T_Gather:
		case T_GatherMerge:
			descent.path |= BF_PATH_SPLIT;
			descent.gather = node;
			descent.partitions = NULL;
			break;
		case T_ProjectSet:
			descent.path |= BF_PATH_THINNED;
			break;
		case T_IncrementalSort:
		case T_Result:
			break;
		default:
			return stop(&descent, describe_obstacle(plan));
	}
	descent.columns = bf_columns_below(&descent.columns, plan, OUTER_VAR);
	if (node->inputs == NIL)
		return stop(&descent, describe_obstacle(plan));
	return descend(descent, bf_outer_input(node));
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
	if (side == BF_INNER && join->looks_up)
		return stop(&descent, "the table is already searched by the key");
	if (bf_expression_has_effects(statement, evaluated_for_all(join)))
		return stop(&descent, BF_EFFECTS_OBSTACLE);

	/* With fewer rows on this side, a merge join may stop reading it at a different point. */
	if (IsA(join->plan, MergeJoin) && bf_tree_has_effects(statement, bf_side_of(join, side)))
		return stop(&descent, BF_EFFECTS_OBSTACLE);
	return enter_side(descent, join, side);
}
