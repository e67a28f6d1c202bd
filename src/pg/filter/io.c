/*
 * io.c
 *		Text and binary input and output.  The bytea casts are the binary form.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "core/format/open.h"
#include "pg/base/framed_io.h"
#include "pg/filter/value.h"

PG_FUNCTION_INFO_V1(bloomfilter_in);
PG_FUNCTION_INFO_V1(bloomfilter_out);
PG_FUNCTION_INFO_V1(bloomfilter_recv);
PG_FUNCTION_INFO_V1(bloomfilter_send);
PG_FUNCTION_INFO_V1(bloomfilter_from_bytea);

Datum
bloomfilter_in(PG_FUNCTION_ARGS)
{
	return bf_input_text(&bf_filter_frame, fcinfo);
}

Datum
bloomfilter_recv(PG_FUNCTION_ARGS)
{
	return bf_input_message(&bf_filter_frame, fcinfo);
}

Datum
bloomfilter_from_bytea(PG_FUNCTION_ARGS)
{
	return bf_input_bytea(&bf_filter_frame, fcinfo);
}

Datum
bloomfilter_out(PG_FUNCTION_ARGS)
{
	BfFilter filter;

	bf_value_read(&filter, PG_GETARG_DATUM(0));
	return bf_output_text(filter.data, filter.size);
}

Datum
bloomfilter_send(PG_FUNCTION_ARGS)
{
	BfFilter filter;

	bf_value_read(&filter, PG_GETARG_DATUM(0));
	return bf_output_bytea(filter.data, filter.size);
}
