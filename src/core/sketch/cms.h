/*
 * cms.h
 *		The count-min sketch: how often a key appeared, and never too few.
 */
#ifndef BF_CMS_H
#define BF_CMS_H

#include "core/base/batch.h"
#include "core/sketch/sketch.h"

#define BF_CMS_DEFAULT_ERROR 0.001
#define BF_CMS_DEFAULT_CONFIDENCE 0.99

/* This bounds the work for a key.  No confidence that a double can hold needs more than 37. */
#define BF_CMS_MAX_DEPTH 1024

extern const BfSketchType bf_cms_type;

extern bool bf_cms_plan(BfSketchHeader *header, double rate, double confidence, BfError *error);
extern bool bf_cms_plan_exact(BfSketchHeader *header, int32_t width, int32_t depth, BfError *error);

extern size_t bf_cms_body_size(const BfSketchHeader *header);
extern uint64_t bf_cms_max_error(const BfSketchHeader *header);
extern BfSketch bf_cms_allocate(const BfSketchHeader *header, BfResize resize);

extern void bf_cms_increment(BfSketch *sketch, const BfHash *hash, uint64_t weight);
extern void bf_cms_add_counters(BfSketch *into, const uint8_t *body);

extern uint64_t bf_cms_estimate(const BfSketch *sketch, const BfHash *hash, BfFetch fetch,
								void *value);
extern bool bf_cms_plan_merge(BfSketchHeader *shape, const BfSketchHeader *a,
							  const BfSketchHeader *b, BfError *error);
extern bool bf_cms_merge_into(BfSketch *into, const BfSketch *from, BfError *error);

#endif
