/*
 * value.h
 *		Between Datums of type bf_cms or bf_topk and the core's view of a sketch.
 */
#ifndef BF_SKETCH_VALUE_H
#define BF_SKETCH_VALUE_H

#include "core/sketch/sketch.h"
#include "pg/base/cache.h"
#include "pg/base/varlena.h"

extern BfSketch bf_sketch_read(const BfSketchType *type, Datum value);
extern BfSketch bf_sketch_read_header(const BfSketchType *type, Datum value);
extern BfSketch bf_sketch_view(const BfSketchType *type, BfCacheSite *site, Datum datum,
							   BfSlicer *slicer);
extern Datum bf_sketch_empty(const BfSketchType *type);

extern void bf_sketch_require_argument(const BfSketchType *type, FunctionCallInfo fcinfo);
extern void bf_sketch_require_shape(const BfSketchType *type, const BfSketch *sketch);

/* Merge the call's first argument, which is not NULL, with a sketch that has a shape. */
typedef Datum (*BfMergeSketches)(FunctionCallInfo fcinfo, const BfSketch *second);

extern Datum bf_sketch_merge(const BfSketchType *type, FunctionCallInfo fcinfo,
							 BfMergeSketches merge);
extern Datum bf_sketch_info(FunctionCallInfo fcinfo, const BfSketch *sketch, uint64 max_error);

/* Should a view's body be read by this many slices?  If not, it is now in memory. */
static inline bool
bf_sketch_prefers_slices(BfSketch *sketch, BfSlicer *slicer, size_t nslices)
{
	if (likely(slicer->entry == NULL))
		return false;
	if (bf_cache_prefers_slices(slicer, nslices))
		return true;
	*sketch = *(BfSketch *) slicer->entry->view;
	return false;
}

/* The sketch's memory must have come from bf_resize_value(), or be an unshared value's. */
static inline Datum
bf_sketch_datum(const BfSketch *sketch)
{
	return bf_finish_value(sketch->data, sketch->size);
}

#endif
