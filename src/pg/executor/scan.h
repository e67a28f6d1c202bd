/*
 * scan.h
 *		BloomScan, a sequential scan that probes filters a page at a time.
 *
 * The plan node holds its conditions as quals.h describes.
 */
#ifndef BF_SCAN_H
#define BF_SCAN_H

#include "nodes/extensible.h"

#define BF_SCAN_NAME "BloomScan"

extern const CustomScanMethods bf_scan_methods;

#endif
