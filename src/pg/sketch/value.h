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

/* Merge the call's first argument, which is not NULL, with a sketch other than the empty one. */
typedef Datum (*BfMergeSketches)(FunctionCallInfo fcinfo, const BfSketch *second);

extern Datum bf_sketch_merge(const BfSketchType *type, FunctionCallInfo fcinfo,
							 BfMergeSketches merge);
extern Datum bf_sketch_info(FunctionCallInfo fcinfo, const BfSketch *sketch, uint64 max_error);

/*
 * Is it better to fetch this many slices of a toasted sketch than to read all of it?  If this
 * returns false, the whole sketch is in memory, and *sketch is a view of it.
 */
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

/*
 * Return a sketch as a Datum, without copying it.  Its memory must have come from
 * bf_resize_value(), or belong to a value that nothing else uses.
 */
static inline Datum
bf_sketch_datum(const BfSketch *sketch)
{
	return bf_finish_value(sketch->data, sketch->size);
}

#endif
