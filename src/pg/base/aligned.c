/*
 * aligned.c
 *		Memory that will be read and written at random.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include <sys/mman.h>

#include "pg/base/aligned.h"

#define HUGE_PAGE_SIZE (2 * 1024 * 1024)

/*
 * Ask the kernel for huge pages.  With small ones, a large filter costs a page fault for every 64
 * blocks and then a TLB miss for every key.  This is only advice, so failure is ignored.
 */
static void
advise_huge_pages(uint8_t *start, size_t size)
{
#ifdef MADV_HUGEPAGE
	size_t skipped = -(uintptr_t) start % HUGE_PAGE_SIZE;

	if (size >= skipped + HUGE_PAGE_SIZE)
		(void) madvise(start + skipped, TYPEALIGN_DOWN(HUGE_PAGE_SIZE, size - skipped),
					   MADV_HUGEPAGE);
#endif
}

/*
 * Allocate memory in which a cache line starts after the metadata, so that a block
 * costs one miss and not two.  Unless "chunk" is NULL, it is set to the pointer to
 * pfree().
 */
uint8_t *
bf_allocate_aligned(MemoryContext context, size_t size, size_t metadata_size, void **chunk)
{
	uint8_t *start = MemoryContextAlloc(context, size + BF_CACHE_LINE_SIZE - 1);

	Assert(metadata_size <= size);
	if (chunk != NULL)
		*chunk = start;
	advise_huge_pages(start, size);
	return start + -((uintptr_t) start + metadata_size) % BF_CACHE_LINE_SIZE;
}
