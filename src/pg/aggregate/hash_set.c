/*
 * hash_set.c
 *		The distinct hashes of a group that has no filter yet.
 *
 * A hash table would cost a cache miss for each key.  Instead hashes are appended
 * to partitions, repeats and all, and a partition is rid of its repeats when it
 * reaches a limit, while it is still small enough for the processor's cache.
 *
 * Distinct keys spread evenly over the partitions, so what is learned from one
 * holds for all, and they share the limit: 1.75 times the most distinct hashes
 * found in any.  While keys do not repeat, the first partition to reach it
 * raises it for the rest, and almost no time goes on looking for repeats.  When
 * they do, memory stays near 28 bytes for each distinct key.
 *
 * A hash's partition is chosen by the bits that also pick a key's block, so the
 * filter is finally filled one small stretch at a time.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "libpq/pqformat.h"
#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/memutils.h"

#include "pg/aggregate/hash_set.h"
#include "pg/base/aligned.h"

/* The hashes in a chunk.  A new set's first chunk starts shorter, as most groups have few keys. */
#define CHUNK_LENGTH 64
#define FIRST_LENGTH 4

#define PARTITION_BITS 8
#define NPARTITIONS (1 << PARTITION_BITS)

/* A set with fewer hashes has one partition, since each partition wastes part of a chunk. */
#define SPLIT_AT 65536

#define FIRST_LIMIT 16

/* A partition is a list of chunks, so that growing needs no second copy. */
typedef struct Partition
{
	uint64 **chunks;
	uint32 room;
	uint32 length;
	uint32 distinct; /* this many at the start have no repeats */
	uint32 visited;	 /* this many have been through bf_hash_set_visit_new() */

	/* A hash table of the distinct hashes, or NULL.  A slot holds a position plus 1, or 0. */
	uint32 *index;
	size_t index_size;
} Partition;

struct BfHashSet
{
	MemoryContext context; /* the set's own, once it has been split */
	Partition *partitions;
	uint32 npartitions;
	uint32 limit;
	size_t nwords;
	size_t length;		/* of all partitions */
	size_t until_count; /* additions before the set could be too large */
	bool keeps_indexes;

	/* After the split, chunks are cut from slabs, which grow with the set. */
	size_t allocated;
	uint8_t *slab;
	size_t slab_left;
};

/* Start an empty set.  It keeps only the first nwords of each hash, which must be 2 or 4. */
BfHashSet *
bf_hash_set_create(MemoryContext context, int nwords)
{
	BfHashSet *set = MemoryContextAllocZero(context, sizeof(BfHashSet));

	Assert(nwords == 2 || nwords == 4);
	set->context = context;
	set->partitions = MemoryContextAllocZero(context, sizeof(Partition));
	set->npartitions = 1;
	set->limit = FIRST_LIMIT;
	set->nwords = (size_t) nwords;
	set->until_count = BF_HASH_SET_LIMIT;
	return set;
}

static void
free_only_partition(Partition *partition)
{
	for (uint32 i = 0; i < partition->room; i += CHUNK_LENGTH)
		pfree(partition->chunks[i / CHUNK_LENGTH]);
	if (partition->chunks != NULL)
		pfree(partition->chunks);
	if (partition->index != NULL)
		pfree(partition->index);
	pfree(partition);
}

/* Free the set and all its hashes. */
void
bf_hash_set_free(BfHashSet *set)
{
	if (set->npartitions == 1)
		free_only_partition(set->partitions);
	else
		MemoryContextDelete(set->context);
	pfree(set);
}

/* The functions that take nwords are inlined, so that each width gets loops of its own. */
static pg_attribute_always_inline uint64 *
element(const Partition *partition, uint32 i, size_t nwords)
{
	Assert(i < partition->room);
	return partition->chunks[i / CHUNK_LENGTH] + i % CHUNK_LENGTH * nwords;
}

/* Prefetch a hash.  Chunks lie scattered, so the processor cannot predict the next address. */
static pg_attribute_always_inline void
prefetch_element(const Partition *partition, uint32 i, size_t nwords)
{
	if (i < partition->room)
		__builtin_prefetch(element(partition, i, nwords));
}

static pg_attribute_always_inline void
prefetch_end(const Partition *partition, size_t nwords)
{
	prefetch_element(partition, partition->length, nwords);
}

static uint64 *
allocate_chunk(BfHashSet *set, uint32 length)
{
	size_t size = length * set->nwords * sizeof(uint64);

	if (set->npartitions == 1)
		return MemoryContextAlloc(set->context, size);

	if (set->slab_left == 0)
	{
		set->slab_left = Max(set->allocated / 4 / size, 64) * size;
		set->slab = bf_allocate_aligned(set->context, set->slab_left, 0, NULL);
		set->allocated += set->slab_left;
	}
	Assert(set->slab_left >= size);
	set->slab_left -= size;
	set->slab += size;
	return (uint64 *) (set->slab - size);
}

