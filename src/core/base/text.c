/*
 * text.c
 *		The text form of a value: its serialized form in hex.
 */
#include "core/base/text.h"

#include <stdio.h>

/* Classes of character.  A hex digit's entry also has the digit's value in its low bits. */
#define DIGIT 0x10
#define SPACE 0x20

static const uint8_t classes[256] = {
	['0'] = DIGIT | 0,	['1'] = DIGIT | 1,	['2'] = DIGIT | 2,	['3'] = DIGIT | 3,
	['4'] = DIGIT | 4,	['5'] = DIGIT | 5,	['6'] = DIGIT | 6,	['7'] = DIGIT | 7,
	['8'] = DIGIT | 8,	['9'] = DIGIT | 9,	['a'] = DIGIT | 10, ['b'] = DIGIT | 11,
	['c'] = DIGIT | 12, ['d'] = DIGIT | 13, ['e'] = DIGIT | 14, ['f'] = DIGIT | 15,
	['A'] = DIGIT | 10, ['B'] = DIGIT | 11, ['C'] = DIGIT | 12, ['D'] = DIGIT | 13,
	['E'] = DIGIT | 14, ['F'] = DIGIT | 15, [' '] = SPACE,		['\t'] = SPACE,
	['\n'] = SPACE,		['\r'] = SPACE,		['\f'] = SPACE,		['\v'] = SPACE,
};

/*
 * Write the text form, of bf_text_size() bytes.  The value is first serialized
 * into the second half of the output, and each byte is read before the digits
 * overwrite it.
 */
void
bf_format_text(const uint8_t *data, size_t size, char *out)
{
	static const char digits[] = "0123456789abcdef";
	uint8_t *bytes = (uint8_t *) out + 2 + size + BF_CHECKSUM_SIZE;

	bf_serialize(data, size, bytes);
	*out++ = '\\';
	*out++ = 'x';
	for (size_t i = 0; i < size + BF_CHECKSUM_SIZE; i++)
	{
		uint8_t byte = bytes[i];

		bf_poll_at(i);
		Assert((uint8_t *) out + 1 <= &bytes[i]);
		*out++ = digits[byte >> 4];
		*out++ = digits[byte & 15];
	}
	*out = '\0';
}

static const uint8_t *
skip_space(const uint8_t *p)
{
	while (classes[*p] == SPACE)
		bf_poll_at((uintptr_t) p++);
	return p;
}

/*
 * Find the first digit, after any \x prefix, and count the digits.  On failure, the
 * caller must fill in the error's message.
 */
static bool
measure_text(const uint8_t *text, const uint8_t **first, size_t *ndigits, BfError *error)
{
	const uint8_t *p = skip_space(text);

	if (*p == '\\' && (*skip_space(p + 1) | 0x20) == 'x')
		p = skip_space(p + 1) + 1;
	*first = p;
	for (*ndigits = 0; classes[*p] != 0; p++)
	{
		bf_poll_at((uintptr_t) p);
		*ndigits += classes[*p] != SPACE;
	}

	if (*p != '\0')
		return bf_fail(error, BF_BAD_TEXT, "", NULL, "Byte %zu is not a hexadecimal digit.",
					   (size_t) (p - text) + 1);
	if (*ndigits % 2 != 0)
		return bf_fail(error, BF_BAD_TEXT, "", NULL, "The number of hexadecimal digits is odd.");
	return true;
}

/* Parse and validate the text form.  Returns the *size stored bytes, or NULL on failure. */
uint8_t *
bf_parse_text(const BfFrame *frame, const char *text, size_t *size, BfResize resize, BfError *error)
{
	const uint8_t *p;
	size_t ndigits;
	uint8_t *bytes;

	if (!measure_text((const uint8_t *) text, &p, &ndigits, error))
	{
		snprintf(error->message, sizeof(error->message), "invalid input syntax for type %s",
				 frame->type_name);
		return NULL;
	}

	bytes = resize(NULL, ndigits / 2);
	for (size_t i = 0; i < ndigits / 2; i++)
	{
		const uint8_t *high = skip_space(p);
		const uint8_t *low = skip_space(high + 1);

		bf_poll_at(i);
		Assert((classes[*high] & classes[*low] & DIGIT) != 0);
		bytes[i] = (uint8_t) (classes[*high] << 4 | (classes[*low] & 15));
		p = low + 1;
	}

	if (bf_check_serialized(frame, bytes, ndigits / 2, error))
	{
		*size = ndigits / 2 - BF_CHECKSUM_SIZE;
		return bytes;
	}
	if (error->status == BF_BAD_BYTES)
		error->status = BF_BAD_TEXT;
	return NULL;
}
