/*
 * read.h
 *		Hash SQL values as keys of a given filter.
 */
#ifndef BF_KEYS_H
#define BF_KEYS_H

#include "fmgr.h"

#include "core/filter/scheme.h"

/* How a Datum is taken apart.  The order matters where the comments say. */
typedef enum BfDatumForm
{
	/* passed by value */
	BF_FORM_INT16,
	BF_FORM_INT32,
	BF_FORM_INT64,
	BF_FORM_BOOL,
	BF_FORM_OID,
	BF_FORM_FLOAT4,
	BF_FORM_FLOAT8,

	/* always read in place */
	BF_FORM_UUID,
	BF_FORM_MACADDR,

	/* read in place unless toasted or in another encoding */
	BF_FORM_VARLENA,
	BF_FORM_PADDED,
	BF_FORM_CSTRING,

	/* always rebuilt */
	BF_FORM_NUMERIC,
	BF_FORM_INTERVAL,
	BF_FORM_INET,
	BF_FORM_ROW,

	BF_FORM_UNSUPPORTED
} BfDatumForm;

/* What is worked out once about the keys of a call site. */
typedef struct BfKeyReader
{
	Oid typid; /* a domain's base type */
	BfDatumForm form;
	BfKeyType type;
	Oid bad_collation; /* a nondeterministic one, or InvalidOid */
	bool convert;	   /* text that is not in UTF-8 already */

	/* The filter that the type was last found to suit, to spare asking again. */
	const BfScheme *suited_scheme;
	BfKind suited_kind;

	MemoryContext context; /* lasts as long as the reader */
	MemoryContext scratch; /* for one key at a time */

	/* For rows, and about the last one read */
	struct BfRowFields *fields;
	uint64 fingerprint;
} BfKeyReader;

/* key_types.c */
extern void bf_key_reader_init(BfKeyReader *reader, Oid typid, Oid collation,
							   MemoryContext context);
extern void bf_key_require_supported(const BfKeyReader *reader);
extern bool bf_key_suits(const BfKeyReader *reader, const BfHeader *header);
extern void bf_key_require_suits(const BfKeyReader *reader, const BfHeader *header);
extern __attribute__((noreturn)) void bf_key_refuse_fields(void);

/* keys.c */
extern BfKeyReader *bf_key_reader_for_call(FunctionCallInfo fcinfo, Oid collation);
extern Oid bf_key_argument_type(FunctionCallInfo fcinfo);
extern BfKey bf_key_read(BfKeyReader *reader, Datum value);
extern bool bf_key_cannot_fail(const BfKeyReader *reader, Datum value);
extern bool bf_key_hash(BfKeyReader *reader, const BfHeader *header, const Datum *values, size_t n,
						BfHash *hashes);
extern void bf_key_adopt_kind(BfKeyReader *reader, BfHeader *header, Datum value);
extern void bf_key_hash_to_add(BfKeyReader *reader, BfHeader *header, const Datum *values, size_t n,
							   BfHash *hashes);

/* key_bytes.c */
extern BfKey bf_key_rebuild(BfKeyReader *reader, Datum value);

#endif
