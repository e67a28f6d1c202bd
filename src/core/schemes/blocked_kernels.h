/*
 * blocked_kernels.h
 *		Set and test a key's bits within one block of the default scheme.
 *
 * The first count of the 9-bit numbers in a word are the bits' positions.
 */
#ifndef BF_BLOCKED_KERNELS_H
#define BF_BLOCKED_KERNELS_H

#include "core/base/cpu.h"
#include "core/schemes/blocked_model.h"

#ifdef BF_HAVE_AVX2
#include <immintrin.h>
#endif

#define BF_POSITION_BITS 9

/* Prefetch a block.  The server's values are not aligned, so it may span two cache lines. */
BF_INLINE void
bf_prefetch_block(const uint8_t *block)
{
	__builtin_prefetch(block);
	if ((uintptr_t) block % BF_BLOCK_BYTES != 0)
		__builtin_prefetch(block + BF_BLOCK_BYTES - 1);
}

BF_INLINE void
bf_set_in_block(uint8_t *block, uint64_t positions, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++, positions >>= BF_POSITION_BITS)
	{
		uint8_t *word = block + positions % BF_BLOCK_BITS / 64 * 8;

		bf_store64(word, bf_load64(word) | UINT64_C(1) << (positions % 64));
	}
}

/*
 * Are all of a key's bits set in this block?  The loop has no early exit: about half of
 * all bits are set, so that branch would be unpredictable.
 */
BF_INLINE bool
bf_test_in_block(const uint8_t *block, uint64_t positions, uint32_t count)
{
	uint64_t all = 1;

	for (uint32_t i = 0; i < count; i++, positions >>= BF_POSITION_BITS)
		all &= bf_load64(block + positions % BF_BLOCK_BITS / 64 * 8) >> (positions % 64);
	return all != 0;
}

#ifdef BF_HAVE_AVX2
/* Set a key's bits.  A shift by 64 or more gives 0, so each position affects only its word. */
BF_TARGET_AVX2 BF_INLINE void
bf_set_in_block_avx2(uint8_t *block, uint64_t positions, uint32_t count)
{
	__m256i rest = _mm256_set1_epi64x((int64_t) positions);
	__m256i one = _mm256_set1_epi64x(1);
	__m256i low = _mm256_loadu_si256((const void *) block);
	__m256i high = _mm256_loadu_si256((const void *) (block + 32));

#pragma GCC unroll 7
	for (uint32_t i = 0; i < count; i++, rest = _mm256_srli_epi64(rest, BF_POSITION_BITS))
	{
		__m256i position = rest & _mm256_set1_epi64x(BF_BLOCK_BITS - 1);

		low |= _mm256_sllv_epi64(one, position - _mm256_setr_epi64x(0, 64, 128, 192));
		high |= _mm256_sllv_epi64(one, position - _mm256_setr_epi64x(256, 320, 384, 448));
	}
	_mm256_storeu_si256((void *) block, low);
	_mm256_storeu_si256((void *) (block + 32), high);
}

/* Each 32-bit lane tests one position.  Spare lanes test the first again. */
BF_TARGET_AVX2 BF_INLINE bool
bf_test_in_block_avx2(const uint8_t *block, uint64_t positions, uint32_t count)
{
	__m256i limit = _mm256_set1_epi64x((int64_t) count * BF_POSITION_BITS);
	__m256i even = _mm256_setr_epi64x(0, 18, 36, 54);
	__m256i odd = _mm256_setr_epi64x(9, 27, 45, 63);
	__m256i word = _mm256_set1_epi64x((int64_t) positions);
	__m256i lanes;
	__m256i index;
	__m256 low;
	__m256 high;

	even = _mm256_srlv_epi64(word, _mm256_and_si256(even, _mm256_cmpgt_epi64(limit, even)));
	odd = _mm256_srlv_epi64(word, _mm256_and_si256(odd, _mm256_cmpgt_epi64(limit, odd)));
	lanes = _mm256_blend_epi32(even, _mm256_slli_epi64(odd, 32), 0xaa);

	/* Bit 8 of a position picks half a block, bits 5 to 7 a word, the rest a bit. */
	index = _mm256_srli_epi32(lanes, 5);
	low = _mm256_permutevar8x32_ps(_mm256_loadu_ps((const void *) block), index);
	high = _mm256_permutevar8x32_ps(_mm256_loadu_ps((const void *) (block + 32)), index);
	low = _mm256_blendv_ps(low, high, _mm256_castsi256_ps(_mm256_slli_epi32(lanes, 23)));
	return _mm256_testc_si256(
		_mm256_castps_si256(low),
		_mm256_sllv_epi32(_mm256_set1_epi32(1), _mm256_and_si256(lanes, _mm256_set1_epi32(31))));
}
#endif

#endif
