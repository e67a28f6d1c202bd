/*
 * cuckoo_slots.c
 *		Find, place and remove the fingerprints of a cuckoo filter.
 *
 * The same commands must give the same bytes as in Redis, so the order in which
 * layers, buckets and slots are tried is part of the format.
 */
#include "core/exchange/cuckoo_slots.h"

#include <inttypes.h>

#include "core/base/assert.h"
#include "core/base/bits.h"
#include "core/exchange/redis.h"

#define NFINGERPRINTS 255
#define FREE 0

/* The default of Redis's setting cf-max-expansions. */
#define MAX_EXPANSIONS 32

/* A fingerprint, and a number whose low bits pick one of its buckets in any layer. */
typedef struct Entry
{
	uint64_t home;
	uint8_t fingerprint;
} Entry;

/* A layer's slots. */
typedef struct Table
{
	uint8_t *slots;
	uint64_t buckets;
	uint32_t bucket_size;
} Table;

static inline Entry
entry_of(uint64_t digest)
{
	return (Entry){digest, (uint8_t) (digest % NFINGERPRINTS + 1)};
}

/* The same fingerprint in its other bucket.  Doing this twice leads back. */
static inline Entry
alternate(Entry entry)
{
	return (Entry){entry.home ^ (uint64_t) entry.fingerprint * BF_MURMUR32_M, entry.fingerprint};
}

static inline Table
table_of(const BfLayer *layer, const uint8_t *bits)
{
	return (Table){(uint8_t *) bits, layer->capacity / layer->options, layer->options};
}

static Table
newest_table(const BfFilter *filter)
{
	return table_of(&filter->newest, filter->data + filter->newest.offset);
}

static inline size_t
bucket_offset(Table table, Entry entry)
{
	Assert(table.buckets > 0 && (table.buckets & (table.buckets - 1)) == 0);
	return (entry.home & (table.buckets - 1)) * table.bucket_size;
}

static inline uint8_t *
bucket_of(Table table, Entry entry)
{
	return table.slots + bucket_offset(table, entry);
}

/* The first of an entry's slots that holds the value, or NULL. */
static uint8_t *
find_slot(Table table, Entry entry, uint8_t value)
{
	uint8_t *slot = memchr(bucket_of(table, entry), value, table.bucket_size);

	return slot != NULL ? slot :
						  memchr(bucket_of(table, alternate(entry)), value, table.bucket_size);
}

/*
 * Like find_slot(), but search all the layers, newest first.  Each older layer is smaller
 * by the growth factor, so it can be located without reading its descriptor.
 */
static uint8_t *
find_newest_slot(const BfFilter *filter, Entry entry, uint8_t value)
{
	Table table = newest_table(filter);
	uint8_t *slot = find_slot(table, entry, value);

	for (uint32_t older = filter->header.nlayers - 1; slot == NULL && older > 0; older--)
	{
		table.buckets /= filter->header.growth;
		table.slots -= bf_words_for_bits(table.buckets * table.bucket_size * 8) * 8;
		slot = find_slot(table, entry, value);
	}
	return slot;
}

static inline uint32_t
count_matches(const uint8_t *bucket, uint32_t size, uint8_t fingerprint)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < size; i++)
		count += bucket[i] == fingerprint;
	return count;
}

/* BfProbing.test for the cuckoo scheme. */
void
bf_cuckoo_test(const BfLayer *layer, const uint8_t *bits, const BfHash *hashes, size_t n,
			   bool *found)
{
	Table table = table_of(layer, bits);

	for (size_t i = 0; i < n; i++)
	{
		Entry entry = entry_of(bf_digest(&hashes[i]));

		found[i] = count_matches(bucket_of(table, entry), table.bucket_size, entry.fingerprint) +
					   count_matches(bucket_of(table, alternate(entry)), table.bucket_size,
									 entry.fingerprint) >
				   0;
	}
}

/*
 * Count a key's copies in a layer.  As in Redis, a slot counts twice if the key's two
 * buckets are the same one.
 */
