/*
 * inspect.c
 *		Describe a filter value, and estimate its count and rate.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "utils/builtins.h"

#include "pg/base/errors.h"
#include "pg/filter/inspect.h"
#include "pg/filter/value.h"

PG_FUNCTION_INFO_V1(bf_estimated_fpp);
PG_FUNCTION_INFO_V1(bf_estimated_count);
PG_FUNCTION_INFO_V1(bf_info);
PG_FUNCTION_INFO_V1(bf_simulate_fpp);

static BfSummary
summarize(Datum value)
{
	BfFilter filter;

	bf_value_read(&filter, value);
	return bf_filter_summarize(&filter);
}

Datum
bf_estimated_fpp(PG_FUNCTION_ARGS)
{
	PG_RETURN_FLOAT8(summarize(PG_GETARG_DATUM(0)).estimate.fpp);
}

Datum
bf_estimated_count(PG_FUNCTION_ARGS)
{
	PG_RETURN_FLOAT8(summarize(PG_GETARG_DATUM(0)).estimate.count);
}

/* The result row of bf_info() or bf_table_info(). */
Datum
bf_info_row(FunctionCallInfo fcinfo, const BfSummary *summary)
{
	const BfHeader *header = &summary->header;
	bool empty = header->scheme == NULL;
	bool keyless = header->kind == BF_KIND_NONE;
	NullableDatum columns[] = {
		{empty ? 0 : CStringGetTextDatum(header->scheme->name), empty},
		{keyless ? 0 : CStringGetTextDatum(bf_kind_name(header->kind)), keyless},
		{Int64GetDatum((int64) header->capacity), header->capacity == 0},
		{Float8GetDatum(header->fpp), header->fpp == 0},
		{Int32GetDatum((int32) header->growth), false},
		{Int32GetDatum((int32) header->nlayers), false},
		{Int64GetDatum((int64) summary->bits), false},
		{Int32GetDatum((int32) summary->hashes), empty},
		{Int64GetDatum((int64) summary->estimate.bits_set), false},
		{Int64GetDatum((int64) summary->bytes), false},
		{Float8GetDatum(summary->estimate.count), false},
		{Float8GetDatum(summary->estimate.fpp), false},
	};
	Datum values[lengthof(columns)];
	bool nulls[lengthof(columns)];

	for (size_t i = 0; i < lengthof(columns); i++)
	{
		values[i] = columns[i].value;
		nulls[i] = columns[i].isnull;
	}
	return bf_result_row(fcinfo, values, nulls);
}

Datum
bf_info(PG_FUNCTION_ARGS)
{
	BfSummary summary = summarize(PG_GETARG_DATUM(0));

	return bf_info_row(fcinfo, &summary);
}

Datum
bf_simulate_fpp(PG_FUNCTION_ARGS)
{
	BfFilter model;
	BfError error;
	double fpp;

	bf_value_read_metadata(&model, PG_GETARG_DATUM(0));
	if (!bf_filter_simulate(&model, PG_GETARG_INT64(1), PG_GETARG_INT64(2), bf_resize_value, &fpp,
							&error))
		bf_raise(&error);
	PG_RETURN_FLOAT8(fpp);
}
