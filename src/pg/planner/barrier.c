/*
 * barrier.c
 *		Find the tables that are inside a security-barrier view.
 *
 * A view that is a UNION ALL is split into its branches even if it is a barrier.
 * The user's conditions then stand beside the view's own, with nothing to tell
 * them apart.
 */
#include "postgres.h"

#include "pg/planner/barrier.h"

static bool
is_flattened_barrier(const RangeTblEntry *rte)
{
	return rte->rtekind == RTE_SUBQUERY && rte->security_barrier && rte->inh;
}

/* Could the table be in a branch of a UNION ALL barrier view?  If in doubt, the answer is yes. */
bool
bf_may_be_in_flattened_barrier(const PlannerInfo *root, const RelOptInfo *rel)
{
	ListCell *cell;

	/* A branch that is a bare table has become a child of the view. */
	while (IS_OTHER_REL(rel))
	{
		rel = root->simple_rel_array[root->append_rel_array[rel->relid]->parent_relid];
		if (is_flattened_barrier(root->simple_rte_array[rel->relid]))
			return true;
	}

	/*
	 * Any other branch is a subquery with no link to its view, so look for such a view in all the
	 * query levels above.
	 */
	while ((root = root->parent_root) != NULL)
		foreach (cell, root->parse->rtable)
			if (is_flattened_barrier(lfirst(cell)))
				return true;
	return false;
}

/* Is a query level part of a barrier view that was not flattened?  Ask once it is planned. */
bool
bf_is_in_barrier_subquery(const PlannerInfo *root)
{
	for (const PlannerInfo *level = root; level->parent_root != NULL; level = level->parent_root)
	{
		const PlannerInfo *parent = level->parent_root;

		for (int i = 1; i < parent->simple_rel_array_size; i++)
			if (parent->simple_rel_array[i] != NULL &&
				parent->simple_rel_array[i]->subroot == level &&
				parent->simple_rte_array[i]->security_barrier)
				return true;
	}
	return false;
}
