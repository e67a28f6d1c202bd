/*
 * relay.h
 *		Common code for BloomBuild, BloomCheck and BloomSend, which pass rows on unchanged.
 */
#ifndef BF_RELAY_H
#define BF_RELAY_H

#include "nodes/extensible.h"

extern List *bf_same_columns(const Plan *plan, int varno);
extern CustomScan *bf_relay_plan(Plan *input, const CustomScanMethods *methods, int node_id);
extern void bf_begin_side_filters(CustomScanState *node, int eflags);
extern void bf_end_side_filters(CustomScanState *node);
extern void bf_relay_begin(CustomScanState *node, int eflags);
extern void bf_relay_rescan(CustomScanState *node);
extern void bf_relay_end(CustomScanState *node);

#endif