static pg_noinline void
enlarge(BfHashSet *set, Partition *partition)
{
	uint32 nchunks = partition->room / CHUNK_LENGTH;

	if (partition->room == 0)
	{
		partition->room = set->npartitions == 1 ? FIRST_LENGTH : CHUNK_LENGTH;
		partition->chunks = MemoryContextAlloc(set->context, sizeof(uint64 *));
		partition->chunks[0] = allocate_chunk(set, partition->room);
	}
	else if (nchunks == 0)
	{
		partition->room *= 2;
		partition->chunks[0] =
			repalloc(partition->chunks[0], partition->room * set->nwords * sizeof(uint64));
	}
	else
	{
		if (nchunks == pg_nextpower2_32(nchunks))
			partition->chunks = repalloc(partition->chunks, 2 * sizeof(uint64 *) * nchunks);
		partition->chunks[nchunks] = allocate_chunk(set, CHUNK_LENGTH);
		partition->room += CHUNK_LENGTH;
	}
}

static inline Partition *
partition_for(const BfHashSet *set, const uint64 *hash)
{
	return &set->partitions[(hash[1] >> (64 - PARTITION_BITS)) & (set->npartitions - 1)];
}

static pg_attribute_always_inline Partition *
append(BfHashSet *set, const uint64 *hash, size_t nwords)
{
	Partition *partition = partition_for(set, hash);

	if (unlikely(partition->length == partition->room))
		enlarge(set, partition);
	memcpy(element(partition, partition->length++, nwords), hash, nwords * sizeof(uint64));
	return partition;
}

/*
 * Enter the hashes from position "start" onwards in the partition's index.  A hash
 * that is there already is dropped, and later ones move down to fill the gap.
 * Returns the new length.
 */
static pg_attribute_always_inline uint32
index_hashes(const Partition *partition, uint32 start, size_t nwords)
{
	uint32 *index = partition->index;
	size_t mask = partition->index_size - 1;
	size_t size = nwords * sizeof(uint64);
	uint32 kept = start;

	Assert(partition->length < partition->index_size && start <= partition->length);
	for (uint32 i = start; i < partition->length; i++)
	{
		const uint64 *hash = element(partition, i, nwords);
		size_t slot = hash[0] & mask;

		prefetch_element(partition, i + 2 * CHUNK_LENGTH, nwords);
		while (index[slot] != 0 &&
			   memcmp(element(partition, index[slot] - 1, nwords), hash, size) != 0)
			slot = (slot + 1) & mask;
		if (index[slot] == 0)
		{
			/* Skip the copy if the hash has not moved, so as not to dirty its cache line. */
			if (kept < i)
				memcpy(element(partition, kept, nwords), hash, size);
			index[slot] = ++kept;
		}
	}
	return kept;
}

static void
drop_index(Partition *partition)
{
	if (partition->index != NULL)
		pfree(partition->index);
	partition->index = NULL;
	partition->index_size = 0;
}

static void
remove_repeats(BfHashSet *set, Partition *partition)
{
	uint32 start = partition->distinct;

	/* The index is sparse while it is small, as a collision costs a mispredicted branch. */
	size_t wanted = (size_t) partition->length * (partition->length < SPLIT_AT ? 4 : 2);

	Assert(partition->visited <= partition->distinct && partition->distinct <= partition->length);
	if (partition->length == start)
		return;

	CHECK_FOR_INTERRUPTS();
	if (partition->index_size < wanted)
	{
		drop_index(partition);
		partition->index_size = pg_nextpower2_size_t(wanted);
		partition->index = MemoryContextAllocExtended(
			set->keeps_indexes ? set->context : CurrentMemoryContext,
			partition->index_size * sizeof(uint32), MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
		start = 0;
	}
	partition->distinct =
		set->nwords == 2 ? index_hashes(partition, start, 2) : index_hashes(partition, start, 4);
	set->length -= partition->length - partition->distinct;
	partition->length = partition->distinct;
	if (!set->keeps_indexes)
		drop_index(partition);
}

static void
split(BfHashSet *set)
{
	Partition *whole = set->partitions;

	Assert(set->npartitions == 1);
	set->context = AllocSetContextCreate(set->context, "bloomfilter hashes", ALLOCSET_SMALL_SIZES);
	set->partitions = MemoryContextAllocZero(set->context, NPARTITIONS * sizeof(Partition));
	set->npartitions = NPARTITIONS;
	set->limit = FIRST_LIMIT;
	for (uint32 i = 0; i < whole->length; i++)
		append(set, element(whole, i, set->nwords), set->nwords);
	free_only_partition(whole);
}

static pg_noinline void
make_room(BfHashSet *set, Partition *partition)
{
	remove_repeats(set, partition);
	set->limit = Max(set->limit, partition->length / 4 * 7);
	if (set->npartitions == 1 && partition->length >= SPLIT_AT)
		split(set);
}

static pg_attribute_always_inline void
append_batch(BfHashSet *set, const BfHash *hashes, size_t n, size_t nwords)
{
	for (size_t i = 0; i < n; i++)
	{
		Partition *partition;

		BF_LOOK_AHEAD(i, n, prefetch_end(partition_for(set, hashes[ahead].word), nwords));
		partition = append(set, hashes[i].word, nwords);
		if (unlikely(partition->length >= set->limit))
			make_room(set, partition);
	}
}

/*
 * Add hashes, which may repeat.  Raises an error if the set is found to be over
 * BF_HASH_SET_LIMIT.
 */
void
bf_hash_set_add(BfHashSet *set, const BfHash *hashes, size_t n)
{
	set->length += n;
	if (set->nwords == 2)
		append_batch(set, hashes, n, 2);
	else
		append_batch(set, hashes, n, 4);

	/* Counting takes a pass over everything, so a set may overshoot by a quarter. */
	if (set->until_count >= n)
		set->until_count -= n;
	else
	{
		size_t room = BF_HASH_SET_LIMIT - bf_hash_set_count(set);

		set->until_count = Max(room, BF_HASH_SET_LIMIT / 4);
	}
}

/* The memory that the hashes take now, repeats included. */
size_t
bf_hash_set_bytes(const BfHashSet *set)
{
	return set->length * set->nwords * sizeof(uint64);
}

/* Remove all repeats and count the rest, or raise an error if they are too many. */
size_t
bf_hash_set_count(BfHashSet *set)
{
	for (uint32 i = 0; i < set->npartitions; i++)
		remove_repeats(set, &set->partitions[i]);
	if (set->length > BF_HASH_SET_LIMIT)
		ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
						errmsg("too many distinct keys to size a Bloom filter automatically"),
						errdetail("The limit is %d.", BF_HASH_SET_LIMIT),
						errhint("Give a capacity, as in bf_agg(key, 1e8).")));
	return set->length;
}

