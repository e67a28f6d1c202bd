/*
 * hash_set.c
 *		The distinct hashes of a group whose filter cannot be sized until its end.
 *
 * A hash table would cost a cache miss for each key.  Instead hashes are
 * appended to partitions, repeats and all, and a partition is rid of its
 * repeats when it reaches a limit, by which time it still fits in the cache.
 *
 * Distinct keys spread evenly over the partitions, so what is learned from one
 * holds for all, and they share the limit: 1.75 times the most distinct hashes
 * found in any.  While keys do not repeat, the first partition to reach it
 * raises it for the rest, and almost no time goes on looking for repeats.  When
 * they do, memory stays near 28 bytes for each distinct key.
 *
 * Partitions go by the bits that also pick a key's block, so the filter is
 * finally filled one small stretch at a time.
 */
#include "postgres.h"

#include "compat.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"

#include "aligned.h"
#include "hash_set.h"

#define CHUNK_LENGTH 64
#define CHUNK_SIZE (CHUNK_LENGTH * sizeof(BfShortHash))
#define HASHES_PER_LINE (BF_CACHE_LINE_SIZE / sizeof(BfShortHash))

#define PARTITION_BITS 8
#define NPARTITIONS (1 << PARTITION_BITS)

/* A smaller set has one partition, since each ends in a part-used chunk. */
#define SPLIT_AT 65536

#define FIRST_LIMIT 256

/* Chunks are never moved or freed, so growing needs no second copy. */
typedef struct Partition
{
	BfShortHash **chunks;
	uint32 nchunks;
	uint32 length;
	uint32 checked_length; /* it had no repeats when it was this long */
} Partition;

struct BfHashSet
{
	MemoryContext context;
	Partition *partitions;
	uint32 npartitions;
	uint32 limit;
	size_t until_count; /* additions before the set could be too large */

	/* Chunks are cut from slabs, which grow with the set. */
	size_t allocated;
	uint8_t *slab;
	size_t slab_left;
};

BfHashSet *
bf_hash_set_create(MemoryContext context)
{
	BfHashSet *set = MemoryContextAllocZero(context, sizeof(BfHashSet));

	set->context = context;
	set->partitions = MemoryContextAllocZero(context, sizeof(Partition));
	set->npartitions = 1;
	set->limit = FIRST_LIMIT;
	set->until_count = BF_HASH_SET_LIMIT;
	return set;
}

static inline BfShortHash *
element(const Partition *partition, uint32 i)
{
	return &partition->chunks[i / CHUNK_LENGTH][i % CHUNK_LENGTH];
}

/*
 * Chunks lie scattered, so the processor cannot tell what comes next.  These
 * must be inlined: GCC drops a call to a function that only prefetches.
 */
static pg_attribute_always_inline void
prefetch_element(const Partition *partition, uint32 i)
{
	if (i < partition->nchunks * CHUNK_LENGTH)
		__builtin_prefetch(element(partition, i));
}

static pg_attribute_always_inline void
prefetch_end(const Partition *partition)
{
	prefetch_element(partition, partition->length);
}

static BfShortHash *
allocate_chunk(BfHashSet *set)
{
	/* Those of an unsplit set are freed one by one. */
	if (set->npartitions == 1)
		return MemoryContextAlloc(set->context, CHUNK_SIZE);

	if (set->slab_left == 0)
	{
		set->slab_left = Max(set->allocated / 4 / CHUNK_SIZE, 64) * CHUNK_SIZE;
		set->slab = bf_allocate_aligned(set->context, set->slab_left, 0, NULL);
		set->allocated += set->slab_left;
	}
	set->slab_left -= CHUNK_SIZE;
	set->slab += CHUNK_SIZE;
	return (BfShortHash *) (set->slab - CHUNK_SIZE);
}

static pg_noinline void
add_chunk(BfHashSet *set, Partition *partition)
{
	uint32 n = partition->nchunks;

	if (n == 0)
		partition->chunks = MemoryContextAlloc(set->context, sizeof(BfShortHash *));
	else if (n == pg_nextpower2_32(n))
		partition->chunks = repalloc(partition->chunks, 2 * (size_t) n * sizeof(BfShortHash *));
	partition->chunks[n] = allocate_chunk(set);
	partition->nchunks++;
}

static inline Partition *
partition_for(const BfHashSet *set, uint64 high)
{
	return &set->partitions[(high >> (64 - PARTITION_BITS)) & (set->npartitions - 1)];
}

