/*
 * io.c
 *		Text and binary input and output of sketches.  The bytea casts are the binary form.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "core/sketch/cms.h"
#include "core/sketch/topk.h"
#include "pg/base/framed_io.h"
#include "pg/sketch/value.h"

PG_FUNCTION_INFO_V1(bf_cms_in);
PG_FUNCTION_INFO_V1(bf_cms_recv);
PG_FUNCTION_INFO_V1(bf_cms_from_bytea);
PG_FUNCTION_INFO_V1(bf_cms_out);
PG_FUNCTION_INFO_V1(bf_cms_send);
PG_FUNCTION_INFO_V1(bf_topk_in);
PG_FUNCTION_INFO_V1(bf_topk_recv);
PG_FUNCTION_INFO_V1(bf_topk_from_bytea);
PG_FUNCTION_INFO_V1(bf_topk_out);
PG_FUNCTION_INFO_V1(bf_topk_send);

static Datum
output(const BfSketchType *type, FunctionCallInfo fcinfo, Datum (*format)(const uint8_t *, size_t))
{
	BfSketch sketch = bf_sketch_read(type, PG_GETARG_DATUM(0));

	return format(sketch.data, sketch.size);
}

Datum
bf_cms_in(PG_FUNCTION_ARGS)
{
	return bf_input_text(&bf_cms_type.frame, fcinfo);
}

Datum
bf_cms_recv(PG_FUNCTION_ARGS)
{
	return bf_input_message(&bf_cms_type.frame, fcinfo);
}

Datum
bf_cms_from_bytea(PG_FUNCTION_ARGS)
{
	return bf_input_bytea(&bf_cms_type.frame, fcinfo);
}

Datum
bf_cms_out(PG_FUNCTION_ARGS)
{
	return output(&bf_cms_type, fcinfo, bf_output_text);
}

Datum
bf_cms_send(PG_FUNCTION_ARGS)
{
	return output(&bf_cms_type, fcinfo, bf_output_bytea);
}

Datum
bf_topk_in(PG_FUNCTION_ARGS)
{
	return bf_input_text(&bf_topk_type.frame, fcinfo);
}

Datum
bf_topk_recv(PG_FUNCTION_ARGS)
{
	return bf_input_message(&bf_topk_type.frame, fcinfo);
}

Datum
bf_topk_from_bytea(PG_FUNCTION_ARGS)
{
	return bf_input_bytea(&bf_topk_type.frame, fcinfo);
}

Datum
bf_topk_out(PG_FUNCTION_ARGS)
{
	return output(&bf_topk_type, fcinfo, bf_output_text);
}

Datum
bf_topk_send(PG_FUNCTION_ARGS)
{
	return output(&bf_topk_type, fcinfo, bf_output_bytea);
}