/* From now on, spend memory so that a count need look only at what was added since the last. */
void
bf_hash_set_expect_recounts(BfHashSet *set)
{
	set->keeps_indexes = true;
}

static pg_attribute_always_inline void
visit_partition(Partition *partition, size_t nwords, BfHashVisitor visitor, void *arg)
{
	BfHash batch[BF_BATCH];

	while (partition->visited < partition->length)
	{
		uint32 n = Min(partition->length - partition->visited, BF_BATCH);

		CHECK_FOR_INTERRUPTS();
		for (uint32 i = 0; i < n; i++)
		{
			prefetch_element(partition, partition->visited + i + 2 * CHUNK_LENGTH, nwords);
			batch[i] = (BfHash){{0}};
			memcpy(&batch[i], element(partition, partition->visited + i, nwords),
				   nwords * sizeof(uint64));
		}
		visitor(arg, batch, n);
		partition->visited += n;
	}

	/* Only the distinct ones count as visited, since removing repeats will move the others. */
	partition->visited = partition->distinct;
}

/* Visit at least the hashes that were added since the last visit. */
void
bf_hash_set_visit_new(BfHashSet *set, BfHashVisitor visitor, void *arg)
{
	for (uint32 i = 0; i < set->npartitions; i++)
	{
		if (set->nwords == 2)
			visit_partition(&set->partitions[i], 2, visitor, arg);
		else
			visit_partition(&set->partitions[i], 4, visitor, arg);
	}
}

/* Visit every hash, perhaps more than once. */
void
bf_hash_set_visit(BfHashSet *set, BfHashVisitor visitor, void *arg)
{
	for (uint32 i = 0; i < set->npartitions; i++)
		set->partitions[i].visited = 0;
	bf_hash_set_visit_new(set, visitor, arg);
}

/* Append the distinct hashes to a message, for another process of the same server. */
void
bf_hash_set_pack(BfHashSet *set, StringInfo out)
{
	size_t size = set->nwords * sizeof(uint64);

	enlargeStringInfo(out, (int) (bf_hash_set_count(set) * size));
	for (Partition *part = set->partitions; part < set->partitions + set->npartitions; part++)
	{
		CHECK_FOR_INTERRUPTS();
		for (uint32 i = 0; i < part->length; i += CHUNK_LENGTH)
			appendBinaryStringInfo(out, (char *) element(part, i, set->nwords),
								   (int) (Min(part->length - i, CHUNK_LENGTH) * size));
	}
}

/* Visit the hashes of a packed set, which takes up the rest of the message. */
void
bf_hash_set_unpack(StringInfo in, int nwords, BfHashVisitor visitor, void *arg)
{
	int size = nwords * (int) sizeof(uint64);
	BfHash batch[BF_BATCH];

	while (in->cursor < in->len)
	{
		size_t n = Min((size_t) ((in->len - in->cursor) / size), BF_BATCH);

		CHECK_FOR_INTERRUPTS();
		memset(batch, 0, n * sizeof(BfHash));
		for (size_t i = 0; i < n; i++)
			pq_copymsgbytes(in, (char *) &batch[i], size);
		visitor(arg, batch, n);
	}
}
