/*
 * varlena.c
 *		Make and inspect values of variable length, of any of our types.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/htup_details.h"
#include "funcapi.h"

#include "pg/base/varlena.h"

/*
 * The core's allocator, in the current memory context.  It leaves room for a
 * varlena header, so that the result can become a Datum in place.
 */
uint8_t *
bf_resize_value(uint8_t *old, size_t size)
{
	char *value = old != NULL ? repalloc(old - VARHDRSZ, VARHDRSZ + size) : palloc(VARHDRSZ + size);

	return (uint8_t *) value + VARHDRSZ;
}

/*
 * Turn bytes into a Datum in place.  They must come from bf_resize_value(), or be the data of a
 * value that nothing else uses, since the header before them is overwritten.
 */
Datum
bf_finish_value(uint8_t *data, size_t size)
{
	SET_VARSIZE(data - VARHDRSZ, VARHDRSZ + size);
	return PointerGetDatum(data - VARHDRSZ);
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
