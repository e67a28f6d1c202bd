/*
 * framed_io.c
 *		Text and binary input and output, for any of our types.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "libpq/pqformat.h"

#include "core/base/text.h"
#include "pg/base/errors.h"
#include "pg/base/framed_io.h"
#include "pg/base/varlena.h"

/*
 * The whole body of a type's input function.  It reports soft errors if the caller
 * asks for them.
 */
Datum
bf_input_text(const BfFrame *frame, FunctionCallInfo fcinfo)
{
	BfError error;
	size_t size;
	uint8_t *data = bf_parse_text(frame, PG_GETARG_CSTRING(0), &size, bf_resize_value, &error);

	if (data == NULL)
	{
		bf_report(&error, fcinfo->context);
		PG_RETURN_NULL();
	}
	return bf_finish_value(data, size);
}

static Datum
deserialize(const BfFrame *frame, const char *bytes, size_t size)
{
	BfError error;
	uint8_t *data = bf_deserialize(frame, (const uint8_t *) bytes, size, bf_resize_value, &error);

	if (data == NULL)
		bf_raise(&error);
	return bf_finish_value(data, size - BF_CHECKSUM_SIZE);
}

/* The whole body of a type's binary receive function. */
Datum
bf_input_message(const BfFrame *frame, FunctionCallInfo fcinfo)
{
	StringInfo message = (StringInfo) PG_GETARG_POINTER(0);
	int size = message->len - message->cursor;

	return deserialize(frame, pq_getmsgbytes(message, size), (size_t) size);
}

/* The whole body of a function that makes a value from its serialized bytea. */
Datum
bf_input_bytea(const BfFrame *frame, FunctionCallInfo fcinfo)
{
	bytea *bytes = PG_GETARG_BYTEA_PP(0);

	return deserialize(frame, VARDATA_ANY(bytes), VARSIZE_ANY_EXHDR(bytes));
}

/* The text form of a value's stored bytes, as a cstring. */
Datum
bf_output_text(const uint8_t *data, size_t size)
{
	char *result = palloc(bf_text_size(size));

	bf_format_text(data, size, result);
	PG_RETURN_CSTRING(result);
}

/* The serialized form of a value's stored bytes, as a bytea. */
Datum
bf_output_bytea(const uint8_t *data, size_t size)
{
	bytea *result = bf_new_bytea(size + BF_CHECKSUM_SIZE);

	bf_serialize(data, size, (uint8_t *) VARDATA(result));
	PG_RETURN_BYTEA_P(result);
}
