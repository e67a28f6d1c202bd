/*
 * io.c
 *		Text and binary input and output.  The bytea casts are the binary form.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "libpq/pqformat.h"

#include "core/format/serialize.h"
#include "pg/base/errors.h"
#include "pg/filter/value.h"

PG_FUNCTION_INFO_V1(bloomfilter_in);
PG_FUNCTION_INFO_V1(bloomfilter_out);
PG_FUNCTION_INFO_V1(bloomfilter_recv);
PG_FUNCTION_INFO_V1(bloomfilter_send);
PG_FUNCTION_INFO_V1(bloomfilter_from_bytea);

Datum
bloomfilter_in(PG_FUNCTION_ARGS)
{
	BfFilter filter;
	BfError error;

	if (!bf_parse_text(&filter, PG_GETARG_CSTRING(0), bf_resize_value, &error))
	{
		bf_report(&error, fcinfo->context);
		PG_RETURN_NULL();
	}
	return bf_value_datum(&filter);
}

Datum
bloomfilter_out(PG_FUNCTION_ARGS)
{
	BfFilter filter;
	char *result;

	bf_value_read(&filter, PG_GETARG_DATUM(0));
	result = palloc(bf_format_text_size(&filter));
	bf_format_text(&filter, result);
	PG_RETURN_CSTRING(result);
}

static Datum
deserialize(const char *data, size_t size)
{
	BfFilter filter;
	BfError error;

	if (!bf_deserialize(&filter, (const uint8_t *) data, size, bf_resize_value, &error))
		bf_raise(&error);
	return bf_value_datum(&filter);
}

Datum
bloomfilter_recv(PG_FUNCTION_ARGS)
{
	StringInfo message = (StringInfo) PG_GETARG_POINTER(0);
	int size = message->len - message->cursor;

	return deserialize(pq_getmsgbytes(message, size), (size_t) size);
}

Datum
bloomfilter_from_bytea(PG_FUNCTION_ARGS)
{
	bytea *data = PG_GETARG_BYTEA_PP(0);

	return deserialize(VARDATA_ANY(data), VARSIZE_ANY_EXHDR(data));
}

Datum
bloomfilter_send(PG_FUNCTION_ARGS)
{
	BfFilter filter;
	bytea *result;

	bf_value_read(&filter, PG_GETARG_DATUM(0));
	result = bf_new_bytea(bf_serialize_size(&filter));
	bf_serialize(&filter, (uint8_t *) VARDATA(result));
	PG_RETURN_BYTEA_P(result);
}
