/*
 * add.c
 *		Add keys to a filter value.
 *
 * These work on a copy, always: the argument may be a tuple in a shared buffer,
 * or a variable's value.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "miscadmin.h"

#include "pg/base/errors.h"
#include "pg/filter/hasher.h"
#include "pg/filter/value.h"
#include "pg/keys/array.h"

PG_FUNCTION_INFO_V1(bf_add);
PG_FUNCTION_INFO_V1(bf_add_all);
PG_FUNCTION_INFO_V1(bf_test_and_add);

/*
 * Add keys to the call's first argument.  If there is one key, *present may be
 * asked for.
 */
static Datum
add_keys(FunctionCallInfo fcinfo, const Datum *keys, size_t n, bool *present)
{
	BfFilter filter;
	BfHash hashes[BF_BATCH];
	BfError error;

	if (PG_ARGISNULL(0))
		ereport(ERROR, (errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
						errmsg("cannot add to a null Bloom filter"),
						errhint("Start from a filter, as in coalesce(filter, bf_create(...)).")));

	/* Handing back a toast pointer lets an UPDATE keep the stored value. */
	if (n == 0)
		return PG_GETARG_DATUM(0);

	bf_value_copy(&filter, PG_GETARG_DATUM(0));
	if (!bf_require_shape(&filter, "cannot add to the empty Bloom filter", &error))
		bf_raise(&error);

	for (size_t i = 0; i < n; i += BF_BATCH)
	{
		size_t count = Min(n - i, BF_BATCH);

		CHECK_FOR_INTERRUPTS();
		bf_hash_keys_to_add(bf_hasher_for_call(fcinfo, PG_GET_COLLATION()), &filter.header,
							keys + i, count, hashes);
		if (present != NULL)
			bf_filter_test(&filter, hashes, 1, present);
		if (!bf_filter_add(&filter, hashes, count, bf_resize_value, &error))
			bf_raise(&error);
	}
	return bf_value_datum(&filter);
}

Datum
bf_add(PG_FUNCTION_ARGS)
{
	return add_keys(fcinfo, &PG_GETARG_DATUM(1), PG_ARGISNULL(1) ? 0 : 1, NULL);
}

Datum
bf_add_all(PG_FUNCTION_ARGS)
{
	BfKeyArray keys = {0};

	if (!PG_ARGISNULL(1))
		keys = bf_key_array(PG_GETARG_DATUM(1));
	return add_keys(fcinfo, keys.values, keys.nvalues, NULL);
}

Datum
bf_test_and_add(PG_FUNCTION_ARGS)
{
	bool present = false;
	Datum values[2];
	bool nulls[2] = {false, PG_ARGISNULL(1)};

	values[0] = add_keys(fcinfo, &PG_GETARG_DATUM(1), PG_ARGISNULL(1) ? 0 : 1, &present);
	values[1] = BoolGetDatum(present);
	return bf_result_row(fcinfo, values, nulls);
}
