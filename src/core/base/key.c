/*
 * key.c
 *		Kinds of key.
 */
#include "core/base/key.h"

#define MICROSECONDS_PER_DAY INT64_C(86400000000)

/* 294277-01-01, the first date that no timestamp reaches */
#define FIRST_DATE_PAST_TIMESTAMPS 106751983

/* The name of a kind as bf_info() shows it, or NULL for BF_KIND_NONE. */
const char *
bf_kind_name(BfKind kind)
{
	static const char *const names[] = {
		[BF_KIND_NONE] = NULL,
		[BF_KIND_TEXT] = "text",
		[BF_KIND_NUMBER] = "number",
		[BF_KIND_FLOAT] = "float",
		[BF_KIND_TIMESTAMP] = "timestamp",
		[BF_KIND_ROW] = "row",
		[BF_KIND_BYTEA] = "bytea",
		[BF_KIND_UUID] = "uuid",
		[BF_KIND_BOOL] = "bool",
		[BF_KIND_OID] = "oid",
		[BF_KIND_TIMESTAMPTZ] = "timestamptz",
		[BF_KIND_TIME] = "time",
		[BF_KIND_INTERVAL] = "interval",
		[BF_KIND_INET] = "inet",
		[BF_KIND_MACADDR] = "macaddr",
		[BF_KIND_BYTES] = "bytes",
		[BF_KIND_INT4] = "int4",
		[BF_KIND_INT8] = "int8",
		[BF_KIND_FLOAT4] = "float4",
		[BF_KIND_FLOAT8] = "float8",
		[BF_KIND_DATE] = "date",
	};

	Assert((size_t) kind < BF_LENGTHOF(names));
	return names[kind];
}

/*
 * A type's kind in our own formats.  Types share one if SQL compares them with
 * each other exactly.
 */
BfKind
bf_canonical_kind(BfKeyType type)
{
	static const BfKind kinds[] = {
		[BF_KEY_INT4] = BF_KIND_NUMBER,
		[BF_KEY_INT8] = BF_KIND_NUMBER,
		[BF_KEY_BOOL] = BF_KIND_BOOL,
		[BF_KEY_OID] = BF_KIND_OID,
		[BF_KEY_DATE] = BF_KIND_TIMESTAMP,
		[BF_KEY_TIMESTAMP] = BF_KIND_TIMESTAMP,
		[BF_KEY_TIMESTAMPTZ] = BF_KIND_TIMESTAMPTZ,
		[BF_KEY_TIME] = BF_KIND_TIME,
		[BF_KEY_FLOAT4] = BF_KIND_FLOAT,
		[BF_KEY_FLOAT8] = BF_KIND_FLOAT,
		[BF_KEY_TEXT] = BF_KIND_TEXT,
		[BF_KEY_BYTEA] = BF_KIND_BYTEA,
		[BF_KEY_UUID] = BF_KIND_UUID,
		[BF_KEY_NUMERIC] = BF_KIND_NUMBER,
		[BF_KEY_INTERVAL] = BF_KIND_INTERVAL,
		[BF_KEY_INET] = BF_KIND_INET,
		[BF_KEY_MACADDR] = BF_KIND_MACADDR,
		[BF_KEY_ROW] = BF_KIND_ROW,
	};

	Assert((size_t) type < BF_LENGTHOF(kinds));
	return kinds[type];
}

/*
 * Write a date's canonical bytes and return their number.  They are those of its
 * midnight as a timestamp.  A date beyond the last timestamp stays a 4-byte day
 * number, so it equals none.
 */
size_t
bf_canonical_date(int64_t days, uint8_t *bytes)
{
	if (days == INT32_MIN)
		bf_store64(bytes, (uint64_t) INT64_MIN);
	else if (days == INT32_MAX)
		bf_store64(bytes, INT64_MAX);
	else if (days < FIRST_DATE_PAST_TIMESTAMPS)
		bf_store64(bytes, (uint64_t) days * MICROSECONDS_PER_DAY);
	else
	{
		bf_store32(bytes, (uint32_t) days);
		return 4;
	}
	return 8;
}
