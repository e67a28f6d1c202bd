/*
 * add.c
 *		Add keys to a filter value, and remove them.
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
PG_FUNCTION_INFO_V1(bf_remove);
PG_FUNCTION_INFO_V1(bf_remove_all);

/*
 * Compute the digests of all the keys.  A scheme that counts the copies of each key takes all the
 * keys of a call at once.
 */
static uint64 *
digest_keys(BfHasher *hasher, BfHeader *header, const Datum *keys, size_t n)
{
	uint64 *digests = palloc(n * sizeof(uint64));
	BfHash hashes[BF_BATCH];

	for (size_t i = 0; i < n; i += BF_BATCH)
	{
		size_t count = Min(n - i, BF_BATCH);

		CHECK_FOR_INTERRUPTS();
		bf_hash_keys_to_add(hasher, header, keys + i, count, hashes);
		bf_digest_each(hashes, count, digests + i);
	}
	return digests;
}

/*
 * Add keys to the call's first argument.  If there is one key and "present" is not NULL, it is
 * set to whether the filter reported that key before the addition.
 */
static Datum
add_keys(FunctionCallInfo fcinfo, const Datum *keys, size_t n, bool *present)
{
	BfFilter filter;
	BfHasher *hasher;
	BfHash hashes[BF_BATCH];
	BfError error;

	Assert(present == NULL || n <= 1);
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
	hasher = bf_hasher_for_call(fcinfo, PG_GET_COLLATION());

	if (filter.header.scheme->copies != NULL && n > 1)
	{
		if (!filter.header.scheme->copies->add(
				&filter, digest_keys(hasher, &filter.header, keys, n), n, bf_resize_value, &error))
			bf_raise(&error);
		return bf_value_datum(&filter);
	}

	for (size_t i = 0; i < n; i += BF_BATCH)
	{
		size_t count = Min(n - i, BF_BATCH);

		CHECK_FOR_INTERRUPTS();
		bf_hash_keys_to_add(hasher, &filter.header, keys + i, count, hashes);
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

/* Remove one copy of each key from the call's first argument. */
static Datum
remove_keys(FunctionCallInfo fcinfo, const Datum *keys, size_t n)
{
	BfFilter filter;
	BfHeader header;
	uint64 *digests;
	BfError error;

	if (PG_ARGISNULL(0))
		ereport(ERROR, (errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
						errmsg("cannot remove from a null Bloom filter"),
						errhint("Start from a filter, as in coalesce(filter, bf_create(...)).")));
	if (n == 0)
		return PG_GETARG_DATUM(0);

	/* An aggregate over no rows makes the empty filter.  It has nothing to remove; check the type.
	 */
	bf_value_copy(&filter, PG_GETARG_DATUM(0));
	header = filter.header;
	if (header.scheme == NULL)
	{
		bf_hasher_adopt_kind(bf_hasher_for_call(fcinfo, PG_GET_COLLATION()), &header, keys[0]);
		return PG_GETARG_DATUM(0);
	}
	if (!bf_require_copies(header.scheme, "cannot remove keys from a Bloom filter of this scheme",
						   &error))
		bf_raise(&error);

	/* Use a copy of the header, so that a removal does not fix the filter's kind of key. */
	digests = digest_keys(bf_hasher_for_call(fcinfo, PG_GET_COLLATION()), &header, keys, n);
	if (!header.scheme->copies->remove(&filter, digests, n, bf_resize_value, &error))
		bf_raise(&error);
	return bf_value_datum(&filter);
}

Datum
bf_remove(PG_FUNCTION_ARGS)
{
	return remove_keys(fcinfo, &PG_GETARG_DATUM(1), PG_ARGISNULL(1) ? 0 : 1);
}

Datum
bf_remove_all(PG_FUNCTION_ARGS)
{
	BfKeyArray keys = {0};

	if (!PG_ARGISNULL(1))
		keys = bf_key_array(PG_GETARG_DATUM(1));
	return remove_keys(fcinfo, keys.values, keys.nvalues);
}
