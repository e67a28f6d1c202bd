/*
 * rewrite.h
 *		Put the nodes that build and apply the chosen filters into the plan.
 */
#ifndef BF_REWRITE_H
#define BF_REWRITE_H

#include "pg/joins/choice.h"

extern void bf_rewrite_plan(BfStatement *statement, List *joins);

#endif
