/*
 * value.c
 *		Between Datums of type bloomfilter and the core's view of a filter.
 *
 * A value is a varlena that holds the stored bytes of core/filter/layout.h.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "core/format/open.h"
#include "pg/base/errors.h"
#include "pg/filter/value.h"

/*
 * View a value's bytes, or raise an error.  They were validated on input, but they could have
 * been written by a later release, or damaged on disk.
 */
void
bf_value_open(BfFilter *filter, const void *data, size_t size)
{
	BfError error;

	if (!bf_filter_open(filter, data, size, &error))
		bf_raise(&error);
}

static void
open_view(void *view, const uint8_t *data, size_t size)
{
	bf_value_open(view, data, size);
}

const BfCachedType bf_cached_filter = {sizeof(BfFilter), bf_peek_metadata_size, open_view};

/* View a whole value, which may be the caller's own and must not be changed. */
void
bf_value_read(BfFilter *filter, Datum value)
{
	struct varlena *plain = PG_DETOAST_DATUM(value);

	bf_value_open(filter, VARDATA(plain), VARSIZE(plain) - VARHDRSZ);
}

/* View a value without reading its bit arrays, which must then be left alone. */
void
bf_value_read_metadata(BfFilter *filter, Datum value)
{
	size_t size;
	const uint8_t *data = bf_read_metadata(&bf_cached_filter, value, &size);

	bf_value_open(filter, data, size);
}

/* View a copy that can be changed, and resized with bf_resize_value(). */
void
bf_value_copy(BfFilter *filter, Datum value)
{
	bf_value_read(filter, PointerGetDatum(PG_DETOAST_DATUM_COPY(value)));
}

/* Turn a filter into a Datum in place.  It must be from bf_resize_value(), or an unshared value. */
Datum
bf_value_datum(const BfFilter *filter)
{
	return bf_finish_value(filter->data, filter->size);
}

/* The empty filter, which has no shape, in the current memory context. */
Datum
bf_value_empty(void)
{
	BfFilter filter;

	bf_filter_make_empty(&filter, bf_resize_value);
	return bf_value_datum(&filter);
}
