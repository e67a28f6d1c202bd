/*
 * serialize.c
 *		The serialized form, and the reader that everything from outside meets.
 *
 * The serialized form is the stored bytes followed by their checksum, and the
 * text form is that in hex.  A stored value has no checksum of its own: it
 * could only be verified by reading all of a filter to probe one block.
 */
#include "core/format/serialize.h"

#include <inttypes.h>

#include "core/base/bits.h"
#include "core/base/hash.h"
#include "core/filter/scheme.h"

#define FORM "serialized"

/* Classes of character.  That of a hex digit has its value in the low bits. */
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

static uint64_t
checksum(const uint8_t *data, size_t size)
{
	XXH3_state_t state;

	XXH3_INITSTATE(&state);
	XXH3_64bits_reset(&state);
	for (size_t i = 0; i < size; i += BF_POLL_BYTES)
	{
		bf_poll();
		XXH3_64bits_update(&state, data + i, size - i < BF_POLL_BYTES ? size - i : BF_POLL_BYTES);
	}
	return XXH3_64bits_digest(&state);
}

size_t
bf_serialize_size(const BfFilter *filter)
{
	return filter->size + BF_CHECKSUM_SIZE;
}

void
bf_serialize(const BfFilter *filter, uint8_t *out)
{
	bf_bits_copy(out, filter->data, filter->size);
	bf_store64(out + filter->size, checksum(filter->data, filter->size));
}

/* Check everything about serialized bytes, and view them as a filter. */
static bool
validate(BfFilter *filter, const uint8_t *data, size_t size, BfError *error)
{
	if (!bf_check_version(data, size, error))
		return false;
	if (size < BF_HEADER_SIZE + BF_CHECKSUM_SIZE)
		return bf_fail_bytes(error, FORM, "The data ends within the header.");
	if (size > BF_MAX_BYTES)
		return bf_fail(error, BF_OVER_LIMIT, "Bloom filter is too large", NULL,
					   "The data has %zu bytes, and the limit is %" PRIu64 ".", size, BF_MAX_BYTES);

	size -= BF_CHECKSUM_SIZE;
	if (bf_load64(data + size) != checksum(data, size))
		return bf_fail_bytes(error, FORM,
							 "The checksum is wrong: the data was cut, extended or changed.");
	if (!bf_filter_open(filter, data, size, error))
		return false;

	for (BfLayer layer = {0}; bf_next_layer(filter, &layer);)
	{
		const uint8_t *bits = data + layer.offset;

		if (bf_bits_set_beyond(bits, layer.bits))
			return bf_fail_bytes(error, FORM, "Layer %u has bits set past its end.", layer.number);
		if (filter->header.kind == BF_KIND_NONE && bf_bits_count(bits, bf_layer_size(&layer)) > 0)
			return bf_fail_bytes(error, FORM, "Bits are set, but there is no kind of key.");
	}
	return true;
}

bool
bf_deserialize(BfFilter *filter, const uint8_t *data, size_t size, BfResize resize, BfError *error)
{
	if (!validate(filter, data, size, error))
		return false;
	filter->data = resize(NULL, filter->size);
	bf_bits_copy(filter->data, data, filter->size);
	return true;
}

size_t
bf_format_text_size(const BfFilter *filter)
{
	return 2 + 2 * bf_serialize_size(filter) + 1;
}

/* Serialize into the second half of the output, which the digits overtake only at the end. */
void
bf_format_text(const BfFilter *filter, char *out)
{
	static const char digits[] = "0123456789abcdef";
	size_t size = bf_serialize_size(filter);
	uint8_t *bytes = (uint8_t *) out + 2 + size;

	bf_serialize(filter, bytes);
	*out++ = '\\';
	*out++ = 'x';
	for (size_t i = 0; i < size; i++)
	{
		uint8_t byte = bytes[i];

		bf_poll_at(i);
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

/* Find the first digit, after any prefix, and count the digits. */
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
		return bf_fail(error, BF_BAD_TEXT, "invalid input syntax for type bloomfilter", NULL,
					   "Byte %zu is not a hexadecimal digit.", (size_t) (p - text) + 1);
	if (*ndigits % 2 != 0)
		return bf_fail(error, BF_BAD_TEXT, "invalid input syntax for type bloomfilter", NULL,
					   "The number of hexadecimal digits is odd.");
	return true;
}

/* The result keeps the memory that it was decoded into, unused checksum and all. */
bool
bf_parse_text(BfFilter *filter, const char *text, BfResize resize, BfError *error)
{
	const uint8_t *p;
	size_t ndigits;
	uint8_t *bytes;

	if (!measure_text((const uint8_t *) text, &p, &ndigits, error))
		return false;

	bytes = resize(NULL, ndigits / 2);
	for (size_t i = 0; i < ndigits / 2; i++)
	{
		const uint8_t *high = skip_space(p);
		const uint8_t *low = skip_space(high + 1);

		bf_poll_at(i);
		bytes[i] = (uint8_t) (classes[*high] << 4 | (classes[*low] & 15));
		p = low + 1;
	}

	if (validate(filter, bytes, ndigits / 2, error))
		return true;
	if (error->status == BF_BAD_BYTES)
		error->status = BF_BAD_TEXT;
	return false;
}
