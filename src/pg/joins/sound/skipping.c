/*
 * skipping.c
 *		Find the partitions or pages that a scan can skip, given a join column's sorted values.
 *
 * Partition bounds and indexes rely on a column's sort order, and the join on an equality
 * operator.  Skipping is sound only if the two belong to one B-tree operator family and use
 * one collation.  No value is ever cast: the family's own cross-type functions compare a key
 * with the column, such as a bigint with an integer.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/stratnum.h"
#include "catalog/pg_am.h"
#include "catalog/pg_type.h"
#include "commands/defrem.h"
#include "utils/lsyscache.h"

#include "pg/joins/sound/effects.h"
#include "pg/joins/sound/skipping.h"
#include "pg/planner/safety.h"
#include "pg/skip/constraints.h"
#include "pg/skip/index_pages.h"

/* One of a candidate's keys, as its BloomBuild reads it. */
const BfKeyColumn *
bf_source_column(const BfCandidate *candidate, int key)
{
	return candidate->second_scan != NULL ? &candidate->second_scan->columns.column[key] :
											&candidate->source->columns.column[key];
}

/*
 * Can the source's keys be compared with values of this type, in agreement with the join's
 * equality, and without error?  Arrays and rows can have elements that have no order.
 */
static bool
can_compare(const BfCandidate *candidate, int key, Oid type)
{
	Oid key_type = bf_source_column(candidate, key)->type;
	Oid function;

	if (key_type != ANYENUMOID && get_typtype(key_type) == TYPTYPE_PSEUDO)
		return false;
	function = bf_order_function(key_type, type);
	return OidIsValid(function) && bf_function_is_compiled(function) &&
		   op_in_opfamily(get_opfamily_member(bf_order_family(key_type), key_type, type,
											  BTEqualStrategyNumber),
						  candidate->join->families[key]);
}

/* Can every node of the target compare this key with the source's? */
static bool
can_order(const BfCandidate *candidate, int key)
{
	const BfTarget *target = candidate->target;
	Oid checked = bf_source_column(candidate, key)->type;
	ListCell *cell;

	if (!can_compare(candidate, key, checked))
		return false;
	foreach (cell, lcons(unconstify(BfFilteredNode *, target->holder), list_copy(target->nodes)))
	{
		Oid type = ((BfFilteredNode *) lfirst(cell))->columns.column[key].type;

		if (type != checked && !can_compare(candidate, key, type))
			return false;
		checked = type;
	}
	return true;
}

/*
 * Rank an index column for finding pages: higher is better, and 0 is unusable.  BRIN is best,
 * as it can be searched for any number of keys.  A B-tree is worst, as it is slow when many
 * rows match.
 */
static int
rank_index(const IndexOptInfo *index, int column)
{
	if (index->hypothetical || index->indpred != NIL)
		return 0;
	if (index->relam == BRIN_AM_OID)
		return 3;
	if (index->relam == BTREE_AM_OID)
		return column == 0;
	return index->relam == get_index_am_oid("bloomfilter", true) ? 2 : 0;
}

/*
 * Choose the best index for finding the pages that hold the keys.  The planner lists only indexes
 * that are valid and old enough for our snapshot.  None is used under row-level security, since
 * the number of pages read would reveal something of the hidden rows.
 */
static void
find_index(const BfStatement *statement, const BfCandidate *candidate, int key, BfSkip *skip)
{
	const BfFilteredNode *scan = skip->scan;
	const BfKeyColumn *column = &scan->table_columns.column[key];
	int best = 0;
	ListCell *cell;

	if (!scan->by_page || scan->table->hides_rows || bf_node_has_effects(statement, scan->node))
		return;
	foreach (cell, scan->table->rel->indexlist)
	{
		const IndexOptInfo *index = lfirst(cell);

		for (int i = 0; i < index->nkeycolumns; i++)
		{
			if (index->indexkeys[i] != column->position || rank_index(index, i) <= best ||
				index->indexcollations[i] != column->collation ||
				!bf_index_can_find_keys(index->opfamily[i], index->opcintype[i],
										bf_source_column(candidate, key)->type,
										candidate->join->families[key]))
				continue;
			best = rank_index(index, i);
			skip->index = index;
			skip->index_column = i;
		}
	}
}

/*
 * Find what the table's constraints say about the key.  If they are too new for the snapshot,
 * the plan is marked transient, so that it is made again once older snapshots are gone.
 */
static void
find_constraint(const BfStatement *statement, const BfCandidate *candidate, int key, BfSkip *skip)
{
	const BfKeyColumn *column = &skip->scan->table_columns.column[key];
	BfConstrainedColumn constrained = {.table = skip->scan->table->relid,
									   .parents = skip->scan->table->parents,
									   .column = column->position,
									   .key_type = bf_source_column(candidate, key)->type,
									   .collation = column->collation,
									   .hash_family = candidate->join->families[key]};

	skip->constraint = bf_key_constraint(&constrained, &statement->plan->transientPlan);
}

static List *
find_skips(const BfStatement *statement, const BfCandidate *candidate, int key)
{
	List *skips = NIL;
	ListCell *cell;

	foreach (cell, candidate->target->nodes)
	{
		BfSkip skip = {lfirst(cell)};
		const BfKeyColumn *column = &skip.scan->table_columns.column[key];

		if (skip.scan->table == NULL || column->position == 0 || OidIsValid(column->conversion))
			continue;
		if (candidate->target->type == BF_TARGET_ROWS)
			find_index(statement, candidate, key, &skip);
		else
			find_constraint(statement, candidate, key, &skip);
		if (skip.index != NULL || skip.constraint != NIL)
			skips = lappend(skips, memcpy(palloc(sizeof(skip)), &skip, sizeof(skip)));
	}
	return skips;
}

/* What a candidate can skip, by the first of its keys that allows any. */
BfSkipping
bf_find_skipping(const BfStatement *statement, const BfCandidate *candidate)
{
	for (int key = 0; key < BF_MAX_KEYS && candidate->target->type != BF_TARGET_REMOTE; key++)
	{
		List *skips =
			(candidate->key_set & 1 << key) != 0 ? find_skips(statement, candidate, key) : NIL;

		if (skips != NIL && can_order(candidate, key))
			return (BfSkipping){key, skips};
	}
	return (BfSkipping){BF_NO_KEY};
}
