/*
 * json.c
 *		Read JSON tokens, and convert the base64 inside a JSON string.
 */
#include "core/exchange/json.h"

#include "core/base/error.h"

/* What next_digit() returns besides 0 to 63 */
enum
{
	END = 64,
	PADDING,
	INVALID
};

static void
skip_space(BfJson *json)
{
	while (json->next < json->end && *json->next != '\0' && strchr(" \t\r\n", *json->next) != NULL)
		bf_poll_at((size_t) (json->end - json->next++));
}

/* Skip white space, and consume the token if it comes next.  Returns whether it did. */
bool
bf_json_token(BfJson *json, const char *token)
{
	size_t len = strlen(token);

	skip_space(json);
	if ((size_t) (json->end - json->next) < len || memcmp(json->next, token, len) != 0)
		return false;
	json->next += len;
	return true;
}

/* Skip white space and read a whole number.  Returns false if there is none, or it overflows. */
bool
bf_json_number(BfJson *json, uint64_t *number)
{
	const uint8_t *start;

	skip_space(json);
	start = json->next;
	for (*number = 0; json->next < json->end && *json->next >= '0' && *json->next <= '9';)
		if (__builtin_mul_overflow(*number, 10, number) ||
			__builtin_add_overflow(*number, *json->next++ - '0', number))
			return false;
	return json->next > start;
}

/*
 * Skip white space and find a string's contents, or return false.  A string with
 * an escaped quote is cut short there, but is not base64 anyway.
 */
bool
bf_json_string(BfJson *json, BfJson *contents)
{
	if (!bf_json_token(json, "\""))
		return false;
	contents->next = json->next;
	contents->end = memchr(json->next, '"', (size_t) (json->end - json->next));
	if (contents->end == NULL)
		return false;
	json->next = contents->end + 1;
	return true;
}

/* Is nothing left but white space? */
bool
bf_json_end(BfJson *json)
{
	skip_space(json);
	return json->next == json->end;
}

/*
 * Return what the escape after a backslash stands for, or 0.  Re-encoders
 * escape '/', '+' and '=', and MIME encoders break lines.
 */
static int
read_escape(BfJson *contents)
{
	static const struct
	{
		const char *escape;
		char c;
	} escapes[] = {
		{"/", '/'},		{"n", '\n'},	{"r", '\n'},	{"u002b", '+'}, {"u002B", '+'},
		{"u002f", '/'}, {"u002F", '/'}, {"u003d", '='}, {"u003D", '='},
	};

	if (contents->next < contents->end && ' ' < *contents->next)
		for (size_t i = 0; i < BF_LENGTHOF(escapes); i++)
			if (bf_json_token(contents, escapes[i].escape))
				return escapes[i].c;
	return 0;
}

/*
 * Read the next base64 digit.  Both the standard and the URL-safe alphabet are accepted,
 * since no character has different values in the two.
 */
static unsigned
next_digit(BfJson *contents)
{
	int c;

	do
	{
		if (contents->next == contents->end)
			return END;
		bf_poll_at((size_t) (contents->end - contents->next));
		c = *contents->next++;
		if (c == '\\')
			c = read_escape(contents);
	} while (c == '\n');

	if (c >= 'A' && c <= 'Z')
		return (unsigned) c - 'A';
	if (c >= 'a' && c <= 'z')
		return (unsigned) c - 'a' + 26;
	if (c >= '0' && c <= '9')
		return (unsigned) c - '0' + 52;
	if (c == '-' || c == '+')
		return 62;
	if (c == '_' || c == '/')
		return 63;
	return c == '=' ? PADDING : INVALID;
}

/* Validate a string's contents as base64, and count the bytes that they hold. */
bool
bf_base64_measure(BfJson contents, size_t *size)
{
	size_t digits = 0;
	size_t padding = 0;
	unsigned digit;

	while ((digit = next_digit(&contents)) < END)
		digits++;
	for (; digit == PADDING; digit = next_digit(&contents))
		padding++;
	*size = digits / 4 * 3 + digits % 4 * 3 / 4;
	return digit == END && digits % 4 != 1 && (padding == 0 || padding == (4 - digits % 4) % 4);
}

/* Decode size bytes, from the skip-th on, of contents that are known to hold them. */
void
bf_base64_decode(BfJson contents, size_t skip, uint8_t *out, size_t size)
{
	unsigned pending = 0;
	unsigned npending = 0;

	for (size_t i = 0; i < skip + size; i++)
	{
		for (; npending < 8; npending += 6)
			pending = (pending << 6 | next_digit(&contents)) & 0xffff;
		npending -= 8;
		if (i >= skip)
			out[i - skip] = (uint8_t) (pending >> npending);
	}
}

/*
 * Encode bytes as padded base64 in the URL-safe alphabet.  Each group of three is read
 * before its digits are written, so the input may lie at the end of the output buffer.
 */
void
bf_base64_encode(const uint8_t *bytes, size_t size, uint8_t *out)
{
	static const char alphabet[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

	for (size_t i = 0; i < size; i += 3)
	{
		size_t have = size - i < 3 ? size - i : 3;
		uint32_t group = __builtin_bswap32((uint32_t) bf_load_partial(bytes + i, have));

		bf_poll_at(i);
		for (size_t digit = 0; digit < 4; digit++)
			*out++ = (uint8_t) (digit <= have ? alphabet[group >> (26 - 6 * digit) & 63] : '=');
	}
}
