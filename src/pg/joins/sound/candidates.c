/*
 * candidates.c
 *		List every filter that a plan could have without changing its result.
 *
 * The code in this folder uses no estimates.  Any subset of the candidates is sound, and their
 * filters may become ready at any moment, or never.  A node that cannot start filtering partway
 * does without a filter that comes late.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "pg/joins/sound/candidates.h"
#include "pg/joins/sound/effects.h"

static void
add_candidate(BfJoinCandidates *result, const BfCandidate *candidate)
{
	result->candidates = lappend(
		result->candidates, memcpy(palloc(sizeof(BfCandidate)), candidate, sizeof(BfCandidate)));
}

/*
 * Can a second scan of this table fill the filter?  The scan must apply every row-level security
 * policy, or the filter would reveal something of the hidden rows.
 */
static bool
can_scan_again(const BfSourceTable *found)
{
	ListCell *cell;

	foreach (cell, bf_second_scan_conditions(found->table, true))
		if (lfirst_node(RestrictInfo, cell)->security_level <
			found->table->root->qual_security_level)
			return false;
	return found->has_every_key && !bf_hashing_can_fail(&found->columns) &&
		   !bf_has_conversion(&found->columns);
}

static void
add_second_scans(const BfStatement *statement, BfJoinCandidates *result, BfCandidate candidate)
{
	ListCell *cell;

	if (candidate.source->has_effects)
		return;
	candidate.keeps_rows = false;
	foreach (cell, bf_find_source_tables(statement, candidate.join, BF_OTHER_SIDE(candidate.side)))
	{
		candidate.second_scan = lfirst(cell);
		candidate.key_set = candidate.target->key_set & bf_key_set(&candidate.second_scan->columns);
		if (candidate.key_set != 0 && can_scan_again(candidate.second_scan))
			add_candidate(result, &candidate);
	}
}

/*
 * Why a target's filter cannot be filled from the rows that the join reads, or NULL if it can.
 *
 * A node above the target, such as a Sort, may keep its filtered rows and return them again
 * when the join is rescanned.  That is right only if the source gives the same rows each time.
 * So the source must be constant, and this sets keeps_rows to make its BloomBuild replay them.
 * The BloomBuild of a lower join may keep rows too, but only if this join's source is
 * constant.  So in that case keeps_rows is also set for a target that is under another join.
 */
static const char *
own_rows_obstacle(const BfStatement *statement, BfCandidate *candidate)
{
	int path = candidate->join->node->may_run_again ? candidate->target->path : 0;

	if (candidate->source->obstacle != NULL)
		return candidate->source->obstacle;
	if (candidate->key_set == 0)
		return "no key is both a column of the table and computable on the other side";
	candidate->keeps_rows =
		(path & (BF_PATH_KEPT | BF_PATH_JOINED)) != 0 &&
		bf_source_is_constant(statement, candidate->join, BF_OTHER_SIDE(candidate->side));
	if ((path & BF_PATH_KEPT) != 0 && !candidate->keeps_rows)
		return "the other side changes between runs of the join, while the table's rows are kept";
	return NULL;
}

static void
add_side(const BfStatement *statement, BfJoinCandidates *result, BfSide side)
{
	const BfJoin *join = result->join;
	List *targets = bf_find_targets(statement, join, side, &result->obstacles[side]);
	BfCandidate candidate = {join, side};
	ListCell *cell;

	if (targets == NIL)
		return;
	candidate.source = bf_describe_source(statement, join, BF_OTHER_SIDE(side));
	foreach (cell, targets)
	{
		const char *obstacle;

		candidate.target = lfirst(cell);
		candidate.key_set = candidate.target->key_set & candidate.source->key_set;
		obstacle = own_rows_obstacle(statement, &candidate);
		if (obstacle == NULL)
			add_candidate(result, &candidate);
		else
		{
			result->obstacles[side] = obstacle;
			add_second_scans(statement, result, candidate);
		}
	}
}

/* A BfJoinCandidates for each equality join of a statement, each after those below it. */
List *
bf_find_candidates(const BfStatement *statement)
{
	List *results = NIL;
	ListCell *cell;

	foreach (cell, statement->joins)
	{
		const BfJoin *join = ((BfNode *) lfirst(cell))->join;
		BfJoinCandidates *result;

		if (join->clauses == NIL)
			continue;
		result = palloc0(sizeof(BfJoinCandidates));
		result->join = join;
		for (BfSide side = BF_OUTER; side <= BF_INNER; side++)
			add_side(statement, result, side);
		results = lappend(results, result);
	}
	return results;
}

/*
 * Why a candidate's source may not be read before the join asks for it, or NULL if it may.
 *
 * If the target is empty, the join may never read its source, and so never raise an error that
 * is in it.  A hashed or sorted source is read in full just after the target's first row, so a
 * target that streams its rows loses little by waiting.  For such a target, the source is read
 * early only if it cannot fail.
 */
const char *
bf_early_obstacle(const BfStatement *statement, const BfCandidate *candidate)
{
	const BfSource *source = candidate->source;
	const BfTarget *target = candidate->target;

	/*
	 * A target that streams its rows would, once filtered, read on to its first match, past where
	 * the join might have stopped.  Any side effects on its side could then happen for extra
	 * rows.
	 */
	if (target->streams &&
		bf_tree_has_effects(statement, bf_side_of(candidate->join, candidate->side)))
		return BF_EFFECTS_OBSTACLE;
	if (candidate->second_scan != NULL)
		return NULL;
	if (source->has_effects)
		return BF_EFFECTS_OBSTACLE;
	if (source->top->is_partial)
		return "the other side is divided among parallel workers";
	if (bf_source_may_not_end(statement, source))
		return "the other side might never end";
	if (source->is_blocked && (target->path & (BF_PATH_BLOCKED | BF_PATH_GROUPED)) == 0 &&
		target->type != BF_TARGET_REMOTE && bf_source_can_fail(source))
		return "the other side could raise an error that the join would not meet";
	return NULL;
}
