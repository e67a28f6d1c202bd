/*
 * bits.c
 *		Whole-array operations, all of which can be interrupted.
 */
#include "core/base/bits.h"

#include "core/base/cpu.h"
#include "core/base/error.h"

/* Check for interrupts, and return where the next stretch of a loop over [start, size) ends. */
static inline size_t
stretch_end(size_t start, size_t size)
{
	if (start > 0)
		bf_poll();
	return size - start > BF_POLL_BYTES ? start + BF_POLL_BYTES : size;
}

BF_INLINE uint64_t
count_portable(const uint8_t *bits, size_t size)
{
	uint64_t count = 0;

	for (size_t i = 0; i < size;)
		for (size_t end = stretch_end(i, size); i < end; i += 8)
			count += (uint64_t) __builtin_popcountll(bf_load64(bits + i));
	return count;
}

#ifdef BF_HAVE_AVX2
BF_TARGET_AVX2 static uint64_t
count_avx2(const uint8_t *bits, size_t size)
{
	return count_portable(bits, size);
}
#endif

/* The number of bits that are set. */
uint64_t
bf_bits_count(const uint8_t *bits, size_t size)
{
	Assert(size % 8 == 0);
	return BF_KERNEL(count)(bits, size);
}

/* Is any bit set in the padding between nbits and the end of its word? */
bool
bf_bits_set_beyond(const uint8_t *bits, uint64_t nbits)
{
	return nbits % 64 != 0 && bf_load64(bits + nbits / 64 * 8) >> (nbits % 64) != 0;
}

/* Set every bit to 0. */
void
bf_bits_clear(uint8_t *bits, size_t size)
{
	for (size_t i = 0; i < size; i += BF_POLL_BYTES)
		memset(bits + i, 0, stretch_end(i, size) - i);
}

/* Copy any number of bytes.  The two arrays must not overlap. */
void
bf_bits_copy(uint8_t *to, const uint8_t *from, size_t size)
{
	for (size_t i = 0; i < size; i += BF_POLL_BYTES)
		memcpy(to + i, from + i, stretch_end(i, size) - i);
}

/* Convert to or from big-endian 64-bit words. */
void
bf_bits_copy_swapped(uint8_t *to, const uint8_t *from, size_t size)
{
	Assert(size % 8 == 0);
	for (size_t i = 0; i < size;)
		for (size_t end = stretch_end(i, size); i < end; i += 8)
			bf_store64_be(to + i, bf_load64(from + i));
}

/* OR one array into another, which must not overlap it. */
void
bf_bits_or(uint8_t *restrict to, const uint8_t *restrict from, size_t size)
{
	Assert(size % 8 == 0 && to != from);
	for (size_t i = 0; i < size;)
		for (size_t end = stretch_end(i, size); i < end; i += 8)
			bf_store64(to + i, bf_load64(to + i) | bf_load64(from + i));
}

/* AND one array into another, which must not overlap it. */
void
bf_bits_and(uint8_t *restrict to, const uint8_t *restrict from, size_t size)
{
	Assert(size % 8 == 0 && to != from);
	for (size_t i = 0; i < size;)
		for (size_t end = stretch_end(i, size); i < end; i += 8)
			bf_store64(to + i, bf_load64(to + i) & bf_load64(from + i));
}
