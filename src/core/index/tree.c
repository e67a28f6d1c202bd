/*
 * tree.c
 *		A condition, as a tree of AND and OR over the keys that a matching row must have.
 *
 * A tree may match more rows than its condition does, and never fewer.  There is no NOT,
 * since a Bloom filter cannot show that a key is present.  So it is always safe to put
 * BF_ANY_ROW in place of a term, which is what happens once the tree is full.
 *
 * A term may have several parents.  Each node remembers its answers while a group is
 * searched, so that a shared term is not evaluated again.
 */
#include "core/index/tree.h"

typedef enum NodeType
{
	NODE_KEY,
	NODE_AND,
	NODE_OR
} NodeType;

typedef struct BfTreeNode
{
	NodeType type;
	BfTerm first; /* the operands of an AND or OR; both are earlier nodes */
	BfTerm second;
	BfIndexKey key;

	BfRanges decided; /* the ranges for which "matches" has the answer */
	BfRanges matches;
} BfTreeNode;

/* Append a node and return its number.  If the tree is full, return "if_full" instead. */
static BfTerm
add_node(BfTree *tree, BfTreeNode node, BfTerm if_full)
{
	if (bf_tree_is_full(tree))
		return if_full;
	if (tree->nnodes == tree->room)
	{
		tree->room = tree->room > 0 ? 2 * tree->room : 8;
		tree->nodes = (BfTreeNode *) tree->resize((uint8_t *) tree->nodes,
												  (size_t) tree->room * sizeof(BfTreeNode));
	}
	tree->nodes[tree->nnodes] = node;
	return tree->nnodes++;
}

/* Return a term for the rows that have a key. */
BfTerm
bf_tree_key(BfTree *tree, BfIndexKey key)
{
	return add_node(tree, (BfTreeNode){NODE_KEY, .key = key}, BF_ANY_ROW);
}

/* Return a term for the rows that match both terms.  The first is evaluated first. */
BfTerm
bf_tree_and(BfTree *tree, BfTerm first, BfTerm second)
{
	if (first == BF_NO_ROW || second == BF_ANY_ROW || first == second)
		return first;
	if (second == BF_NO_ROW || first == BF_ANY_ROW)
		return second;
	return add_node(tree, (BfTreeNode){NODE_AND, first, second}, first);
}

/* Return a term for the rows that match either term. */
BfTerm
bf_tree_or(BfTree *tree, BfTerm first, BfTerm second)
{
	if (first == BF_ANY_ROW || second == BF_NO_ROW || first == second)
		return first;
	if (second == BF_ANY_ROW || first == BF_NO_ROW)
		return second;
	return add_node(tree, (BfTreeNode){NODE_OR, first, second}, BF_ANY_ROW);
}

/* Return those of "ranges" that match a node.  The recursion is bounded by the tree's size. */
static BfRanges
evaluate(BfTreeNode *nodes, BfTerm term, BfRanges ranges, BfKeyLookup look_up, void *state)
{
	BfTreeNode *node = &nodes[term];
	BfRanges open = bf_ranges_without(ranges, node->decided);
	BfRanges found;

	Assert(term >= 0);
	if (bf_ranges_are_empty(open))
		return bf_ranges_in_both(ranges, node->matches);

	if (node->type == NODE_KEY)
	{
		/* One look-up answers for all the group's ranges. */
		found = look_up(node->key, state);
		open = (BfRanges){{UINT64_MAX, UINT64_MAX}};
	}
	else
	{
		found = evaluate(nodes, node->first, open, look_up, state);
		if (node->type == NODE_AND)
			found = evaluate(nodes, node->second, found, look_up, state);
		else
			found = bf_ranges_in_either(
				found,
				evaluate(nodes, node->second, bf_ranges_without(open, found), look_up, state));
	}
	node->decided = bf_ranges_in_either(node->decided, open);
	node->matches = bf_ranges_in_either(node->matches, found);
	return bf_ranges_in_both(ranges, node->matches);
}

/*
 * Return those of a group's "ranges" that may have a matching row.  Each node's key is looked
 * up at most once, and only if it could still change the answer.
 */
BfRanges
bf_tree_evaluate(BfTree *tree, BfRanges ranges, BfKeyLookup look_up, void *state)
{
	if (tree->root < 0)
		return tree->root == BF_ANY_ROW ? ranges : (BfRanges){0};
	for (int i = 0; i < tree->nnodes; i++)
		tree->nodes[i].decided = tree->nodes[i].matches = (BfRanges){0};
	return evaluate(tree->nodes, tree->root, ranges, look_up, state);
}
