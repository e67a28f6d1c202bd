/*
 * scalars.c
 *		Read a key that is a single value, building its bytes where need be.
 *
 * Values that compare equal must give equal bytes, or a filter would deny a
 * key it holds.  Stored filters depend on these bytes, so they never change.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include <sys/socket.h>

#include "common/int.h"
#include "libpq/pqformat.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "pg/keys/scalars.h"

/* Constants of numeric's binary (send) format, which is public, unlike its stored format. */
#define NUMERIC_BASE 10000
#define NUMERIC_POSITIVE 0x0000
#define NUMERIC_NEGATIVE 0x4000

static void
append_int64(StringInfo out, int64 value)
{
	uint8_t bytes[8];

	bf_store64(bytes, (uint64) value);
	appendBinaryStringInfo(out, (char *) bytes, sizeof(bytes));
}

/* Consume the digits, and tell whether they make a whole number that fits. */
static bool
digits_to_int64(StringInfoData digits, int ndigits, int weight, bool negative, int64 *result)
{
	if (ndigits > weight + 1)
		return false;

	*result = 0;
	for (int i = 0; i <= weight; i++)
	{
		int64 digit = i < ndigits ? pq_getmsgint(&digits, 2) : 0;

		if (pg_mul_s64_overflow(*result, NUMERIC_BASE, result) ||
			pg_add_s64_overflow(*result, negative ? -digit : digit, result))
			return false;
	}
	return true;
}

/*
 * A number that an int8 can hold is hashed as one.  Any other is its sign,
 * weight and digits, which the server keeps free of zeros at both ends.  The
 * display scale is left out.
 */
static void
append_numeric(StringInfo out, Datum value)
{
	bytea *sent = DatumGetByteaP(DirectFunctionCall1(numeric_send, value));
	StringInfoData in = {.data = VARDATA(sent), .len = (int) VARSIZE(sent) - VARHDRSZ};
	int ndigits = (int) pq_getmsgint(&in, 2);
	int weight = (int16) pq_getmsgint(&in, 2);
	unsigned sign = pq_getmsgint(&in, 2);
	int64 integer;

	pq_getmsgint(&in, 2);
	if ((sign == NUMERIC_POSITIVE || sign == NUMERIC_NEGATIVE) &&
		digits_to_int64(in, ndigits, weight, sign == NUMERIC_NEGATIVE, &integer))
	{
		append_int64(out, integer);
		return;
	}
	pq_sendint8(out, (uint8) (sign >> 8));
	pq_sendint16(out, (uint16) (ndigits > 0 ? weight : 0));
	appendBinaryStringInfo(out, in.data + in.cursor, in.len - in.cursor);
}

/* Intervals compare as if every month had 30 days and every day 24 hours. */
static void
append_interval(StringInfo out, Datum value)
{
	const Interval *interval = DatumGetIntervalP(value);
	int64 days = (int64) interval->month * DAYS_PER_MONTH + interval->day;
	int64 time = interval->time % USECS_PER_DAY;

	days += interval->time / USECS_PER_DAY;
	append_int64(out, time < 0 ? days - 1 : days);
	append_int64(out, time < 0 ? time + USECS_PER_DAY : time);
}

/* The address family is left out, as its number varies by system.  The length implies it. */
static void
append_inet(StringInfo out, Datum value)
{
	inet *address = DatumGetInetPP(value);

	pq_sendint8(out, ip_bits(address));
	appendBinaryStringInfo(out, (char *) ip_addr(address), ip_addrsize(address));
}

static BfKey
rebuild(BfDatumForm form, Datum value)
{
	StringInfoData out;

	initStringInfo(&out);
	if (form == BF_FORM_NUMERIC)
		append_numeric(&out, value);
	else if (form == BF_FORM_INTERVAL)
		append_interval(&out, value);
	else
		append_inet(&out, value);
	return (BfKey){.bytes = (uint8_t *) out.data, .len = (size_t) out.len};
}

/* Read a key of any supported type but a row, allocating in the current memory context. */
BfKey
bf_key_read_scalar(const BfKeyReader *reader, Datum value)
{
	BfKey key = {0};

	Assert(reader->form != BF_FORM_ROW && reader->form != BF_FORM_UNSUPPORTED);
	if (bf_key_is_rebuilt(reader))
		return rebuild(reader->form, value);
	if (!bf_key_read_in_place(reader->form, value, &key))
		key = bf_key_read_varlena(reader->form, PG_DETOAST_DATUM_PACKED(value));

	if (reader->convert && !bf_key_is_ascii(&key))
	{
		key.bytes = (uint8_t *) pg_server_to_any((char *) key.bytes, (int) key.len, PG_UTF8);
		key.len = strlen((char *) key.bytes);
	}
	return key;
}
