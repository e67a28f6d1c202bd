/*
 * relay.h
 *		Common code for those of our nodes that pass their input's rows on unchanged.
 */
#ifndef BF_RELAY_H
#define BF_RELAY_H

#include "nodes/extensible.h"

extern List *bf_same_columns(const Plan *plan, int varno);
extern CustomScan *bf_relay_plan(Plan *input, const CustomScanMethods *methods, int node_id);
extern Node *bf_relay_state(size_t size, const CustomExecMethods *methods);
extern void bf_relay_begin(CustomScanState *node, int eflags);
extern void bf_relay_rescan(CustomScanState *node);
extern void bf_relay_end(CustomScanState *node);

#endif
