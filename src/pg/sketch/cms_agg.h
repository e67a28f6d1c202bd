/*
 * cms_agg.h
 *		What the planner needs to know of bf_cms_agg().
 */
#ifndef BF_CMS_AGG_H
#define BF_CMS_AGG_H

#include "core/sketch/cms.h"

extern double bf_cms_agg_estimate_memory(const BfSketchHeader *shape, double rows);

#endif
