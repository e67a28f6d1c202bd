/*
 * ranking.h
 *		Put a builder's keys in order, and store them as a top-k sketch.
 */
#ifndef BF_RANKING_H
#define BF_RANKING_H

#include "core/sketch/topk_builder.h"

extern bool bf_topk_builder_to_sketch(const BfTopkBuilder *builder, BfSketch *sketch,
									  BfResize resize, BfError *error);

extern bool bf_topk_merge_sketches(BfSketch *result, const BfSketch *a, const BfSketch *b,
								   BfResize work_space, BfResize resize, BfError *error);

#endif
