/*
 * second_scan.h
 *		Plan an extra scan of a table, which reads only the keys for a filter.
 */
#ifndef BF_SECOND_SCAN_H
#define BF_SECOND_SCAN_H

#include "pg/joins/sound/sources.h"

extern Plan *bf_plan_second_scan(const BfSourceTable *source, int key_set, double rows,
								 int node_id);

#endif
