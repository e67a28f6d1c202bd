/*
 * sort.c
 *		Sort hashes in place.
 *
 * Sorting is most of the work of building a counting filter, and qsort() is slow
 * and cannot be interrupted.  Hashes are evenly spread, so this is a radix sort:
 * it distributes them into bins by their leading bits, and then sorts each bin
 * likewise.  Any other input is sorted too, in at most one pass for every few
 * bits.
 */
#include "core/base/sort.h"

#include "core/base/assert.h"
#include "core/base/error.h"

#define FEW 24		 /* up to this many values, an insertion sort is best */
#define SMALL 2048	 /* up to this many are distributed through a copy on the stack */
#define MAX_BINS 256 /* when distributing in place */
#define POLL_VALUES (BF_POLL_BYTES / sizeof(uint64_t))

static void
insertion_sort(uint64_t *values, size_t n)
{
	for (size_t i = 1; i < n; i++)
	{
		uint64_t value = values[i];
		size_t at = i;

		for (; at > 0 && values[at - 1] > value; at--)
			values[at] = values[at - 1];
		values[at] = value;
	}
}

/* How many leading bits all the values have in common. */
static int
shared_bits(const uint64_t *values, size_t n)
{
	uint64_t differing = 0;

	for (size_t i = 0; i < n; i++)
		differing |= values[i] ^ values[0];
	return differing == 0 ? 64 : __builtin_clzll(differing);
}

/*
 * Sort up to SMALL values by distributing them once into more bins than there are values,
 * which leaves little for an insertion sort to do.  Returns false, having changed
 * nothing, if a bin would get more than FEW.
 */
static BF_NOINLINE bool
sort_small(uint64_t *values, size_t n, int shared)
{
	int shift = __builtin_clzll(n - 1) - 1;
	size_t nbins = (size_t) 1 << (64 - shift);
	uint16_t next[2 * SMALL];
	uint64_t copy[SMALL];
	uint16_t start = 0;

	Assert(n > FEW && n <= SMALL && shared < 64);
	memset(next, 0, nbins * sizeof(next[0]));
	memcpy(copy, values, n * sizeof(copy[0]));
	for (size_t i = 0; i < n; i++)
		next[copy[i] << shared >> shift]++;
	for (size_t bin = 0; bin < nbins; bin++)
	{
		uint16_t size = next[bin];

		if (size > FEW)
			return false;
		next[bin] = start;
		start = (uint16_t) (start + size);
	}
	for (size_t i = 0; i < n; i++)
		values[next[copy[i] << shared >> shift]++] = copy[i];
	insertion_sort(values, n);
	return true;
}

/*
 * Move the values into their bins, and record where each bin ends in ends[], which must
 * start zeroed.  Each swap puts one value in its bin for good.  The value that it
 * displaces is left for the next sweep, so that no swap waits for the one before.
 */
static void
distribute_in_place(uint64_t *values, size_t n, int shared, int shift, size_t *ends)
{
	size_t nbins = (size_t) 1 << (64 - shift);
	size_t next[MAX_BINS];
	size_t placed = 0;

	Assert(nbins <= MAX_BINS && shared < 64);
	for (size_t i = 0; i < n; i++)
		ends[values[i] << shared >> shift]++;
	for (size_t bin = 0; bin < nbins; bin++)
	{
		next[bin] = bin > 0 ? ends[bin - 1] : 0;
		ends[bin] += next[bin];
	}
	for (size_t bin = 0; placed < n; bin = (bin + 1) & (nbins - 1))
	{
		for (size_t i = next[bin], end = ends[bin]; i < end; i++)
		{
			uint64_t value = values[i];
			uint64_t *place = &values[next[value << shared >> shift]++];

			__builtin_prefetch(place + 8);
			values[i] = *place;
			*place = value;
			if (placed++ % POLL_VALUES == 0)
				bf_poll();
		}
	}
}

/* Sort values into ascending order. */
void
bf_sort_hashes(uint64_t *values, size_t n)
{
	int shared;

	if (n <= FEW)
		insertion_sort(values, n);
	else if ((shared = shared_bits(values, n)) < 64 &&
			 (n > SMALL || !sort_small(values, n, shared)))
	{
		int bits = n > 32 * SMALL ? 8 : 6;
		size_t ends[MAX_BINS] = {0};

		distribute_in_place(values, n, shared, 64 - bits, ends);
		for (size_t bin = 0, start = 0; start < n; start = ends[bin++])
			bf_sort_hashes(values + start, ends[bin] - start);
	}
}
