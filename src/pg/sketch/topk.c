/*
 * topk.c
 *		The SQL functions on top-k sketches.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "funcapi.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/tuplestore.h"

#include "pg/base/pile.h"
#include "pg/keys/array.h"
#include "pg/sketch/topk_builder.h"
#include "pg/sketch/value.h"

PG_FUNCTION_INFO_V1(bf_topk_create);
PG_FUNCTION_INFO_V1(bf_topk_add);
PG_FUNCTION_INFO_V1(bf_topk_add_all);
PG_FUNCTION_INFO_V1(bf_topk_list);
PG_FUNCTION_INFO_V1(bf_topk_count);
PG_FUNCTION_INFO_V1(bf_topk_contains);
PG_FUNCTION_INFO_V1(bf_topk_merge);
PG_FUNCTION_INFO_V1(bf_topk_merge_agg_final);
PG_FUNCTION_INFO_V1(bf_topk_info);

Datum
bf_topk_create(PG_FUNCTION_ARGS)
{
	int32 k = PG_GETARG_INT32(0);
	BfSketchHeader shape;
	BfSketch sketch;

	if (PG_ARGISNULL(0))
		PG_RETURN_NULL();
	shape = bf_topk_shape(k, PG_ARGISNULL(1) ? bf_topk_default_counters(k) : PG_GETARG_INT32(1));
	sketch = bf_sketch_create(&bf_topk_type, &shape, 0, bf_resize_value);
	return bf_sketch_datum(&sketch);
}

static Datum
add_keys(FunctionCallInfo fcinfo, const Datum *values, size_t n, uint64 weight)
{
	BfSketch sketch;
	BfTopkBuilder *builder;

	bf_sketch_require_argument(&bf_topk_type, fcinfo);
	if (n == 0)
		return PG_GETARG_DATUM(0);
	sketch = bf_sketch_read(&bf_topk_type, PG_GETARG_DATUM(0));
	bf_sketch_require_shape(&bf_topk_type, &sketch);
	builder = bf_topk_builder_create(&sketch.header, CurrentMemoryContext);
	bf_topk_builder_add_sketch(builder, &sketch);
	for (size_t i = 0; i < n; i++)
	{
		CHECK_FOR_INTERRUPTS();
		bf_topk_builder_add_datum(builder, fcinfo, values[i], weight);
	}
	return bf_topk_builder_datum(builder);
}

Datum
bf_topk_add(PG_FUNCTION_ARGS)
{
	uint64 weight;
	bool has_key = bf_sketch_weight(fcinfo, 2, &weight);

	return add_keys(fcinfo, &PG_GETARG_DATUM(1), has_key ? 1 : 0, weight);
}

Datum
bf_topk_add_all(PG_FUNCTION_ARGS)
{
	BfKeyArray keys = PG_ARGISNULL(1) ? (BfKeyArray){0} : bf_key_array(PG_GETARG_DATUM(1));

	return add_keys(fcinfo, keys.values, keys.nvalues, 1);
}

/*
 * Convert a key to the server's encoding.  It is verified even if it needs no
 * conversion, since a sketch from outside can hold any bytes.  SQL_ASCII keys were
 * stored unconverted, and ASCII skips the conversion because MULE_INTERNAL has
 * none from UTF-8.
 */
static text *
text_in_server_encoding(BfKey key)
{
	const char *bytes = (const char *) key.bytes;
	const char *converted = bytes;

	if (GetDatabaseEncoding() == PG_SQL_ASCII || bf_key_is_ascii(&key))
		pg_verifymbstr(bytes, (int) key.len, false);
	else
		converted = pg_any_to_server(bytes, (int) key.len, PG_UTF8);
	return converted == bytes ? cstring_to_text_with_len(bytes, (int) key.len) :
								cstring_to_text(converted);
}

static Datum
key_as_text(BfKind kind, BfKey key)
{
	if (kind == BF_KIND_NUMBER)
		return CStringGetTextDatum(psprintf("%lld", (long long) bf_topk_integer(key)));
	if (kind == BF_KIND_UUID)
		return CStringGetTextDatum(
			DatumGetCString(DirectFunctionCall1(uuid_out, PointerGetDatum(key.bytes))));
	return PointerGetDatum(text_in_server_encoding(key));
}

static void
list_entries(BfSketch *sketch, BfSlicer *slicer, uint32 n, ReturnSetInfo *result)
{
	bool sliced = bf_sketch_prefers_slices(sketch, slicer, (size_t) n * BF_TOPK_FETCHES_PER_ENTRY);
	MemoryContext row_context =
		AllocSetContextCreate(CurrentMemoryContext, "bf_topk_list row", ALLOCSET_SMALL_SIZES);
	MemoryContext caller_context = MemoryContextSwitchTo(row_context);

	for (uint32 rank = 0; rank < n; rank++)
	{
		BfTopkEntry entry;
		BfError error;
		Datum values[3];
		bool nulls[3] = {false};

		CHECK_FOR_INTERRUPTS();
		if (sliced ? !bf_topk_fetch_entry(sketch, bf_cache_fetch, slicer, rank, &entry, &error) :
					 !bf_topk_entry(sketch, rank, &entry, &error))
			bf_raise(&error);
		values[0] = key_as_text(sketch->header.kind, entry.key);
		values[1] = Int64GetDatum((int64) entry.count);
		values[2] = Int64GetDatum((int64) entry.error);
		tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
		bf_cache_end_slices(slicer);
		MemoryContextReset(row_context);
	}
	MemoryContextSwitchTo(caller_context);
	MemoryContextDelete(row_context);
}