uint64_t
bf_cuckoo_count(const BfLayer *layer, const BfHash *hash, BfFetch fetch, void *value)
{
	Table table = table_of(layer, NULL);
	Entry entry = entry_of(bf_digest(hash));
	uint64_t count = 0;

	for (int i = 0; i < BF_CUCKOO_HASHES; i++, entry = alternate(entry))
		count += count_matches(
			fetch(value, layer->offset + bucket_offset(table, entry), table.bucket_size),
			table.bucket_size, entry.fingerprint);
	return count;
}

/* How many of these n slots hold a fingerprint. */
uint64_t
bf_cuckoo_slots_used(const uint8_t *slots, size_t n)
{
	uint64_t used = 0;

	for (size_t i = 0; i < n; i++)
	{
		bf_poll_at(i + 1);
		used += slots[i] != FREE;
	}
	return used;
}

/*
 * An absent key is equally likely to be any entry, so the rate is the share of
 * entries that would be found.  A fingerprint answers for both of its buckets,
 * and its other copies in them add nothing.
 */
BfEstimate
bf_cuckoo_estimate(const BfLayer *layer, const uint8_t *bits)
{
	Table table = table_of(layer, bits);
	uint64_t found = 0;

	for (uint64_t i = 0; i < layer->capacity; i++)
	{
		Entry entry = {i / table.bucket_size, bits[i]};
		const uint8_t *here = bucket_of(table, entry);
		const uint8_t *other = bucket_of(table, alternate(entry));

		bf_poll_at(i);
		if (bits[i] != FREE &&
			find_slot(table, other < here ? alternate(entry) : entry, bits[i]) == bits + i)
			found += other == here ? 1 : 2;
	}
	return (BfEstimate){.bits_set = bf_bits_count(bits, bf_layer_size(layer)),
						.count = (double) bf_cuckoo_slots_used(bits, layer->capacity),
						.fpp = (double) found / (double) (table.buckets * NFINGERPRINTS)};
}

static void
swap_with_slot(Table table, Entry *hand, uint32_t iteration)
{
	uint8_t *slot = bucket_of(table, *hand) + iteration % table.bucket_size;
	uint8_t evicted = *slot;

	Assert(evicted != FREE);
	*slot = hand->fingerprint;
	hand->fingerprint = evicted;
}

/*
 * Place an entry by evicting others to their alternate buckets.  If no free slot turns
 * up, undo the moves and return false.
 */
static bool
place_by_evicting(Table table, Entry hand, uint32_t max_iterations)
{
	for (uint32_t i = 0; i < max_iterations; i++)
	{
		uint8_t *slot;

		swap_with_slot(table, &hand, i);
		hand = alternate(hand);
		if ((slot = memchr(bucket_of(table, hand), FREE, table.bucket_size)) != NULL)
		{
			*slot = hand.fingerprint;
			return true;
		}
	}
	for (uint32_t i = max_iterations; i > 0; i--)
	{
		hand = alternate(hand);
		swap_with_slot(table, &hand, i - 1);
	}
	return false;
}

static bool
refuse_growth(const BfFilter *filter, BfError *error)
{
	return bf_fail(error, BF_OVER_LIMIT, "Bloom filter cannot grow further",
				   "Rebuild it with a larger capacity, or with the scheme \"counting\".",
				   "A cuckoo filter with %" PRIu32 " layers takes no more keys.",
				   filter->header.nlayers);
}

/* Add a layer.  The counts of keys and removals move to it, as the newest layer keeps those. */
static bool
add_layer(BfFilter *filter, BfResize resize, BfError *error)
{
	BfLayer full = filter->newest;
	BfLayer next = bf_cuckoo_layer(full.capacity * filter->header.growth, full.options);

	if (filter->header.growth == 0)
		return bf_fail(
			error, BF_OVER_LIMIT, "Bloom filter is full",
			"Create it with a larger capacity, with growth => 1, or with the scheme \"counting\".",
			"A fixed cuckoo filter found no slot for a key, with %" PRIu64 " of its %" PRIu64
			" in use.",
			full.count, full.capacity);
	if (filter->header.nlayers == BF_MAX_LAYERS)
		return refuse_growth(filter, error);

	filter->newest.count = filter->newest.extra = 0;
	bf_filter_sync(filter);
	if (!bf_filter_append_layer(filter, &next, resize, error))
	{
		filter->newest = full;
		return false;
	}
	filter->newest.count = full.count;
	filter->newest.extra = full.extra;
	return true;
}

