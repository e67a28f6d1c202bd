/*
 * scan_path.h
 *		Offer BloomScan to the planner, where it is safe.
 */
#ifndef BF_SCAN_PATH_H
#define BF_SCAN_PATH_H

extern bool bf_enable_scan;

extern void bf_install_scan_hook(void);

#endif
