/*
 * bits.h
 *		Bit arrays.
 *
 * In every scheme, bit j of an array is bit (j mod 8) of byte j / 8.  Sizes
 * are in bytes and, except for bf_bits_copy(), multiples of 8.
 */
#ifndef BF_BITS_H
#define BF_BITS_H

#include "core/base/bytes.h"

static inline bool
bf_bit_test(const uint8_t *bits, uint64_t position)
{
	return (bits[position / 8] >> (position % 8)) & 1;
}

static inline void
bf_bit_set(uint8_t *bits, uint64_t position)
{
	bits[position / 8] |= (uint8_t) (1 << (position % 8));
}

extern uint64_t bf_bits_count(const uint8_t *bits, size_t size);
extern bool bf_bits_set_beyond(const uint8_t *bits, uint64_t nbits);
extern void bf_bits_clear(uint8_t *bits, size_t size);
extern void bf_bits_copy(uint8_t *to, const uint8_t *from, size_t size);
extern void bf_bits_copy_swapped(uint8_t *to, const uint8_t *from, size_t size);
extern void bf_bits_or(uint8_t *restrict to, const uint8_t *restrict from, size_t size);
extern void bf_bits_and(uint8_t *restrict to, const uint8_t *restrict from, size_t size);

#endif
