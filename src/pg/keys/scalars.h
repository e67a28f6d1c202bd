/*
 * scalars.h
 *		Read a key that is a single value.
 */
#ifndef BF_KEY_SCALARS_H
#define BF_KEY_SCALARS_H

#include "utils/inet.h"
#include "utils/uuid.h"

#include "pg/base/varlena.h"
#include "pg/keys/types.h"

extern BfKey bf_key_read_scalar(const BfKeyReader *reader, Datum value);

static pg_attribute_always_inline BfKey
bf_key_read_varlena(BfDatumForm form, const struct varlena *value)
{
	BfKey key = {.bytes = (const uint8_t *) VARDATA_ANY(value), .len = VARSIZE_ANY_EXHDR(value)};

	Assert(!bf_is_toasted(value));
	while (form == BF_FORM_PADDED && key.len > 0 && key.bytes[key.len - 1] == ' ')
		key.len--;
	return key;
}

/* Read a key without allocating, if it can be.  Text is left in the server's encoding. */
static pg_attribute_always_inline bool
bf_key_read_in_place(BfDatumForm form, Datum value, BfKey *key)
{
	/* Test the commonest forms first, to avoid the switch's indirect jump. */
	if (form == BF_FORM_INT64)
	{
		key->integer = DatumGetInt64(value);
		return true;
	}
	if (form == BF_FORM_VARLENA || form == BF_FORM_PADDED)
	{
		if (bf_is_toasted(DatumGetPointer(value)))
			return false;
		*key = bf_key_read_varlena(form, (struct varlena *) DatumGetPointer(value));
		return true;
	}

	switch (form)
	{
		case BF_FORM_INT16:
			key->integer = DatumGetInt16(value);
			return true;
		case BF_FORM_INT32:
			key->integer = DatumGetInt32(value);
			return true;
		case BF_FORM_BOOL:
			key->integer = DatumGetBool(value);
			return true;
		case BF_FORM_OID:
			key->integer = DatumGetObjectId(value);
			return true;
		case BF_FORM_FLOAT4:
			key->real = DatumGetFloat4(value);
			return true;
		case BF_FORM_FLOAT8:
			key->real = DatumGetFloat8(value);
			return true;
		case BF_FORM_UUID:
			*key = (BfKey){.bytes = DatumGetUUIDP(value)->data, .len = UUID_LEN};
			return true;
		case BF_FORM_MACADDR:
			*key = (BfKey){.bytes = (uint8_t *) DatumGetMacaddrP(value), .len = sizeof(macaddr)};
			return true;
		case BF_FORM_BUILT:
			*key = *(const BfKey *) DatumGetPointer(value);
			return true;
		case BF_FORM_CSTRING:
			*key = (BfKey){.bytes = (uint8_t *) DatumGetCString(value),
						   .len = strlen(DatumGetCString(value))};
			return true;
		default:
			return false;
	}
}

/* ASCII text needs no conversion: it is the same in UTF-8 as in any server encoding. */
static inline bool
bf_key_is_ascii(const BfKey *key)
{
	for (size_t i = 0; i < key->len; i++)
		if (IS_HIGHBIT_SET(key->bytes[i]))
			return false;
	return true;
}

#endif
