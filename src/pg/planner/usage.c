/*
 * usage.c
 *		How a query uses a probe, which a support function is not told.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/sysattr.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "pg/planner/usage.h"

/* A search for the call whose argument list has this address. */
typedef struct Search
{
	const List *arguments;
	bool negated; /* is the current node under a NOT? */
} Search;

/* Does the planner estimate this node as 1 minus the selectivity of its argument? */
static bool
negates(const Node *node)
{
	const BooleanTest *test = (const BooleanTest *) node;

	return is_notclause(node) || (IsA(node, BooleanTest) && (test->booltesttype == IS_FALSE ||
															 test->booltesttype == IS_NOT_TRUE));
}

static bool
find_call(Node *node, void *context)
{
	Search *search = context;

	if (node == NULL)
		return false;
	if (IsA(node, RestrictInfo))
		return find_call((Node *) ((RestrictInfo *) node)->clause, search);
	if (IsA(node, FuncExpr) && ((FuncExpr *) node)->args == search->arguments)
		return true;

	search->negated ^= negates(node);
	if (expression_tree_walker(node, find_call, search))
		return true;
	search->negated ^= negates(node);
	return false;
}

/* Is the call that has these arguments under a NOT, in whichever condition it stands? */
bool
bf_call_is_negated(PlannerInfo *root, List *arguments)
{
	Search search = {arguments, false};
	Relids relids = pull_varnos(root, (Node *) arguments);

	for (int relid = -1; (relid = bms_next_member(relids, relid)) >= 0;)
	{
		RelOptInfo *rel =
			relid < root->simple_rel_array_size ? root->simple_rel_array[relid] : NULL;

		if (rel != NULL && (find_call((Node *) rel->baserestrictinfo, &search) ||
							find_call((Node *) rel->joininfo, &search)))
			return search.negated;
	}
	return find_call(root->parse->havingQual, &search) && search.negated;
}

/* Could a query that this one is part of join its result to something? */
static bool
may_be_joined_above(const PlannerInfo *root)
{
	while ((root = root->parent_root) != NULL)
		if (list_length(root->parse->rtable) > 1 || root->parse->hasSubLinks ||
			root->parse->cteList != NIL)
			return true;
	return false;
}

static bool
is_join_column(PlannerInfo *root, Index relid, AttrNumber column)
{
	RelOptInfo *rel = root->simple_rel_array[relid];
	Relids users;
	ListCell *cell;

	/* A partition, or a branch of a UNION ALL, is joined by its parent's columns. */
	if (IS_OTHER_REL(rel))
	{
		AppendRelInfo *link = root->append_rel_array[relid];

		foreach (cell, link->translated_vars)
		{
			Bitmapset *sources = NULL;

			pull_varattnos(lfirst(cell), relid, &sources);
			if (bms_is_member(column - FirstLowInvalidHeapAttributeNumber, sources) &&
				is_join_column(root, link->parent_relid,
							   (AttrNumber) (foreach_current_index(cell) + 1)))
				return true;
		}
		return false;
	}

	/* attr_needed lists the relations whose joins need the column, plus 0 if the output does. */
	users = bms_difference(rel->attr_needed[column - rel->min_attr], rel->relids);
	if (bms_is_member(0, users) && may_be_joined_above(root))
		return true;
	return !bms_is_empty(bms_del_member(users, 0));
}

/* Is any of the key's columns used by a join, or could it be? */
bool
bf_may_be_join_key(PlannerInfo *root, Node *key)
{
	ListCell *cell;

	foreach (cell, pull_var_clause(key, PVC_RECURSE_AGGREGATES | PVC_RECURSE_WINDOWFUNCS |
											PVC_RECURSE_PLACEHOLDERS))
	{
		Var *column = lfirst_node(Var, cell);

		if (column->varno < root->simple_rel_array_size &&
			root->simple_rel_array[column->varno] != NULL &&
			is_join_column(root, (Index) column->varno, column->varattno))
			return true;
	}
	return false;
}
