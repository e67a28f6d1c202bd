/*
 * value.c
 *		Between Datums of type bloomfilter and the core's view of a filter.
 *
 * A value is a varlena that holds the stored bytes of core/stored.h.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/detoast.h"
#include "access/htup_details.h"
#include "funcapi.h"

#include "pg/base/errors.h"
#include "pg/filter/value.h"

/* Within the first TOAST chunk, and enough for the head of all but a long chain. */
#define FIRST_SLICE_SIZE 1024

/* Leave room for a varlena header, so that the result can become a Datum in place. */
uint8_t *
bf_resize_value(uint8_t *old, size_t size)
{
	char *value = old != NULL ? repalloc(old - VARHDRSZ, VARHDRSZ + size) : palloc(VARHDRSZ + size);

	return (uint8_t *) value + VARHDRSZ;
}

/*
 * View bytes that have been through the reader once.  They can still be of a
 * later release, or have been damaged on disk.
 */
void
bf_value_open(BfFilter *filter, const void *data, size_t size)
{
	BfError error;

	if (!bf_filter_open(filter, data, size, &error))
		bf_raise(&error);
}

/* View a whole value, which may be the caller's own and must not be changed. */
void
bf_value_read(BfFilter *filter, Datum value)
{
	struct varlena *plain = PG_DETOAST_DATUM(value);

	bf_value_open(filter, VARDATA(plain), VARSIZE(plain) - VARHDRSZ);
}

/* View a value without reading its bit arrays, which must then be left alone. */
void
bf_value_read_head(BfFilter *filter, Datum value)
{
	size_t size = toast_raw_datum_size(value) - VARHDRSZ;
	struct varlena *slice = PG_DETOAST_DATUM_SLICE(value, 0, FIRST_SLICE_SIZE);
	size_t head_size = bf_peek_head_size((uint8_t *) VARDATA(slice), size);

	if (head_size > FIRST_SLICE_SIZE)
		slice = PG_DETOAST_DATUM_SLICE(value, 0, head_size);
	bf_value_open(filter, VARDATA(slice), size);
}

/* View a copy that can be changed, and resized with bf_resize_value(). */
void
bf_value_copy(BfFilter *filter, Datum value)
{
	bf_value_read(filter, PointerGetDatum(PG_DETOAST_DATUM_COPY(value)));
}

/* The filter's memory must have come from bf_resize_value(), or be an unshared value's. */
Datum
bf_value_datum(const BfFilter *filter)
{
	uint8_t *value = filter->data - VARHDRSZ;

	SET_VARSIZE(value, VARHDRSZ + filter->size);
	return PointerGetDatum(value);
}

Datum
bf_value_empty(void)
{
	BfFilter filter;

	bf_filter_make_empty(&filter, bf_resize_value);
	return bf_value_datum(&filter);
}

/* A bytea or text of this size, for the caller to fill. */
bytea *
bf_new_bytea(size_t size)
{
	bytea *result = palloc(VARHDRSZ + size);

	SET_VARSIZE(result, VARHDRSZ + size);
	return result;
}

/* The result of a function that has OUT parameters. */
Datum
bf_result_row(FunctionCallInfo fcinfo, Datum *values, bool *nulls)
{
	TupleDesc descriptor;

	if (get_call_result_type(fcinfo, NULL, &descriptor) != TYPEFUNC_COMPOSITE)
		elog(ERROR, "return type must be a row type");
	return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(descriptor), values, nulls));
}