/*
 * Report a count that disagrees with the slots.  Opening a stored value does not check
 * for that, so an add or a removal may be the first to notice.
 */
static bool
fail_damaged(BfError *error)
{
	return bf_fail_bytes(error, "cuckoo", "The count of keys is not the number of slots in use.");
}

static bool
add_entry(BfFilter *filter, Entry entry, BfResize resize, BfError *error)
{
	uint8_t *slot;

	bf_poll();
	if (filter->newest.count >= filter->size)
		return fail_damaged(error);
	while ((slot = find_newest_slot(filter, entry, FREE)) == NULL &&
		   !place_by_evicting(newest_table(filter), entry, filter->header.extra))
		if (!add_layer(filter, resize, error))
			return false;
	if (slot != NULL)
		*slot = entry.fingerprint;
	filter->newest.count++;
	return true;
}

/*
 * Add keys as Redis's CF.INSERT does.  Like that command, check the number of layers
 * against MAX_EXPANSIONS only before the first key.
 */
bool
bf_cuckoo_add(BfFilter *filter, uint64_t *digests, size_t n, BfResize resize, BfError *error)
{
	size_t added = 0;

	if (filter->header.nlayers >= MAX_EXPANSIONS)
		return refuse_growth(filter, error);
	while (added < n && add_entry(filter, entry_of(digests[added]), resize, error))
		added++;
	bf_filter_sync(filter);
	return added == n;
}

/* Copy an entry of the newest layer to the oldest other that has a slot free for it. */
static bool
place_in_older(const BfFilter *filter, Entry entry)
{
	for (BfLayer layer = {0};
		 bf_next_layer(filter, &layer) && layer.number < filter->header.nlayers;)
	{
		uint8_t *slot = find_slot(table_of(&layer, filter->data + layer.offset), entry, FREE);

		if (slot != NULL)
		{
			*slot = entry.fingerprint;
			return true;
		}
	}
	return false;
}

/* Move what can be moved out of the newest layer, and tell whether that was everything. */
static bool
vacate_newest(const BfFilter *filter)
{
	Table table = newest_table(filter);
	bool vacated = true;

	for (uint64_t i = 0; i < filter->newest.capacity; i++)
	{
		bf_poll_at(i);
		if (table.slots[i] == FREE)
			continue;
		bf_poll();
		if (place_in_older(filter, (Entry){i / table.bucket_size, table.slots[i]}))
			table.slots[i] = FREE;
		else
			vacated = false;
	}
	return vacated;
}

static void
compact(BfFilter *filter)
{
	uint64_t used = filter->newest.count;

	while (filter->header.nlayers > 1 && vacate_newest(filter))
		bf_filter_drop_layer(filter);
	filter->newest.count = used;
	filter->newest.extra = 0;
}

/*
 * Remove one copy of each key, as Redis's CF.DEL does.  Once the removals exceed a tenth
 * of the remaining keys, compact the filter by moving entries into older layers.
 */
bool
bf_cuckoo_remove(BfFilter *filter, uint64_t *digests, size_t n, BfResize resize, BfError *error)
{
	for (size_t i = 0; i < n; i++)
	{
		Entry entry = entry_of(digests[i]);
		uint8_t *slot = find_newest_slot(filter, entry, entry.fingerprint);

		bf_poll();
		if (slot == NULL)
			continue;
		if (filter->newest.count == 0)
			return fail_damaged(error);
		*slot = FREE;
		filter->newest.count--;
		if (++filter->newest.extra > filter->newest.count / 10 && filter->header.nlayers > 1)
			compact(filter);
	}
	bf_filter_sync(filter);
	return true;
}
