/*
 * key.h
 *		Keys as the core sees them, and their canonical bytes.
 *
 * A key's type says how it is handed over.  A filter's kind says what it
 * holds; several types can be of one kind, and the scheme decides which.
 */
#ifndef BF_KEY_H
#define BF_KEY_H

#include "core/base/bytes.h"

typedef enum BfKeyType
{
	/* passed in BfKey.integer */
	BF_KEY_INT4, /* and narrower integers */
	BF_KEY_INT8,
	BF_KEY_BOOL,
	BF_KEY_OID,
	BF_KEY_DATE,	  /* days since 2000; INT32_MIN and INT32_MAX are infinite */
	BF_KEY_TIMESTAMP, /* microseconds since 2000; likewise for 64 bits */
	BF_KEY_TIMESTAMPTZ,
	BF_KEY_TIME, /* microseconds since midnight */

	/* passed in BfKey.real */
	BF_KEY_FLOAT4,
	BF_KEY_FLOAT8,

	/* passed in BfKey.bytes; all but text are canonical already */
	BF_KEY_TEXT, /* UTF-8 */
	BF_KEY_BYTEA,
	BF_KEY_UUID,
	BF_KEY_NUMERIC,
	BF_KEY_INTERVAL,
	BF_KEY_INET,
	BF_KEY_MACADDR,
	BF_KEY_ROW
} BfKeyType;

#define BF_NKEY_TYPES (BF_KEY_ROW + 1)

static inline bool
bf_key_type_is_whole_number(BfKeyType type)
{
	return type == BF_KEY_INT4 || type == BF_KEY_INT8;
}

/* Is a key of this type passed in BfKey.integer? */
static inline bool
bf_key_type_is_integer(BfKeyType type)
{
	return bf_key_type_is_whole_number(type) || type == BF_KEY_BOOL || type == BF_KEY_OID ||
		   type == BF_KEY_DATE || type == BF_KEY_TIMESTAMP || type == BF_KEY_TIMESTAMPTZ ||
		   type == BF_KEY_TIME;
}

/* Is a key of this type passed in BfKey.real? */
static inline bool
bf_key_type_is_real(BfKeyType type)
{
	return type == BF_KEY_FLOAT4 || type == BF_KEY_FLOAT8;
}

typedef struct BfKey
{
	union
	{
		int64_t integer;
		double real;
		const uint8_t *bytes;
	};
	size_t len; /* of bytes */
} BfKey;

/* What a filter's keys are.  These numbers are stored, so they must never change. */
typedef enum BfKind
{
	BF_KIND_NONE = 0,
	BF_KIND_TEXT = 1,
	BF_KIND_NUMBER = 2,
	BF_KIND_FLOAT = 3,
	BF_KIND_TIMESTAMP = 4,
	BF_KIND_ROW = 5,
	BF_KIND_BYTEA = 6,
	BF_KIND_UUID = 7,
	BF_KIND_BOOL = 8,
	BF_KIND_OID = 9,
	BF_KIND_TIMESTAMPTZ = 10,
	BF_KIND_TIME = 11,
	BF_KIND_INTERVAL = 12,
	BF_KIND_INET = 13,
	BF_KIND_MACADDR = 14,

	/* Kinds that only other systems' schemes use, as they group types differently. */
	BF_KIND_BYTES = 15, /* text and bytea alike */
	BF_KIND_INT4 = 16,
	BF_KIND_INT8 = 17,
	BF_KIND_FLOAT4 = 18,
	BF_KIND_FLOAT8 = 19,
	BF_KIND_DATE = 20
} BfKind;

#define BF_NAN_BITS UINT64_C(0x7ff8000000000000)

extern const char *bf_kind_name(BfKind kind);
extern BfKind bf_canonical_kind(BfKeyType type);
extern size_t bf_canonical_date(int64_t days, uint8_t *bytes);

/*
 * Return the bytes that stand for a key, using scratch if they must be built.
 *
 * Keys of one canonical kind that compare equal must give equal bytes, or a
 * filter would deny a key it holds.  Stored filters depend on these bytes, so
 * they never change.
 */
BF_INLINE const uint8_t *
bf_canonical_bytes(BfKeyType type, const BfKey *key, uint8_t scratch[8], size_t *len)
{
	switch (type)
	{
		case BF_KEY_INT4:
		case BF_KEY_INT8:
		case BF_KEY_BOOL:
		case BF_KEY_OID:
		case BF_KEY_TIMESTAMP:
		case BF_KEY_TIMESTAMPTZ:
		case BF_KEY_TIME:
			bf_store64(scratch, (uint64_t) key->integer);
			*len = 8;
			return scratch;
		case BF_KEY_DATE:
			*len = bf_canonical_date(key->integer, scratch);
			return scratch;
		case BF_KEY_FLOAT4:
		case BF_KEY_FLOAT8:
			if (__builtin_isnan(key->real))
				bf_store64(scratch, BF_NAN_BITS);
			else
				bf_store64(scratch, key->real == 0 ? 0 : bf_double_to_bits(key->real));
			*len = 8;
			return scratch;
		case BF_KEY_TEXT:
			*len = key->len;
			while (*len > 0 && key->bytes[*len - 1] == ' ')
				(*len)--;
			return key->bytes;
		default:
			*len = key->len;
			return key->bytes;
	}
}

#endif
