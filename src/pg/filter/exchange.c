/*
 * exchange.c
 *		Import and export filters in their own systems' forms.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "funcapi.h"

#include "core/exchange/parquet.h"
#include "core/format/wire.h"
#include "pg/base/errors.h"
#include "pg/filter/create.h"
#include "pg/filter/key_type.h"
#include "pg/filter/value.h"

PG_FUNCTION_INFO_V1(bf_import);
PG_FUNCTION_INFO_V1(bf_import_json);
PG_FUNCTION_INFO_V1(bf_parquet_length);
PG_FUNCTION_INFO_V1(bf_export);
PG_FUNCTION_INFO_V1(bf_export_json);
PG_FUNCTION_INFO_V1(bf_export_chunks);

/* What bf_export_chunks() keeps between rows. */
typedef struct Chunker
{
	BfFilter filter;
	bytea *exported;
	BfChunk chunk;
} Chunker;

/*
 * Apply bf_import()'s key_type: it sets the kind if the bytes lack one, and
 * otherwise must suit it.
 */
static void
apply_key_type(BfFilter *filter, Oid key_type)
{
	const BfScheme *scheme = filter->header.scheme;
	BfHasher hasher;

	bf_hasher_init_named(&hasher, key_type);
	if (scheme != NULL && bf_wire_format(scheme)->needs_key_type)
		bf_declare_kind(filter, &hasher);
	else
		bf_hasher_require_suits(&hasher, &filter->header);
}

Datum
bf_import(PG_FUNCTION_ARGS)
{
	const BfScheme *scheme;
	bytea *data;
	BfFilter filter;
	BfError error;

	if (PG_ARGISNULL(0) || PG_ARGISNULL(1))
		PG_RETURN_NULL();

	scheme = bf_scheme_argument(PG_GETARG_DATUM(1));
	if (bf_wire_format(scheme)->needs_key_type && PG_ARGISNULL(2))
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("importing a %s Bloom filter requires key_type", scheme->name),
						errdetail("The bytes do not record the type of the keys, and each type is "
								  "hashed differently."),
						errhint("Pass the type of the keys, as in key_type => 'int8'.")));

	data = PG_GETARG_BYTEA_PP(0);
	if (!bf_wire_format(scheme)->import(&filter, (uint8_t *) VARDATA_ANY(data),
										VARSIZE_ANY_EXHDR(data), bf_resize_value, &error))
		bf_raise(&error);
	if (!PG_ARGISNULL(2))
		apply_key_type(&filter, PG_GETARG_OID(2));
	return bf_value_datum(&filter);
}

Datum
bf_import_json(PG_FUNCTION_ARGS)
{
	text *json = PG_GETARG_TEXT_PP(0);
	BfFilter filter;
	BfError error;

	if (!bf_json_scheme->json->import(&filter, (uint8_t *) VARDATA_ANY(json),
									  VARSIZE_ANY_EXHDR(json), bf_resize_value, &error))
		bf_raise(&error);
	return bf_value_datum(&filter);
}

Datum
bf_parquet_length(PG_FUNCTION_ARGS)
{
	bytea *data = PG_GETARG_BYTEA_PP(0);
	BfParquetSizes sizes;
	BfError error;

	if (!bf_parquet_read_header((uint8_t *) VARDATA_ANY(data), VARSIZE_ANY_EXHDR(data), &sizes,
								&error))
		bf_raise(&error);
	PG_RETURN_INT64((int64) (sizes.header + sizes.blocks));
}

static const BfScheme *
read_for_export(BfFilter *filter, Datum value)
{
	BfError error;

	bf_value_read(filter, value);
	if (!bf_require_shape(filter, "cannot export the empty Bloom filter", &error))
		bf_raise(&error);
	return filter->header.scheme;
}

static void
require_form(const BfScheme *scheme, bool has_form, const char *form)
{
	if (!has_form)
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				 errmsg("a %s Bloom filter cannot be exported as %s", scheme->name, form),
				 errhint("Use bf_export(), or build the filter with the scheme of the system "
						 "that will read it.")));
}

static bytea *
export_as(const BfWireFormat *format, const BfFilter *filter)
{
	bytea *result = bf_new_bytea(format->export_size(filter));

	format->export(filter, (uint8_t *) VARDATA(result));
	return result;
}

Datum
bf_export(PG_FUNCTION_ARGS)
{
	BfFilter filter;
	const BfScheme *scheme = read_for_export(&filter, PG_GETARG_DATUM(0));

	PG_RETURN_BYTEA_P(export_as(bf_wire_format(scheme), &filter));
}

Datum
bf_export_json(PG_FUNCTION_ARGS)
{
	BfFilter filter;
	const BfScheme *scheme = read_for_export(&filter, PG_GETARG_DATUM(0));

	require_form(scheme, scheme->json != NULL, "JSON");
	PG_RETURN_TEXT_P(export_as(scheme->json, &filter));
}

static void
start_chunks(FunctionCallInfo fcinfo)
{
	FuncCallContext *call = SRF_FIRSTCALL_INIT();
	MemoryContext caller_context = MemoryContextSwitchTo(call->multi_call_memory_ctx);
	Chunker *chunker = palloc0(sizeof(Chunker));
	const BfScheme *scheme = read_for_export(&chunker->filter, PG_GETARG_DATUM(0));

	require_form(scheme, bf_wire_format(scheme)->next_chunk != NULL, "chunks");
	chunker->exported = export_as(scheme->wire, &chunker->filter);
	call->user_fctx = chunker;
	MemoryContextSwitchTo(caller_context);
}

Datum
bf_export_chunks(PG_FUNCTION_ARGS)
{
	FuncCallContext *call;
	Chunker *chunker;
	bytea *bytes;
	Datum values[2];
	bool nulls[2] = {false, false};

	if (SRF_IS_FIRSTCALL())
		start_chunks(fcinfo);
	call = SRF_PERCALL_SETUP();
	chunker = call->user_fctx;
	if (!chunker->filter.header.scheme->wire->next_chunk(&chunker->filter, &chunker->chunk))
		SRF_RETURN_DONE(call);

	bytes = bf_new_bytea(chunker->chunk.size);
	memcpy(VARDATA(bytes), VARDATA(chunker->exported) + chunker->chunk.offset, chunker->chunk.size);
	values[0] = Int64GetDatum((int64) chunker->chunk.iterator);
	values[1] = PointerGetDatum(bytes);
	SRF_RETURN_NEXT(call, bf_result_row(fcinfo, values, nulls));
}
