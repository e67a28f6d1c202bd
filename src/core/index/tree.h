/*
 * tree.h
 *		A condition, as a tree of AND and OR over the keys that a matching row must have.
 */
#ifndef BF_TREE_H
#define BF_TREE_H

#include "core/index/grid.h"

#define BF_MAX_TREE_NODES 4096

/* A part of a tree: one of these two constants, or the number of a node. */
typedef int32_t BfTerm;

#define BF_ANY_ROW (-1) /* rules nothing out */
#define BF_NO_ROW (-2)

/* To start a tree, set "resize" and "root", and zero the rest.  The caller frees its memory. */
typedef struct BfTree
{
	uint8_t *(*resize)(uint8_t *old, size_t size); /* like realloc(), but never returns NULL */
	struct BfTreeNode *nodes;
	int nnodes;
	int room;
	BfTerm root; /* the whole condition; the caller sets it */
} BfTree;

/* Return the ranges of a group that may have a key. */
typedef BfRanges (*BfKeyLookup)(BfIndexKey key, void *state);

/* Test whether a tree has reached its limit, and so may be looser than was asked for. */
static inline bool
bf_tree_is_full(const BfTree *tree)
{
	return tree->nnodes == BF_MAX_TREE_NODES;
}

extern BfTerm bf_tree_key(BfTree *tree, BfIndexKey key);
extern BfTerm bf_tree_and(BfTree *tree, BfTerm first, BfTerm second);
extern BfTerm bf_tree_or(BfTree *tree, BfTerm first, BfTerm second);

extern BfRanges bf_tree_evaluate(BfTree *tree, BfRanges ranges, BfKeyLookup look_up, void *state);

#endif
