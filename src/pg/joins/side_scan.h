/*
 * side_scan.h
 *		The plan that reads a side filter's keys from its source.
 */
#ifndef BF_SIDE_SCAN_H
#define BF_SIDE_SCAN_H

#include "pg/joins/choice.h"

extern Plan *bf_plan_side_scan(BfStatement *statement, const BfSideFilter *filter, List **scans);

#endif
