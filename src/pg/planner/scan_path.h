/*
 * scan_path.h
 *		Offer BloomScan to the planner, where it is safe.
 */
#ifndef BF_SCAN_PATH_H
#define BF_SCAN_PATH_H

#include "nodes/pathnodes.h"
#include "nodes/plannodes.h"

extern bool bf_enable_scan;

extern void bf_install_scan_hook(void);

extern bool bf_is_bloom_scan_path(const Path *path);
extern bool bf_is_sequential_scan(const Plan *plan);
extern CustomScan *bf_as_bloom_scan(Plan *sequential);

#endif
