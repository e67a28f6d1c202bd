/*
 * scalars.c
 *		The operator classes for single values, which serve equality.
 *
 * A value's key is the hash that a filter would give it, so equal values of different
 * types agree.  The exception is timestamptz against date or timestamp: equality then
 * depends on the time zone, so the operand is converted to match the column.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "catalog/pg_type.h"
#include "utils/date.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "core/base/key_hash.h"
#include "pg/index/columns.h"
#include "pg/keys/scalars.h"

/*
 * Set up a reader for values of a scalar type.  Returns false if the type is not supported.
 *
 * Unlike a filter, an index never leaves its database, so it can hash text in the database's
 * encoding, and an enum by its OID.
 */
bool
bf_init_scalar_reader(BfKeyReader *reader, Oid type)
{
	bf_key_reader_init(reader, NULL, type, InvalidOid, NULL);
	if (reader->form == BF_FORM_UNSUPPORTED && (type == ANYENUMOID || type_is_enum(reader->typid)))
		bf_key_reader_init(reader, NULL, OIDOID, InvalidOid, NULL);
	reader->convert = false;
	return reader->form != BF_FORM_UNSUPPORTED && reader->form != BF_FORM_ROW;
}

/*
 * Hash a value that is not NULL, using a reader from bf_init_scalar_reader().  May allocate
 * in the current memory context.
 */
uint64
bf_hash_scalar(const BfKeyReader *reader, Datum value)
{
	BfKey key = bf_key_read_scalar(reader, value);
	BfHash hash;

	bf_hash_canonical(reader->type, &key, 1, &hash);
	return hash.word[0];
}

static void
set_up(BfIndexColumn *column, Relation index, int number)
{
	bf_init_scalar_reader(&column->reader, column->type);
}

static void
value_keys(const BfIndexColumn *column, Datum value, BfIndexKeys *keys)
{
	bf_add_hash(column, bf_hash_scalar(&column->reader, value), keys);
}

/*
 * Add a key for each local time that may equal this instant in the session's time zone.
 *
 * There can be more than one: the server reads a time that a clock change skipped with the
 * UTC offset from before the change.  So the offsets in force over the previous day are
 * tried too.
 */
static void
add_local_times(const BfIndexColumn *column, TimestampTz instant, BfIndexKeys *keys)
{
	static const int hours_before[] = {0, 1, 3, 25};
	BfKeyReader reader;
	int last_offset = PG_INT32_MAX;

	bf_init_scalar_reader(&reader, TIMESTAMPOID);
	if (TIMESTAMP_NOT_FINITE(instant))
	{
		bf_add_hash(column, bf_hash_scalar(&reader, TimestampGetDatum(instant)), keys);
		return;
	}
	for (size_t i = 0; i < lengthof(hours_before); i++)
	{
		struct pg_tm fields;
		fsec_t fraction;
		int offset;

		if (timestamp2tm(instant - hours_before[i] * USECS_PER_HOUR, &offset, &fields, &fraction,
						 NULL, NULL) != 0)
		{
			keys->overflowed = true;
			return;
		}
		if (offset != last_offset)
			bf_add_hash(
				column,
				bf_hash_scalar(&reader, TimestampGetDatum(instant - offset * USECS_PER_SEC)), keys);
		last_offset = offset;
	}
}

/*
 * Add the key of a date or timestamp converted to timestamptz.  If the result is out of
 * range, it equals no stored value, so no key is added.
 */
static void
add_instant(const BfIndexColumn *column, Oid type, Datum local, BfIndexKeys *keys)
{
	int overflow;
	TimestampTz instant =
		type == DATEOID ? date2timestamptz_opt_overflow(DatumGetDateADT(local), &overflow) :
						  timestamp2timestamptz_opt_overflow(DatumGetTimestamp(local), &overflow);

	if (overflow == 0)
		value_keys(column, TimestampTzGetDatum(instant), keys);
}

static void
condition_keys(const BfIndexColumn *column, BfStrategy strategy, Oid type, Datum operand,
			   BfIndexKeys *keys)
{
	BfKeyReader reader;

	keys->any = true;
	if (type == column->type)
		value_keys(column, operand, keys);
	else if (type == TIMESTAMPTZOID)
		add_local_times(column, DatumGetTimestampTz(operand), keys);
	else if (column->type == TIMESTAMPTZOID && (type == DATEOID || type == TIMESTAMPOID))
		add_instant(column, type, operand, keys);
	else if (bf_init_scalar_reader(&reader, type) &&
			 bf_canonical_kind(reader.type) == bf_canonical_kind(column->reader.type))
		bf_add_hash(column, bf_hash_scalar(&reader, operand), keys);
	else
		keys->overflowed = true;
}

const BfColumnKind bf_scalar_kind = {set_up, value_keys, condition_keys, 1 << BF_EQUAL};
