/*
 * effects.h
 *		Find the parts of a plan that have side effects.
 */
#ifndef BF_EFFECTS_H
#define BF_EFFECTS_H

#include "pg/joins/plan/node.h"

#define BF_EFFECTS_OBSTACLE \
	"it would change when or how often a volatile function is called or a row is locked"

extern void bf_find_effects(BfStatement *statement);
extern bool bf_expression_has_effects(const BfStatement *statement, void *expression);
extern bool bf_node_has_effects(const BfStatement *statement, const BfNode *node);
extern bool bf_tree_has_effects(const BfStatement *statement, const BfNode *node);

#endif
