/*
 * ranking.h
 *		Put a builder's keys in order, and store them as a top-k sketch.
 */
#ifndef BF_RANKING_H
#define BF_RANKING_H

#include "core/sketch/topk_builder.h"

/* The builder is not changed.  Work space comes from its allocator, and the sketch from resize. */
extern bool bf_topk_builder_to_sketch(const BfTopkBuilder *builder, BfSketch *sketch,
									  BfResize resize, BfError *error);

/* The result has the smaller k, and the smaller number of counters. */
extern bool bf_topk_merge_sketches(BfSketch *result, const BfSketch *a, const BfSketch *b,
								   BfResize work_space, BfResize resize, BfError *error);

#endif
