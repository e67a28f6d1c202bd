/*
 * second_scan.h
 *		The scan that reads a filter's keys from a table, apart from the plan's own.
 */
#ifndef BF_SECOND_SCAN_H
#define BF_SECOND_SCAN_H

#include "pg/joins/sound/sources.h"

extern Plan *bf_plan_second_scan(const BfSourceTable *source, int key_set, double rows,
								 int node_id);

#endif
