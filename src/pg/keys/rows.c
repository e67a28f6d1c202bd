/*
 * rows.c
 *		Build the bytes of a key that has several fields.
 *
 * The bytes are those of the fields in order, as docs/format.md gives them.
 * Rows whose fields are of different kinds could give the same bytes, so a
 * fingerprint of the kinds goes with them.  Stored filters depend on both.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "libpq/pqformat.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/typcache.h"

#include "core/base/hash.h"
#include "pg/keys/rows.h"
#include "pg/keys/scalars.h"

/* Types that each nest two of another describe millions of fields in a few lines. */
#define MAX_FIELDS 20000

/* A row's key while it is being built. */
typedef struct RowKey
{
	StringInfoData bytes;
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
		bf_key_reader_init(&fields->readers[i], reader->holder, field->atttypid, field->attcollation, context);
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
	BfKey key = bf_key_read_scalar(reader, value);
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
			pq_sendint8(&row->bytes, field_isnull ? 0 : 1);
		}

		pq_sendint8(&row->kinds, bf_canonical_kind(field->type));
		if (field->form == BF_FORM_ROW)
		{
			append_row(row, field, field_value, field_isnull);
			pq_sendint8(&row->kinds, BF_KIND_NONE);
		}
		else if (!field_isnull)
			append_field(&row->bytes, field, field_value);
	}
	ReleaseTupleDesc(descriptor);
}

/* Allocates in the current memory context, and sets the reader's fingerprint. */
BfKey
bf_key_read_row(BfKeyReader *reader, Datum value)
{
	RowKey row = {0};

	initStringInfo(&row.bytes);
	initStringInfo(&row.kinds);
	append_row(&row, reader, value, false);
	reader->fingerprint = XXH3_64bits(row.kinds.data, (size_t) row.kinds.len);
	return (BfKey){.bytes = (uint8_t *) row.bytes.data, .len = (size_t) row.bytes.len};
}
