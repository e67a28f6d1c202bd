/*
 * rewrite.h
 *		Turn the chosen filters into edits of the plan, and make them.
 */
#ifndef BF_REWRITE_H
#define BF_REWRITE_H

#include "pg/joins/choice/choice.h"

extern void bf_rewrite_plan(BfStatement *statement, List *choices);

#endif
