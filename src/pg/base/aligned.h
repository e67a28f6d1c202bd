/*
 * aligned.h
 *		Memory that will be read and written at random.
 */
#ifndef BF_ALIGNED_H
#define BF_ALIGNED_H

#define BF_CACHE_LINE_SIZE 64

extern uint8_t *bf_allocate_aligned(MemoryContext context, size_t size, size_t metadata_size,
									void **chunk);

#endif
