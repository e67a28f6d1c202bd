/*
 * scans.c
 *		How a scan that a join's key reaches may apply the join's filter.
 *
 * The sooner a filter runs, the more it saves: ahead of the scan's own conditions, or
 * even before a row is fetched.  But then it sees rows that the join never would.  It
 * must not fail on those, tell what row-level security hides, or keep them from a
 * condition that has side effects.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/stratnum.h"
#include "access/transam.h"
#include "catalog/pg_am.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "pg/joins/sound/effects.h"
#include "pg/joins/sound/scans.h"
#include "pg/planner/safety.h"
#include "pg/planner/scan_path.h"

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
 * condition would?  Only if it calls no function on the keys, and if EXPLAIN cannot
 * reveal how many rows reached the conditions.  A batched comparison reveals
 * nothing, since its operands are evaluated once a page whatever the filter does.
 * An IN list is the exception, because a long one is tested row by row.
 */
static bool
may_precede_policies(const BfKeyColumns *columns, List *conditions)
{
	List *batchable = bf_add_batchable_comparisons(NIL, conditions);
	ListCell *cell;

	for (const BfKeyColumn *key = columns->column; key < columns->column + columns->count; key++)
		if (key->position > 0 && (OidIsValid(key->hash_function) || OidIsValid(key->conversion)))
			return false;
	foreach (cell, conditions)
		if ((!list_member_int(batchable, foreach_current_index(cell)) ||
			 IsA(lfirst(cell), ScalarArrayOpExpr)) &&
			shows_in_explain(lfirst(cell), NULL))
			return false;
	return true;
}

static const char *
sequential_scan_obstacle(const BfStatement *statement, BfFilteredNode *scan)
{
	Plan *plan = scan->node->plan;
	List *conditions = IsA(plan, SeqScan) ? plan->qual : ((CustomScan *) plan)->custom_exprs;

	if (bf_expression_has_effects(statement, plan->targetlist))
		return BF_EFFECTS_OBSTACLE;
	scan->by_page = true;
	scan->comes_last =
		bf_hashing_can_fail(&scan->table_columns) ||
		bf_expression_has_effects(statement, conditions) ||
		(scan->table->hides_rows && !may_precede_policies(&scan->table_columns, conditions));
	return NULL;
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

/* The B-tree whose entries a filter may test ahead of all that the scan does, or NULL. */
static const IndexOptInfo *
testable_index(const BfStatement *statement, const BfFilteredNode *scan)
{
	const IndexScan *plan = (IndexScan *) scan->node->plan;
	ListCell *cell;

	if (!IsA(plan, IndexScan) || scan->table->hides_rows ||
		bf_hashing_can_fail(&scan->table_columns) || bf_has_conversion(&scan->table_columns) ||
		bf_node_has_effects(statement, scan->node))
		return NULL;
	foreach (cell, scan->table->rel->indexlist)
		if (lfirst_node(IndexOptInfo, cell)->indexoid == plan->indexid)
			return lfirst_node(IndexOptInfo, cell)->relam == BTREE_AM_OID ? lfirst(cell) : NULL;
	return NULL;
}

/*
 * Note where each key is in the B-tree that a scan reads, if it has them all.  Returns
 * whether they are its leading columns, so that equal keys come together.
 */
static bool
find_keys_in_index(const BfStatement *statement, const BfJoin *join, BfFilteredNode *scan)
{
	const IndexOptInfo *index = testable_index(statement, scan);
	BfKeyColumns found = scan->columns;
	Bitmapset *positions = NULL;
	bool same_equality = true;

	if (index == NULL)
		return false;
	for (int key = 0; key < found.count; key++)
	{
		AttrNumber column = scan->table_columns.column[key].position;
		int i = 0;

		if (column == 0)
			continue;
		while (i < index->ncolumns && index->indexkeys[i] != column)
			i++;

		/* The types can differ: an index stores a "name" as a cstring. */
		if (i == index->ncolumns || get_atttype(index->indexoid, (AttrNumber) (i + 1)) !=
										get_atttype(scan->table->relid, column))
			return false;
		found.column[key].index_position = (AttrNumber) (i + 1);
		positions = bms_add_member(positions, i);
		same_equality &= has_same_equality(index, i, join, key);
	}
	scan->columns = found;
	scan->in_index = true;
	return same_equality && bms_prev_member(positions, -1) < bms_num_members(positions);
}

/*
 * Does the statement write to the scanned table?  Such a scan is left alone, because another
 * extension may look for the server's own scan nodes to prepare the table for the write.
 */
static bool
is_written(const BfStatement *statement, const BfFilteredNode *scan)
{
	return bf_writes_table(statement->plan, (int) ((Scan *) scan->node->plan)->scanrelid);
}

/*
 * Why a sequential or index scan cannot apply a filter, or NULL if it can.  If it can, the fields
 * of "scan" that say how to apply the filter are filled in.
 */
const char *
bf_local_scan_obstacle(const BfStatement *statement, const BfJoin *join, BfFilteredNode *scan)
{
	const char *obstacle = bf_table_obstacle(scan->table);

	if (obstacle != NULL)
		return obstacle;
	if (bf_key_set(&scan->table_columns) == 0)
		return BF_EXPRESSION_OBSTACLE;
	if (is_written(statement, scan))
		return "the statement writes to the table";
	if (bf_hashing_can_fail(&scan->table_columns) && (scan->path & BF_PATH_THINNED) != 0)
		return "the key's hash function is not written in C";
	if (bf_is_sequential_scan(scan->node->plan))
		return sequential_scan_obstacle(statement, scan);

	if ((scan->path & BF_PATH_CHUNK) != 0)
		return "the table is a chunk that is read through an index";
	if (find_keys_in_index(statement, join, scan) && scan->untested == BF_MAY_PASS_NONE &&
		(scan->path & BF_PATH_SPLIT) == 0)
		scan->untested = BF_MAY_PASS_RUNS;
	return NULL;
}

/*
 * May the scan of a partition or child table be skipped if that table has none of the filter's
 * keys?  The kind of scan does not matter, since the join would drop all its rows.
 */
bool
bf_may_skip_scan(const BfStatement *statement, const BfFilteredNode *scan)
{
	return scan->table != NULL && scan->table->relid != scan->table->named_relid &&
		   bf_key_set(&scan->table_columns) != 0 && !bf_is_behind_barrier(scan->table) &&
		   !is_written(statement, scan) && !bf_tree_has_effects(statement, scan->node);
}
