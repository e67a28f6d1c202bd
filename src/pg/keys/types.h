/*
 * types.h
 *		Which SQL types can be keys, and what is known of a call site's keys.
 *
 * Four words describe a key, from the server's end to the filter's:
 *
 *		SQL type	int2, varchar, a domain, ...
 *		form		how its Datum is taken apart (BfDatumForm)
 *		key type	what the core is then handed (BfKeyType)
 *		kind		what a filter or sketch records that it holds (BfKind)
 */
#ifndef BF_KEY_TYPES_H
#define BF_KEY_TYPES_H

#include "core/base/key.h"

typedef enum BfDatumForm
{
	BF_FORM_INT16,
	BF_FORM_INT32,
	BF_FORM_INT64,
	BF_FORM_BOOL,
	BF_FORM_OID,
	BF_FORM_FLOAT4,
	BF_FORM_FLOAT8,
	BF_FORM_UUID,
	BF_FORM_MACADDR,
	BF_FORM_VARLENA,
	BF_FORM_PADDED, /* char(n) */
	BF_FORM_CSTRING,
	BF_FORM_NUMERIC,
	BF_FORM_INTERVAL,
	BF_FORM_INET,
	BF_FORM_ROW,
	BF_FORM_BUILT, /* points to the BfKey of a row that was built from its fields */
	BF_FORM_UNSUPPORTED
} BfDatumForm;

/* What error messages call the thing that holds the keys. */
typedef struct BfKeyHolder
{
	const char *name;		/* "Bloom filter" */
	const char *short_name; /* "filter" */
} BfKeyHolder;

/* What is worked out once about the keys of a call site. */
typedef struct BfKeyReader
{
	Oid typid; /* a domain's base type */
	BfDatumForm form;
	BfKeyType type;
	Oid bad_collation; /* a nondeterministic one, or InvalidOid */
	bool convert;	   /* text that is not in UTF-8 already */
	const BfKeyHolder *holder;

	MemoryContext context; /* lasts as long as the reader */
	MemoryContext scratch; /* for one key at a time */

	/* For row keys only: the fields and signature of the last row that was read. */
	struct BfRowFields *fields;
	uint64 row_signature;
} BfKeyReader;

extern void bf_key_reader_init(BfKeyReader *reader, const BfKeyHolder *holder, Oid typid,
							   Oid collation, MemoryContext context);
extern bool bf_key_is_supported(const BfKeyReader *reader);
extern bool bf_key_is_by_value(const BfKeyReader *reader);
extern bool bf_key_is_rebuilt(const BfKeyReader *reader);

extern void bf_key_require_supported(const BfKeyReader *reader);
extern const char *bf_key_hint(const BfKeyReader *reader, const char *usual_hint);
extern __attribute__((noreturn)) void bf_key_refuse_kind(const BfKeyReader *reader, BfKind held);
extern __attribute__((noreturn)) void bf_key_refuse_fields(const BfKeyHolder *holder);

#endif