static BfCacheSite *
site_of_list(FmgrInfo *call)
{
	if (call->fn_extra == NULL)
	{
		call->fn_extra = MemoryContextAlloc(call->fn_mcxt, sizeof(BfCacheSite));
		*(BfCacheSite *) call->fn_extra = bf_cache_site_for_call(call);
	}
	return call->fn_extra;
}

/* All rows are made in one call, because the view of a cached sketch may not outlast the call. */
Datum
bf_topk_list(PG_FUNCTION_ARGS)
{
	if (!PG_ARGISNULL(1) && PG_GETARG_INT32(1) < 0)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("number of keys to list must not be negative"),
						errdetail("The number is %d.", PG_GETARG_INT32(1))));
	InitMaterializedSRF(fcinfo, 0);
	if (!PG_ARGISNULL(0))
	{
		BfSlicer slicer;
		BfSketch sketch = bf_sketch_view(&bf_topk_type, site_of_list(fcinfo->flinfo),
										 PG_GETARG_DATUM(0), &slicer);
		uint32 n = PG_ARGISNULL(1) ? sketch.header.k : (uint32) PG_GETARG_INT32(1);

		list_entries(&sketch, &slicer, Min(n, sketch.header.nheld),
					 (ReturnSetInfo *) fcinfo->resultinfo);
	}
	return (Datum) 0;
}

/*
 * Return the directory (a hash table of the keys) of a sketch that is read by slices.  It is
 * built when the cache asks for one, and until then the result is NULL.
 */
static const uint32_t *
directory_of(const BfSketch *sketch, const BfSlicer *slicer)
{
	size_t size = bf_topk_directory_slots(&sketch->header) * sizeof(uint32_t);

	if (bf_cache_wants_directory(slicer->entry, size))
	{
		BfSketch whole = bf_sketch_read(&bf_topk_type, PointerGetDatum(slicer->value));
		uint32_t *slots = palloc(size);
		BfError error;

		if (!bf_topk_make_directory(&whole, slots, &error))
			bf_raise(&error);
		bf_cache_keep_directory(slicer->entry, slots, size);
		pfree(slots);
		pfree(whole.data - VARHDRSZ);
	}
	return slicer->entry->directory;
}

/* Find the key's count, and return whether it is among the first k. */
static bool
look_up(FunctionCallInfo fcinfo, uint64_t *count)
{
	BfSketchKeys *keys = bf_sketch_keys(&bf_topk_type, fcinfo);
	BfSlicer slicer;
	BfSketch sketch = bf_sketch_view(&bf_topk_type, &keys->site, PG_GETARG_DATUM(0), &slicer);
	bool sliced =
		bf_sketch_prefers_slices(&sketch, &slicer, bf_topk_fetches_to_find(&sketch.header));
	const uint32_t *directory = sliced ? directory_of(&sketch, &slicer) : NULL;
	uint8_t scratch[8];
	BfKey key = bf_topk_key(keys->reader.type,
							bf_sketch_read_key(keys, &sketch.header, PG_GETARG_DATUM(1)), scratch);
	uint32_t rank;
	BfError error;
	bool done;

	if (directory != NULL)
		done = bf_topk_find_by_directory(&sketch, directory, bf_cache_fetch, &slicer, key, &rank,
										 count, &error);
	else if (sliced)
		done = bf_topk_find_by_fetch(&sketch, bf_cache_fetch, &slicer, key, &rank, count, &error);
	else
		done = bf_topk_find(&sketch, key, &rank, count, &error);
	if (!done)
		bf_raise(&error);
	bf_cache_end_slices(&slicer);
	return rank < sketch.header.k;
}

Datum
bf_topk_count(PG_FUNCTION_ARGS)
{
	uint64_t count;

	look_up(fcinfo, &count);
	PG_RETURN_INT64((int64) count);
}

Datum
bf_topk_contains(PG_FUNCTION_ARGS)
{
	uint64_t count;

	PG_RETURN_BOOL(look_up(fcinfo, &count));
}

static Datum
merge_values(Datum older, Datum newer)
{
	BfSketch a = bf_sketch_read(&bf_topk_type, older);
	BfSketch b = bf_sketch_read(&bf_topk_type, newer);

	return bf_topk_builder_merge(&a, &b);
}

/* A merge rewrites both sketches, so an aggregate defers merging small ones (see pile.c). */
static Datum
merge(FunctionCallInfo fcinfo, const BfSketch *second)
{
	BfSketch first;

	if (AggCheckCallContext(fcinfo, NULL) && bf_needs_pile(PG_GETARG_DATUM(0), second->size))
		return bf_pile_add(fcinfo, second->data - VARHDRSZ, merge_values);
	first = bf_sketch_read(&bf_topk_type, PG_GETARG_DATUM(0));
	if (!bf_sketch_has_shape(&first.header))
		return PG_GETARG_DATUM(1);
	return bf_topk_builder_merge(&first, second);
}

Datum
bf_topk_merge(PG_FUNCTION_ARGS)
{
	return bf_sketch_merge(&bf_topk_type, fcinfo, merge);
}

Datum
bf_topk_merge_agg_final(PG_FUNCTION_ARGS)
{
	return PG_ARGISNULL(0) ? bf_sketch_empty(&bf_topk_type) : bf_pile_result(PG_GETARG_DATUM(0));
}

Datum
bf_topk_info(PG_FUNCTION_ARGS)
{
	BfSketch sketch = bf_sketch_read_header(&bf_topk_type, PG_GETARG_DATUM(0));

	return bf_sketch_info(fcinfo, &sketch, sketch.header.max_error);
}
