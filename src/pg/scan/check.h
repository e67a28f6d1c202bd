/*
 * check.h
 *		BloomCheck, which applies joins' filters to the rows of another node.
 */
#ifndef BF_CHECK_H
#define BF_CHECK_H

#include "nodes/extensible.h"

extern const CustomScanMethods bf_check_methods;

#endif
