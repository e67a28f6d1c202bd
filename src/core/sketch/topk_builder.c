/*
 * topk_builder.c
 *		Count the most frequent keys in bounded memory.
 *
 * This is the algorithm of Misra and Gries (1982), merged as in Agarwal and
 * others, "Mergeable Summaries" (2012).  Rather than take from every counter
 * when there are too many, it raises a floor under them, max_error, which is
 * the most that a key which is not held can have had.  A new key starts from
 * that floor and records it as its error, as in Space-Saving.  So a key that
 * has been held from the start is counted exactly.
 *
 * With m counters, 2m keys are let in.  Then the floor rises to the (m + 1)th
 * count, and only the first m stay.  That is a few passes over an array for
 * every m new keys, with no heap to keep in order, and a weight costs nothing.
 *
 * Raising the floor by d reduces (count - max_error) by d for at least m + 1 keys.  Hence
 *
 *		(m + 1) * max_error + the sum of (count - max_error) <= total
 *
 * which bounds the error.  It is linear, so it also holds for a merge.  It
 * stays true for a smaller m, so a merge takes the smaller number of counters.
 */
#include "core/sketch/topk_builder.h"

#include "core/base/bits.h"
#include "core/base/hash.h"

/* A builder starts small, since an aggregate may have many groups with few keys each. */
#define FIRST_CAPACITY 4
#define FIRST_KEYS_SIZE 56

/* At this load, few searches look at a second slot. */
#define SLOTS_PER_KEY 4

/* A builder holds up to twice as many keys as it will store, so it may need twice the bytes. */
#define MAX_KEYS_SIZE ((size_t) (2 * BF_MAX_BYTES))

static void
rebuild_slots(BfTopkBuilder *builder)
{
	uint32_t *slots = builder->slots;
	uint32_t mask = builder->slot_mask;

	Assert((mask & (mask + 1)) == 0 &&
		   (size_t) builder->header.nheld * SLOTS_PER_KEY <= (size_t) mask + 1);
	bf_bits_clear((uint8_t *) slots, ((size_t) mask + 1) * sizeof(uint32_t));
	for (uint32_t i = 0, n = builder->header.nheld; i < n; i++)
	{
		uint32_t slot = builder->held[i].hash & mask;

		bf_sketch_poll(i);
		while (slots[slot] != 0)
			slot = (slot + 1) & mask;
		slots[slot] = i + 1;
	}
}

/* Make room for this many keys, or as many as are ever held. */
static void
grow(BfTopkBuilder *builder, uint32_t capacity)
{
	uint32_t most = 2 * builder->header.counters;
	size_t nslots = SLOTS_PER_KEY;

	builder->capacity = capacity < most ? capacity : most;
	while (nslots < (size_t) builder->capacity * SLOTS_PER_KEY)
		nslots *= 2;
	builder->held = (BfCounter *) builder->resize((uint8_t *) builder->held,
												  builder->capacity * sizeof(BfCounter));
	builder->slots =
		(uint32_t *) builder->resize((uint8_t *) builder->slots, nslots * sizeof(uint32_t));
	builder->slot_mask = (uint32_t) (nslots - 1);
	rebuild_slots(builder);
}

/*
 * Start with no keys, and the shape of this header.  The caller sets the builder's
 * kind of key.  The allocator must align memory as malloc() does.
 */
void
bf_topk_builder_init(BfTopkBuilder *builder, const BfSketchHeader *shape, BfResize resize)
{
	*builder = (BfTopkBuilder){.header = {.k = shape->k, .counters = shape->counters},
							   .resize = resize,
							   .keys = resize(NULL, FIRST_KEYS_SIZE),
							   .keys_size = FIRST_KEYS_SIZE};
	grow(builder, FIRST_CAPACITY);
}

/*
 * Estimate the most memory that a builder needs for this many distinct keys of this average
 * length.  This allows for its arrays being half empty.
 */
