/*
 * verify.h
 *		Check a rewritten plan, in a build with assertions.
 */
#ifndef BF_VERIFY_H
#define BF_VERIFY_H

#include "nodes/plannodes.h"

extern bool bf_plan_is_consistent(PlannedStmt *plan);

#endif
