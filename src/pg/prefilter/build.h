/*
 * build.h
 *		BloomBuild, which fills a join's filter from the rows that pass through it.
 */
#ifndef BF_BUILD_H
#define BF_BUILD_H

#include "nodes/extensible.h"

extern const CustomScanMethods bf_build_methods;

extern void bf_connect_builds(JoinState *join);

#endif
