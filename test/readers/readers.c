/*
 * readers.c
 *		The list of readers, and what they share.
 *
 * Checksums are repaired first, since they would stop nearly every input short
 * of the checks behind them.
 */
#include "readers.h"

#include <setjmp.h>

/* A few bytes can rightly ask for 500 MB, which would only slow the search. */
#define MAX_ALLOCATION ((size_t) 16 * 1024)

static Reader readers[64];
static size_t nreaders;

static jmp_buf too_large;

void
register_reader(Reader reader)
{
	CHECK(nreaders < BF_LENGTHOF(readers));
	readers[nreaders++] = reader;
}

const Reader *
reader_number(size_t number)
{
	return number < nreaders ? &readers[number] : NULL;
}

bool
try_reader(const Reader *reader, const uint8_t *data, size_t size)
{
	volatile bool accepted = true;
	BfError error;

	if (setjmp(too_large) == 0)
	{
		accepted = reader->read(reader, copy_bytes(data, size), &error);
		CHECK(accepted || (error.message[0] != '\0' && error.detail[0] != '\0'));
	}
	free_all();
	return accepted;
}

/* A BfResize that ends the trial if it is asked for much. */
uint8_t *
resize_within_limit(uint8_t *old, size_t size)
{
	CHECK(size <= BF_MAX_BYTES);
	if (size > MAX_ALLOCATION)
		longjmp(too_large, 1);
	return resize(old, size);
}

Bytes
with_checksum(Bytes bytes)
{
	if (bytes.size >= BF_CHECKSUM_SIZE)
		bf_frame_seal(bytes.data, bytes.size - BF_CHECKSUM_SIZE);
	return bytes;
}

/* Rewrite the last digits of a text as the checksum of the others, leaving all else in place. */
char *
with_text_checksum(Bytes text)
{
	static const char hex[] = "0123456789abcdef";
	char *result = (char *) resize(text.data, text.size + 1);
	Bytes bytes = {resize(NULL, text.size / 2 + 1), 0};
	size_t ndigits = 0;

	result[text.size] = '\0';
	for (int pass = 0; pass < 2; pass++, ndigits = 0)
	{
		for (char *p = result; *p != '\0'; p++)
		{
			const char *digit = *p >= '0' ? strchr(hex, *p | 0x20) : NULL;
			uint8_t *byte = &bytes.data[ndigits / 2];

			if (digit == NULL)
				continue;
			if (pass == 0)
				*byte = (uint8_t) ((ndigits % 2 == 0 ? 0 : *byte << 4) | (digit - hex));
			else if (ndigits / 2 + BF_CHECKSUM_SIZE >= bytes.size)
				*p = hex[ndigits % 2 == 0 ? *byte >> 4 : *byte & 15];
			ndigits++;
		}
		bytes.size = ndigits / 2;
		with_checksum(bytes);
	}
	return result;
}
