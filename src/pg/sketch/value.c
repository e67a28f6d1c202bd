/*
 * value.c
 *		Convert between Datums and BfSketch, for both count-min and top-k sketches.
 *
 * A value is a varlena that holds the bytes laid out by core/sketch.  Adding to NULL or to the
 * empty sketch (which has no dimensions) is an error, and a merge ignores them.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "utils/builtins.h"

#include "core/sketch/cms.h"
#include "core/sketch/topk.h"
#include "pg/base/errors.h"
#include "pg/sketch/value.h"

static BfSketch
open_bytes(const BfSketchType *type, const void *data, size_t size)
{
	BfSketch sketch;
	BfError error;

	if (!bf_sketch_open(type, &sketch, data, size, &error))
		bf_raise(&error);
	return sketch;
}

static size_t
header_size(const uint8_t *data, size_t size)
{
	return Min(size, BF_SKETCH_HEADER_SIZE);
}

static void
open_cms(void *view, const uint8_t *data, size_t size)
{
	*(BfSketch *) view = open_bytes(&bf_cms_type, data, size);
}

static void
open_topk(void *view, const uint8_t *data, size_t size)
{
	*(BfSketch *) view = open_bytes(&bf_topk_type, data, size);
}

static const BfCachedType *
cached_type(const BfSketchType *type)
{
	static const BfCachedType cms = {sizeof(BfSketch), header_size, open_cms};
	static const BfCachedType topk = {sizeof(BfSketch), header_size, open_topk};

	return type == &bf_cms_type ? &cms : &topk;
}

/* View a whole value, which may be the caller's own and must not be changed. */
BfSketch
bf_sketch_read(const BfSketchType *type, Datum value)
{
	struct varlena *plain = PG_DETOAST_DATUM(value);

	return open_bytes(type, VARDATA(plain), VARSIZE(plain) - VARHDRSZ);
}

/* View a value without reading its body, which must then be left alone. */
BfSketch
bf_sketch_read_header(const BfSketchType *type, Datum value)
{
	size_t size;
	const uint8_t *data = bf_read_metadata(cached_type(type), value, &size);

	return open_bytes(type, data, size);
}

/*
 * View a value that the next row may use again: in place if it is not toasted, and otherwise
 * through the cache.  The view lasts until the next use of the cache.
 *
 * If slicer->entry is not NULL afterwards, only the header is in memory so far, and the caller
 * must call bf_sketch_prefers_slices() before it reads the body.
 */
BfSketch
bf_sketch_view(const BfSketchType *type, BfCacheSite *site, Datum datum, BfSlicer *slicer)
{
	struct varlena *value = bf_follow_indirection(datum);
	const BfSketch *view;
	BfCacheEntry *entry;

	*slicer = (BfSlicer){.value = value};
	if (!bf_is_toasted(value))
		return open_bytes(type, VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value));
	view = bf_cache_peek(value);
	if (view != NULL)
		return *view;

	entry = bf_cache_lookup(cached_type(type), site, value);
	slicer->entry = entry->whole ? NULL : entry;
	return *(BfSketch *) entry->view;
}

/* The empty sketch of a type, which has no shape, in the current memory context. */
Datum
bf_sketch_empty(const BfSketchType *type)
{
	BfSketch sketch = bf_sketch_create(type, &(BfSketchHeader){0}, 0, bf_resize_value);

	return bf_sketch_datum(&sketch);
}

/* Refuse to add keys to a NULL sketch, since returning NULL would lose them silently. */
void
bf_sketch_require_argument(const BfSketchType *type, FunctionCallInfo fcinfo)
{
	if (PG_ARGISNULL(0))
		ereport(ERROR, (errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
						errmsg("cannot add to a null %s", type->frame.name),
						errhint("Start from a sketch, as in coalesce(sketch, %s_create(...)).",
								type->frame.type_name)));
}

/* Refuse to add keys to the empty sketch. */
void
bf_sketch_require_shape(const BfSketchType *type, const BfSketch *sketch)
{
	if (!bf_sketch_has_shape(&sketch->header))
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("cannot add to the empty %s", type->frame.name),
						errdetail("An aggregate of no keys returns a sketch that has no shape."),
						errhint("Give it one with %s_merge(%s_create(...), sketch).",
								type->frame.type_name, type->frame.type_name)));
}

/*
 * The body of a function that merges its two arguments.  That is also the
 * transition and the combine function of a merging aggregate.
 */
Datum
bf_sketch_merge(const BfSketchType *type, FunctionCallInfo fcinfo, BfMergeSketches merge)
{
	BfSketch second;

	if (PG_ARGISNULL(0) || PG_ARGISNULL(1))
	{
		fcinfo->isnull = PG_ARGISNULL(0) && PG_ARGISNULL(1);
		return PG_GETARG_DATUM(PG_ARGISNULL(0) ? 1 : 0);
	}
	second = bf_sketch_read(type, PG_GETARG_DATUM(1));
	return bf_sketch_has_shape(&second.header) ? merge(fcinfo, &second) : PG_GETARG_DATUM(0);
}

/* The row of bf_cms_info() or bf_topk_info(). */
Datum
bf_sketch_info(FunctionCallInfo fcinfo, const BfSketch *sketch, uint64 max_error)
{
	const BfSketchHeader *header = &sketch->header;
	bool keyless = header->kind == BF_KIND_NONE;
	bool empty = !bf_sketch_has_shape(header);
	Datum values[] = {
		keyless ? 0 : CStringGetTextDatum(bf_kind_name(header->kind)),
		Int32GetDatum((int32) header->width),
		Int32GetDatum((int32) header->depth),
		Int64GetDatum((int64) header->total),
		Int64GetDatum((int64) max_error),
		Int64GetDatum((int64) (sketch->size + BF_CHECKSUM_SIZE)),
	};
	bool nulls[lengthof(values)] = {keyless, empty, empty};

	return bf_result_row(fcinfo, values, nulls);
}