double
bf_topk_builder_estimate_memory(const BfSketchHeader *shape, double nkeys, double key_len)
{
	double most = 2.0 * shape->counters;
	double room = nkeys < FIRST_CAPACITY ? FIRST_CAPACITY : 2 * nkeys;

	room = room < most ? room : most;
	return sizeof(BfTopkBuilder) +
		   room * (sizeof(BfCounter) + 2 * SLOTS_PER_KEY * sizeof(uint32_t) + 2 * key_len);
}

/* The number of keys whose count is above the threshold. */
uint32_t
bf_topk_builder_count_above(const BfTopkBuilder *builder, uint64_t threshold)
{
	uint32_t above = 0;

	bf_poll();
	for (uint32_t i = 0; i < builder->header.nheld; i++)
		above += builder->held[i].count > threshold;
	return above;
}

/*
 * Return the lowest floor that leaves no more keys above it than there are counters.  It is
 * nearly always just over max_error, so search from there in doubling steps, and then bisect.
 */
uint64_t
bf_topk_builder_cutoff(const BfTopkBuilder *builder)
{
	uint64_t low = builder->header.max_error;
	uint64_t high = low;

	for (uint64_t step = 1; bf_topk_builder_count_above(builder, high) > builder->header.counters;
		 step *= 2)
	{
		low = high + 1;
		high += step;
	}
	while (low < high)
	{
		uint64_t middle = low + (high - low) / 2;

		if (bf_topk_builder_count_above(builder, middle) > builder->header.counters)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/*
 * Raise the floor, and keep only as many keys as there are counters.  Keys whose count equals the
 * new floor could all be dropped, but then a sketch whose keys each appeared once might have none
 * to list.
 */
static void
purge(BfTopkBuilder *builder)
{
	uint64_t cutoff = bf_topk_builder_cutoff(builder);
	uint32_t ties = builder->header.counters - bf_topk_builder_count_above(builder, cutoff);
	uint32_t kept = 0;
	uint32_t used = 0;

	for (uint32_t i = 0, n = builder->header.nheld; i < n; i++)
	{
		BfCounter counter = builder->held[i];

		bf_sketch_poll(i);
		if (counter.count < cutoff || (counter.count == cutoff && ties == 0))
			continue;
		ties -= counter.count == cutoff;
		if (counter.key_start != used)
			memmove(builder->keys + used, builder->keys + counter.key_start, counter.key_len);
		counter.key_start = used;
		used += counter.key_len;
		builder->held[kept++] = counter;
	}
	Assert(kept == builder->header.counters && cutoff >= builder->header.max_error);
	builder->header.max_error = cutoff;
	builder->header.nheld = kept;
	builder->keys_used = used;
	rebuild_slots(builder);
}

static BF_NOINLINE bool
make_room(BfTopkBuilder *builder, size_t key_len, BfError *error)
{
	size_t needed;

	if (key_len > BF_TOPK_MAX_KEY_LENGTH)
		return bf_fail(error, BF_OVER_LIMIT, "key is too long for a top-k sketch",
					   "Shorten the keys, as with left(key, 1000), or count their hashes.",
					   "The key has %zu bytes, and the limit is %d.", key_len,
					   BF_TOPK_MAX_KEY_LENGTH);

	if (builder->header.nheld == 2 * builder->header.counters)
		purge(builder);
	else if (builder->header.nheld == builder->capacity)
		grow(builder, 2 * builder->capacity);

	needed = builder->keys_used + key_len;
	if (needed > MAX_KEYS_SIZE)
		return bf_fail(error, BF_OVER_LIMIT, "top-k sketch would be too large",
					   "Ask for fewer counters, or shorten the keys.",
					   "The keys being counted take more than %zu bytes.", MAX_KEYS_SIZE);
	if (needed > builder->keys_size)
	{
		builder->keys_size = 2 * needed < MAX_KEYS_SIZE ? 2 * needed : MAX_KEYS_SIZE;
		builder->keys = builder->resize(builder->keys, builder->keys_size);
	}
	return true;
}

/* The slot that has the key, or else the free one where it belongs. */
BF_INLINE uint32_t *
find_slot(const BfTopkBuilder *builder, BfKey key, uint32_t hash)
{
	for (uint32_t i = hash;; i++)
	{
		uint32_t *slot = &builder->slots[i & builder->slot_mask];
		const BfCounter *counter;

		if (*slot == 0)
			return slot;
		counter = &builder->held[*slot - 1];
		if (counter->hash == hash && counter->key_len == key.len &&
			memcmp(builder->keys + counter->key_start, key.bytes, key.len) == 0)
			return slot;
	}
}

/* A key's counter, which starts at the floor if it is new.  Returns NULL on failure. */
BF_INLINE BfCounter *
counter_for(BfTopkBuilder *builder, BfKey key, BfError *error)
{
	uint32_t hash = (uint32_t) XXH3_64bits(key.bytes, key.len);
	uint32_t *slot = find_slot(builder, key, hash);
	BfCounter *counter;

	if (*slot != 0)
		return &builder->held[*slot - 1];

	if (builder->header.nheld == builder->capacity ||
		key.len > builder->keys_size - builder->keys_used || key.len > BF_TOPK_MAX_KEY_LENGTH)
	{
		if (!make_room(builder, key.len, error))
			return NULL;
		slot = find_slot(builder, key, hash);
	}
	Assert(builder->header.nheld < builder->capacity &&
		   key.len <= builder->keys_size - builder->keys_used);
	counter = &builder->held[builder->header.nheld++];
	*slot = builder->header.nheld;
	*counter = (BfCounter){.count = builder->header.max_error,
						   .error = builder->header.max_error,
						   .hash = hash,
						   .key_start = (uint32_t) builder->keys_used,
						   .key_len = (uint32_t) key.len};
	memcpy(builder->keys + builder->keys_used, key.bytes, key.len);
	builder->keys_used += key.len;
	return counter;
}

/* Count a key, given as the bytes of bf_topk_key().  After a failure, the builder is unusable. */
__attribute__((flatten)) bool
bf_topk_builder_add(BfTopkBuilder *builder, BfKey key, uint64_t weight, BfError *error)
{
	BfCounter *counter;

	if (weight == 0)
		return true;
	if (!bf_sketch_add_to_total(&builder->header, weight, error))
		return false;
	counter = counter_for(builder, key, error);
	if (counter == NULL)
		return false;
	counter->count += weight;
	return true;
}

/*
 * Merge a sketch, which must not be the empty one, into the builder.  First every key gains the
 * sketch's max_error, the most that it can have had there without being held.  Then the keys that
 * the sketch does hold are corrected to their own counts.  They come in order of key, which
 * spares sorting later.  For the error bound to hold, the builder must have no more counters than
 * the sketch by the time it is stored.
 */
bool
bf_topk_builder_absorb(BfTopkBuilder *builder, const BfSketch *sketch, BfError *error)
{
	uint64_t unseen = sketch->header.max_error;

	/* A damaged body must not be passed on as a sound one. */
	if (!bf_topk_type.frame.validate(sketch->data, sketch->size, error) ||
		!bf_sketch_merge_headers(&builder->header, &sketch->header, error))
		return false;

	builder->header.max_error += unseen;
	for (uint32_t i = 0; i < builder->header.nheld; i++)
	{
		builder->held[i].count += unseen;
		builder->held[i].error += unseen;
	}

	if (builder->capacity <= sketch->header.nheld)
		grow(builder, 2 * sketch->header.nheld);
	for (uint32_t position = 0; position < sketch->header.nheld; position++)
	{
		BfTopkEntry entry;
		BfCounter *counter;
		uint32_t rank;

		bf_sketch_poll(position);
		if (!bf_topk_entry_by_key(sketch, position, &entry, &rank, error))
			return false;
		counter = counter_for(builder, entry.key, error);
		if (counter == NULL)
			return false;
		counter->count += entry.count - unseen;
		counter->error -= unseen - entry.error;
		Assert(counter->error < counter->count && counter->error <= builder->header.max_error);
	}
	return true;
}
