/*
 * bytes.h
 *		Integers in a stated byte order, at any alignment.
 *
 * A filter can start at an odd address (behind a short varlena header, say),
 * so the core never casts a pointer to a wider type.
 */
#ifndef BF_BYTES_H
#define BF_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "core/base/assert.h"

#define BF_INLINE static inline __attribute__((always_inline))
#define BF_NOINLINE __attribute__((noinline))
#define BF_LENGTHOF(array) (sizeof(array) / sizeof((array)[0]))

#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#define BF_LE32(x) __builtin_bswap32(x)
#define BF_LE64(x) __builtin_bswap64(x)
#else
#define BF_LE32(x) (x)
#define BF_LE64(x) (x)
#endif

/*
 * The caller supplies all memory, through a function like realloc() that does
 * not return on failure.
 */
typedef uint8_t *(*BfResize)(uint8_t *old, size_t size);

/*
 * Fetch a few bytes of a value that is not in memory.  The result need only
 * last until the next call.
 */
typedef const uint8_t *(*BfFetch)(void *value, size_t offset, size_t len);

/* A BfFetch for a value that is already in memory.  "value" is its address. */
static inline const uint8_t *
bf_fetch_in_place(void *value, size_t offset, size_t len)
{
	return (const uint8_t *) value + offset;
}

static inline uint32_t
bf_load32(const uint8_t *p)
{
	uint32_t value;

	memcpy(&value, p, sizeof(value));
	return BF_LE32(value);
}

static inline uint64_t
bf_load64(const uint8_t *p)
{
	uint64_t value;

	memcpy(&value, p, sizeof(value));
	return BF_LE64(value);
}

/* The little-endian value of up to 8 bytes, reading none beyond them. */
static inline uint64_t
bf_load_partial(const uint8_t *p, size_t len)
{
	Assert(len <= 8);

	/* The loads may overlap.  A byte that is read twice goes to the same place both times. */
	if (len >= 4)
		return bf_load32(p) | (uint64_t) bf_load32(p + len - 4) << (8 * (len - 4));
	if (len > 0)
		return p[0] | (uint64_t) p[len / 2] << (8 * (len / 2)) |
			   (uint64_t) p[len - 1] << (8 * (len - 1));
	return 0;
}

static inline void
bf_store16(uint8_t *p, uint16_t value)
{
	p[0] = (uint8_t) value;
	p[1] = (uint8_t) (value >> 8);
}

static inline void
bf_store32(uint8_t *p, uint32_t value)
{
	value = BF_LE32(value);
	memcpy(p, &value, sizeof(value));
}

static inline void
bf_store64(uint8_t *p, uint64_t value)
{
	value = BF_LE64(value);
	memcpy(p, &value, sizeof(value));
}

#define bf_load32_be(p) __builtin_bswap32(bf_load32(p))
#define bf_load64_be(p) __builtin_bswap64(bf_load64(p))
#define bf_store32_be(p, value) bf_store32(p, __builtin_bswap32(value))
#define bf_store64_be(p, value) bf_store64(p, __builtin_bswap64(value))

static inline uint64_t
bf_double_to_bits(double value)
{
	uint64_t bits;

	memcpy(&bits, &value, sizeof(bits));
	return bits;
}

static inline double
bf_double_from_bits(uint64_t bits)
{
	double value;

	memcpy(&value, &bits, sizeof(value));
	return value;
}

/* The upper 64 bits of a * b.  If a is uniform, the result is uniform in [0, b). */
static inline uint64_t
bf_multiply_high(uint64_t a, uint64_t b)
{
#ifdef __SIZEOF_INT128__
	return (uint64_t) (__extension__((unsigned __int128) a * b) >> 64);
#else
	uint64_t low = (a & UINT32_MAX) * (b & UINT32_MAX);
	uint64_t left = (a >> 32) * (b & UINT32_MAX) + (low >> 32);
	uint64_t right = (a & UINT32_MAX) * (b >> 32) + (left & UINT32_MAX);

	return (a >> 32) * (b >> 32) + (left >> 32) + (right >> 32);
#endif
}

/* The 64-bit words that nbits need.  Cannot overflow. */
static inline uint64_t
bf_words_for_bits(uint64_t nbits)
{
	return nbits / 64 + (nbits % 64 != 0);
}

#endif
