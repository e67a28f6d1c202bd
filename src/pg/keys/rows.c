/*
 * rows.c
 *		Build canonical bytes for the types whose Datums are not canonical.
 *
 * Values that compare equal must give equal bytes, or a filter would deny a
 * key it holds.  Stored filters depend on these bytes, so they never change.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include <sys/socket.h>

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "common/int.h"
#include "libpq/pqformat.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/inet.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"
#include "utils/typcache.h"

#include "core/base/hash.h"
#include "pg/keys/read.h"

/* From numeric's binary form, which unlike its stored form is public */
#define NUMERIC_BASE 10000
#define NUMERIC_POSITIVE 0x0000
#define NUMERIC_NEGATIVE 0x4000

/* Types that each nest two of another describe millions of fields in a few lines. */
#define MAX_FIELDS 20000

/* A row's key while it is being built. */
typedef struct RowKey
{
	StringInfo bytes;
	StringInfoData kinds; /* what the fingerprint is taken of */
	int nfields;		  /* so far, nested ones included */
} RowKey;

/* A reader for each field of one row type. */
typedef struct BfRowFields
{
	uint64 type_identifier; /* changes when the type is altered */
	MemoryContext context;
	BfKeyReader readers[FLEXIBLE_ARRAY_MEMBER];
} BfRowFields;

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

/* The length of the address tells the family, whose number varies by system. */
static void
append_inet(StringInfo out, Datum value)
{
	inet *address = DatumGetInetPP(value);

	pq_sendint8(out, ip_bits(address));
	appendBinaryStringInfo(out, (char *) ip_addr(address), ip_addrsize(address));
}

static BfRowFields *
fields_of(BfKeyReader *reader, TupleDesc descriptor)
{
	uint64 identifier = assign_record_type_identifier(descriptor->tdtypeid, descriptor->tdtypmod);
	MemoryContext context;
	BfRowFields *fields = reader->fields;

	if (fields != NULL && fields->type_identifier == identifier)
		return fields;

	/* The context joins the reader's only once no field has been refused. */
	context = AllocSetContextCreate(CurrentMemoryContext, "bloomfilter row", ALLOCSET_SMALL_SIZES);
	fields = MemoryContextAlloc(context, offsetof(BfRowFields, readers) +
											 (size_t) descriptor->natts * sizeof(BfKeyReader));
	fields->type_identifier = identifier;
	fields->context = context;
	for (int i = 0; i < descriptor->natts; i++)
	{
		Form_pg_attribute field = TupleDescAttr(descriptor, i);

		if (field->attisdropped)
			continue;
		bf_key_reader_init(&fields->readers[i], field->atttypid, field->attcollation, context);
		bf_key_require_supported(&fields->readers[i]);
	}

	if (reader->fields != NULL)
		MemoryContextDelete(reader->fields->context);
	MemoryContextSetParent(context, reader->context);
	reader->fields = fields;
	return fields;
}

/* The length keeps ('ab', 'c') apart from ('a', 'bc'). */
static void
append_field(StringInfo out, BfKeyReader *reader, Datum value)
{
	BfKey key = bf_key_read(reader, value);
	uint8_t scratch[8];
	uint8_t length[4];
	size_t len;
	const uint8_t *bytes = bf_canonical_bytes(reader->type, &key, scratch, &len);

	bf_store32(length, (uint32) len);
	appendBinaryStringInfo(out, (char *) length, sizeof(length));
	appendBinaryStringInfo(out, (const char *) bytes, (int) len);
}

/* Append a row's fields.  A NULL row has only their kinds, and those only if its type is named. */
static void
append_row(RowKey *row, BfKeyReader *reader, Datum value, bool isnull)
{
	HeapTupleData tuple = {0};
	TupleDesc descriptor;
	BfRowFields *fields;

	check_stack_depth();
	if (!isnull)
	{
		tuple.t_data = DatumGetHeapTupleHeader(value);
		tuple.t_len = HeapTupleHeaderGetDatumLength(tuple.t_data);
		descriptor = lookup_rowtype_tupdesc(HeapTupleHeaderGetTypeId(tuple.t_data),
											HeapTupleHeaderGetTypMod(tuple.t_data));
	}
	else if (reader->typid != RECORDOID)
		descriptor = lookup_rowtype_tupdesc(reader->typid, -1);
	else
		return;

	fields = fields_of(reader, descriptor);
	for (int i = 0; i < descriptor->natts; i++)
	{
		BfKeyReader *field = &fields->readers[i];
		Datum field_value = 0;
		bool field_isnull = true;

		if (TupleDescAttr(descriptor, i)->attisdropped)
			continue;
		if (++row->nfields > MAX_FIELDS)
			ereport(ERROR,
					(errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
					 errmsg("row has too many fields to be a key"),
					 errdetail("The limit is %d, counting those of nested rows.", MAX_FIELDS)));
		if (!isnull)
		{
			field_value = heap_getattr(&tuple, i + 1, descriptor, &field_isnull);
			pq_sendint8(row->bytes, field_isnull ? 0 : 1);
		}

		pq_sendint8(&row->kinds, bf_canonical_kind(field->type));
		if (field->form == BF_FORM_ROW)
		{
			append_row(row, field, field_value, field_isnull);
			pq_sendint8(&row->kinds, BF_KIND_NONE);
		}
		else if (!field_isnull)
			append_field(row->bytes, field, field_value);
	}
	ReleaseTupleDesc(descriptor);
}

/* For a row, this also sets the reader's fingerprint. */
BfKey
bf_key_rebuild(BfKeyReader *reader, Datum value)
{
	StringInfoData out;

	initStringInfo(&out);
	if (reader->form == BF_FORM_NUMERIC)
		append_numeric(&out, value);
	else if (reader->form == BF_FORM_INTERVAL)
		append_interval(&out, value);
	else if (reader->form == BF_FORM_INET)
		append_inet(&out, value);
	else
	{
		RowKey row = {&out};

		Assert(reader->form == BF_FORM_ROW);
		initStringInfo(&row.kinds);
		append_row(&row, reader, value, false);
		reader->fingerprint = XXH3_64bits(row.kinds.data, (size_t) row.kinds.len);
	}
	return (BfKey){.bytes = (uint8_t *) out.data, .len = (size_t) out.len};
}