static inline Partition *
append(BfHashSet *set, BfShortHash hash)
{
	Partition *partition = partition_for(set, hash.high);

	if (unlikely(partition->length == partition->nchunks * CHUNK_LENGTH))
		add_chunk(set, partition);
	*element(partition, partition->length++) = hash;
	return partition;
}

static inline bool
is_same(BfShortHash a, BfShortHash b)
{
	return a.low == b.low && a.high == b.high;
}

/* The table is sparse while it is small, as a collision costs a mispredicted branch. */
static void
remove_repeats(Partition *partition)
{
	size_t nslots;
	uint32 *slots; /* 1 + the index of a hash that was kept, or 0 */
	uint32 kept = 0;

	if (partition->length == partition->checked_length)
		return;

	CHECK_FOR_INTERRUPTS();
	nslots =
		pg_nextpower2_size_t((size_t) partition->length * (partition->length < SPLIT_AT ? 4 : 2));
	slots = palloc_extended(nslots * sizeof(uint32), MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
	for (uint32 i = 0; i < partition->length; i++)
	{
		BfShortHash hash = *element(partition, i);
		size_t slot = hash.low & (nslots - 1);

		prefetch_element(partition, i + 2 * CHUNK_LENGTH);
		while (slots[slot] != 0 && !is_same(*element(partition, slots[slot] - 1), hash))
			slot = (slot + 1) & (nslots - 1);
		if (slots[slot] == 0)
		{
			/* Rewriting a hash in place would cost a write back to memory. */
			if (kept < i)
				*element(partition, kept) = hash;
			slots[slot] = ++kept;
		}
	}
	pfree(slots);
	partition->length = partition->checked_length = kept;
}

static void
split(BfHashSet *set)
{
	Partition *whole = set->partitions;

	set->partitions = MemoryContextAllocZero(set->context, NPARTITIONS * sizeof(Partition));
	set->npartitions = NPARTITIONS;
	set->limit = FIRST_LIMIT;
	for (uint32 i = 0; i < whole->nchunks * CHUNK_LENGTH; i++)
	{
		if (i < whole->length)
			append(set, *element(whole, i));
		if ((i + 1) % CHUNK_LENGTH == 0)
			pfree(whole->chunks[i / CHUNK_LENGTH]);
	}
	pfree(whole->chunks);
	pfree(whole);
}

static pg_noinline void
make_room(BfHashSet *set, Partition *partition)
{
	remove_repeats(partition);
	set->limit = Max(set->limit, partition->length / 4 * 7);
	if (set->npartitions == 1 && partition->length >= SPLIT_AT)
		split(set);
}

void
bf_hash_set_add(BfHashSet *set, const BfHash *hashes, size_t n)
{
	for (size_t i = 0; i < n; i++)
	{
		Partition *partition;

		BF_LOOK_AHEAD(i, n, prefetch_end(partition_for(set, hashes[ahead].word[1])));
		partition = append(set, bf_shorten(&hashes[i]));
		if (unlikely(partition->length >= set->limit))
			make_room(set, partition);
	}

	/* Counting takes a pass over everything, so a set may overshoot by a quarter. */
	if (set->until_count >= n)
		set->until_count -= n;
	else
	{
		size_t room = BF_HASH_SET_LIMIT - bf_hash_set_count(set);

		set->until_count = Max(room, BF_HASH_SET_LIMIT / 4);
	}
}

/* Remove all repeats and count the rest, or raise an error if they are too many. */
size_t
bf_hash_set_count(BfHashSet *set)
{
	size_t count = 0;

	for (uint32 i = 0; i < set->npartitions; i++)
	{
		remove_repeats(&set->partitions[i]);
		count += set->partitions[i].length;
	}
	if (count > BF_HASH_SET_LIMIT)
		ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
						errmsg("too many distinct keys to size a Bloom filter automatically"),
						errdetail("The limit is %d.", BF_HASH_SET_LIMIT),
						errhint("Give a capacity, as in bf_agg(key, 1e8).")));
	return count;
}

void
bf_hash_set_visit(const BfHashSet *set, BfHashVisitor visitor, void *arg)
{
	for (uint32 number = 0; number < set->npartitions; number++)
	{
		const Partition *partition = &set->partitions[number];

		CHECK_FOR_INTERRUPTS();
		for (uint32 start = 0; start < partition->length; start += CHUNK_LENGTH)
		{
			for (uint32 i = 0; i < CHUNK_LENGTH; i += HASHES_PER_LINE)
				prefetch_element(partition, start + 2 * CHUNK_LENGTH + i);
			visitor(element(partition, start), Min(partition->length - start, CHUNK_LENGTH), arg);
		}
	}
}
