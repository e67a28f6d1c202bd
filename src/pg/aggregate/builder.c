/*
 * builder.c
 *		Collect one group's keys into a filter.
 *
 * A group starts by holding its keys' hashes, and gets a filter only once they
 * take more memory than it would.  So a hash aggregate can hold very many small
 * groups, however large their filters will be.  With automatic sizing the hashes
 * are held to the end, when their number is known.  A counting filter grows with
 * its keys, so its hashes go straight to a collector (collector.c).
 *
 * A window aggregate goes on adding keys after each result.  So producing one
 * may rearrange a builder, but must not change which keys it holds.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "libpq/pqformat.h"
#include "miscadmin.h"

#include "core/base/bits.h"
#include "core/filter/merge.h"
#include "core/schemes/blocked_model.h"
#include "pg/aggregate/builder.h"
#include "pg/aggregate/collector.h"
#include "pg/aggregate/hash_set.h"
#include "pg/base/aligned.h"
#include "pg/base/errors.h"
#include "pg/filter/create.h"
#include "pg/filter/value.h"

/* A group gets a queue after this many rows, so that small groups stay small. */
#define ROWS_BEFORE_QUEUE 512

/* The bytes of a builder and of a set that has only a few hashes. */
#define SMALLEST_FOOTPRINT 640

struct BfBuilder
{
	BfSizing sizing;

	/*
	 * Single rows are gathered into batches, whose cache misses overlap.  Keys
	 * that are passed by value are queued as they are, and then hashed
	 * together.  Others are gone by the next row, so their hashes are queued.
	 */
	Datum *queued_keys;
	BfHash *queued_hashes;
	uint32 nqueued;
	uint32 nrows; /* counted only until there is a queue */
	BfHasher *hasher;

	/* The filter's shape and kind of key.  With automatic sizing, only the kind is final. */
	BfShape shape;

	/* The keys are in the first of these that is not NULL. */
	BfCollector *collector;
	BfHashSet *set;
	BfFilter *filter;

	/*
	 * A window that is sized automatically keeps both the set and the filter, and
	 * brings the filter up to date for each result.  The filter's shape is right
	 * for up to this many keys.
	 */
	uint64 filter_room;
	bool gave_result;

	MemoryContext context;
};

StaticAssertDecl(offsetof(BfBuilder, sizing) == 0, "bf_builder_sizing() needs the sizing first");

/* The start of a packed builder.  Its filter's bits, its hash set or a counting filter follow. */
typedef struct PackedHeader
{
	uint8 scheme_id;
	bool automatic;
	bool has_filter;
	double capacity;
	double fpp;
	BfKind kind;
	uint64 row_signature;
} PackedHeader;

static int
hash_words(const BfSizing *sizing)
{
	return sizing->scheme == bf_default_scheme ? 2 : 4;
}

/* Start an empty builder in a memory context.  Raises an error if the sizing is not valid. */
BfBuilder *
bf_builder_create(const BfSizing *sizing, MemoryContext context)
{
	BfBuilder *builder = MemoryContextAllocZero(context, sizeof(BfBuilder));
	BfError error;

	if (!bf_require_merging(sizing->scheme, "cannot aggregate into a Bloom filter of this scheme",
							&error))
		bf_raise(&error);
	if (sizing->automatic && sizing->scheme != bf_default_scheme)
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				 errmsg("a %s Bloom filter cannot be sized automatically", sizing->scheme->name),
				 errhint("Give a capacity.")));
	builder->shape = bf_shape(sizing->scheme, sizing->capacity, sizing->fpp, 0);
	if (!bf_check_size(&builder->shape.header, bf_layer_size(&builder->shape.layer), &error))
		bf_raise(&error);

	builder->sizing = *sizing;
	builder->context = context;
	if (sizing->scheme->tallies != NULL)
		builder->collector = bf_collector_create(&builder->shape, context);
	else
		builder->set = bf_hash_set_create(context, hash_words(sizing));
	return builder;
}

/* The most bytes that a builder should take for this many rows.  Raises no error. */
double
bf_builder_estimate_memory(const BfSizing *sizing, double rows)
{
	double bytes = 1.25 * rows * hash_words(sizing) * sizeof(uint64);
	BfShape shape;
	BfError error;

	if (!sizing->automatic &&
		bf_shape_for_capacity(&shape, sizing->scheme, sizing->capacity, sizing->fpp, 0, &error))
		bytes = sizing->scheme->tallies != NULL ? bf_collector_estimate_memory(&shape, rows) :
												  Min(bytes, (double) bf_layer_size(&shape.layer));
	if (rows >= ROWS_BEFORE_QUEUE)
		bytes += BF_BATCH * sizeof(BfHash);
	return SMALLEST_FOOTPRINT + bytes;
}

/*
 * Allocate a filter whose blocks are aligned to cache lines.  The pointer to pfree() is stored
 * just before the filter, for free_aligned().
 */
static uint8_t *
allocate_aligned(uint8_t *old, size_t size)
{
	void *chunk;
	uint8_t *start =
		bf_allocate_aligned(CurrentMemoryContext, sizeof(chunk) + size,
							sizeof(chunk) + BF_HEADER_SIZE + BF_DESCRIPTOR_SIZE, &chunk);

	Assert(old == NULL);
	memcpy(start, &chunk, sizeof(chunk));
	return start + sizeof(chunk);
}

static void
free_aligned(const uint8_t *data)
{
	void *chunk;

	memcpy(&chunk, data - sizeof(chunk), sizeof(chunk));
	pfree(chunk);
}

static void
add_to_filter(void *filter, const BfHash *hashes, size_t n)
{
	bf_filter_set_bits(filter, hashes, n);
}

/* Give the builder a filter of the hashes in its set, in place of any that it had. */
static void
make_filter(BfBuilder *builder, const BfShape *shape)
{
	MemoryContext caller_context = MemoryContextSwitchTo(builder->context);
	BfError error;

	if (builder->filter == NULL)
		builder->filter = palloc(sizeof(BfFilter));
	else
		free_aligned(builder->filter->data);
	if (!bf_filter_create(builder->filter, shape, allocate_aligned, &error))
		bf_raise(&error);
	MemoryContextSwitchTo(caller_context);
	bf_hash_set_visit(builder->set, add_to_filter, builder->filter);
}

static void
replace_set_by_filter(BfBuilder *builder)
{
	Assert(builder->set != NULL && !builder->sizing.automatic);
	make_filter(builder, &builder->shape);
	bf_hash_set_free(builder->set);
	builder->set = NULL;
}

/* Add hashes to the builder's collector, set or filter. */
static void
add_hashes(void *arg, const BfHash *hashes, size_t n)
{
	BfBuilder *builder = arg;

	Assert(builder->collector != NULL ? builder->set == NULL && builder->filter == NULL :
										builder->set != NULL || builder->filter != NULL);
	if (builder->collector != NULL)
		bf_collector_add(builder->collector, hashes, n);
	else if (builder->set == NULL)
		bf_filter_set_bits(builder->filter, hashes, n);
	else
	{
		bf_hash_set_add(builder->set, hashes, n);
		if (!builder->sizing.automatic &&
			bf_hash_set_bytes(builder->set) >= bf_layer_size(&builder->shape.layer))
			replace_set_by_filter(builder);
	}
}

/* Add any number of keys, under the same rules as bf_builder_add_row(). */
void
bf_builder_add_batch(BfBuilder *builder, BfHasher *hasher, const Datum *keys, size_t n)
{
	BfHash hashes[BF_BATCH];

	for (size_t i = 0; i < n; i += BF_BATCH)
	{
		size_t count = Min(n - i, BF_BATCH);

		bf_hash_keys_to_add(hasher, &builder->shape.header, keys + i, count, hashes);
		add_hashes(builder, hashes, count);
	}
}

static pg_noinline void
empty_queue(BfBuilder *builder)
{
	if (builder->queued_keys != NULL)
		bf_builder_add_batch(builder, builder->hasher, builder->queued_keys, builder->nqueued);
	else if (builder->queued_hashes != NULL)
		add_hashes(builder, builder->queued_hashes, builder->nqueued);
	builder->nqueued = 0;
}

static pg_noinline void
add_without_queue(BfBuilder *builder, BfHasher *hasher, Datum key)
{
	bf_builder_add_batch(builder, hasher, &key, 1);
	if (++builder->nrows < ROWS_BEFORE_QUEUE)
		return;

	builder->hasher = hasher;
	if (bf_key_is_by_value(&hasher->reader))
		builder->queued_keys = MemoryContextAlloc(builder->context, BF_BATCH * sizeof(Datum));
	else
		builder->queued_hashes = MemoryContextAlloc(builder->context, BF_BATCH * sizeof(BfHash));
}

static pg_noinline void
hash_row(BfBuilder *builder, BfHasher *hasher, Datum value, BfHash *hash)
{
	BfHeader *header = &builder->shape.header;
	BfKey key = {0};

	if (unlikely(!bf_hasher_try_read(hasher, header, value, &key) ||
				 !header->scheme->keys.hash(header, hasher->reader.type, &key, 1, hash)))
		bf_hash_keys_to_add(hasher, header, &value, 1, hash);
}

/*
 * Add a key that is not NULL.  All keys must come through one hasher, which
 * outlasts the builder.
 */
void
bf_builder_add_row(BfBuilder *builder, BfHasher *hasher, Datum key)
{
	Assert(builder->nqueued < BF_BATCH);
	Assert(builder->hasher == NULL || builder->hasher == hasher);
	if (builder->queued_keys != NULL)
		builder->queued_keys[builder->nqueued++] = key;
	else if (builder->queued_hashes != NULL)
		hash_row(builder, hasher, key, &builder->queued_hashes[builder->nqueued++]);
	else
		add_without_queue(builder, hasher, key);

	if (unlikely(builder->nqueued == BF_BATCH))
		empty_queue(builder);
}

/* The shape for the distinct keys so far. */
static BfShape
automatic_shape(BfBuilder *builder)
{
	BfShape shape = bf_shape(builder->sizing.scheme, (double) bf_hash_set_count(builder->set),
							 builder->sizing.fpp, 0);

	shape.header.kind = builder->shape.header.kind;
	shape.header.row_signature = builder->shape.header.row_signature;
	return shape;
}

/*
 * Bring a running window's filter up to date.  Rebuilding it for each result would take time in
 * proportion to all the rows so far.  But the number of blocks changes only 128 times as the keys
 * double, and in between the new keys need only be added.
 */
static void
update_running_filter(BfBuilder *builder)
{
	size_t count;

	Assert(builder->set != NULL && builder->sizing.automatic);
	bf_hash_set_expect_recounts(builder->set);
	count = bf_hash_set_count(builder->set);
	if (count > builder->filter_room)
	{
		BfShape shape = automatic_shape(builder);

		make_filter(builder, &shape);
		builder->filter_room = bf_blocked_keys_for(shape.layer.bits / BF_BLOCK_BITS,
												   shape.layer.hashes, shape.layer.fpp);
	}
	else
		bf_hash_set_visit_new(builder->set, add_to_filter, builder->filter);
	builder->filter->header.capacity = builder->filter->newest.capacity = count;
}

/* A filter of the keys so far, in the current memory context.  More may be added afterwards. */
Datum
bf_builder_result(BfBuilder *builder)
{
	const BfFilter *filter;
	BfFilter result;

	if (builder->shape.header.kind == BF_KIND_NONE)
		return bf_value_empty();
	empty_queue(builder);

	/* Only a window asks for a second result, and it will want more, so keep a filter ready. */
	if (builder->gave_result && builder->sizing.automatic)
		update_running_filter(builder);
	else if (builder->gave_result && builder->set != NULL)
		replace_set_by_filter(builder);
	builder->gave_result = true;

	filter = builder->collector != NULL ? bf_collector_filter(builder->collector) : builder->filter;
	if (filter != NULL)
	{
		result = *filter;
		result.data = bf_resize_value(NULL, result.size);
		bf_bits_copy(result.data, filter->data, result.size);
	}
	else
	{
		BfShape shape = builder->sizing.automatic ? automatic_shape(builder) : builder->shape;

		bf_create_value(&result, &shape);
		bf_hash_set_visit(builder->set, add_to_filter, &result);
	}
	bf_filter_recount(&result);
	return bf_value_datum(&result);
}

/* Pack a parallel worker's builder for bf_builder_absorb().  The form is never stored. */
bytea *
bf_builder_pack(BfBuilder *builder)
{
	PackedHeader header;
	StringInfoData out;

	empty_queue(builder);
	memset(&header, 0, sizeof(header));
	header.scheme_id = builder->sizing.scheme->id;
	header.automatic = builder->sizing.automatic;
	header.has_filter = builder->set == NULL;
	header.capacity = builder->sizing.capacity;
	header.fpp = builder->sizing.fpp;
	header.kind = builder->shape.header.kind;
	header.row_signature = builder->shape.header.row_signature;

	pq_begintypsend(&out);
	pq_sendbytes(&out, (char *) &header, sizeof(header));
	if (builder->collector != NULL)
	{
		const BfFilter *filter = bf_collector_filter(builder->collector);

		pq_sendbytes(&out, (char *) filter->data, (int) filter->size);
	}
	else if (header.has_filter)
		pq_sendbytes(&out, (char *) builder->filter->data + builder->filter->newest.offset,
					 (int) bf_layer_size(&builder->shape.layer));
	else
		bf_hash_set_pack(builder->set, &out);
	return pq_endtypsend(&out);
}

static StringInfoData
open_packed(const bytea *packed, PackedHeader *header)
{
	StringInfoData in = {.data = VARDATA_ANY(packed), .len = (int) VARSIZE_ANY_EXHDR(packed)};

	pq_copymsgbytes(&in, (char *) header, sizeof(PackedHeader));
	return in;
}

/* The sizing of a builder that bf_builder_pack() has packed. */
BfSizing
bf_packed_sizing(const bytea *packed)
{
	PackedHeader header;

	open_packed(packed, &header);
	return (BfSizing){bf_scheme_by_id(header.scheme_id), header.automatic, header.capacity,
					  header.fpp};
}

/* Take in the keys of a packed builder of the same sizing. */
void
bf_builder_absorb(BfBuilder *builder, const bytea *packed)
{
	BfHeader *ours = &builder->shape.header;
	PackedHeader theirs;
	StringInfoData in = open_packed(packed, &theirs);

	if (theirs.kind == BF_KIND_NONE)
		return;
	if (ours->kind != BF_KIND_NONE && ours->row_signature != theirs.row_signature)
		bf_key_refuse_fields(&bf_filter_holder);
	ours->kind = theirs.kind;
	ours->row_signature = theirs.row_signature;

	if (builder->collector != NULL)
	{
		BfFilter filter;

		bf_value_open(&filter, in.data + in.cursor, (size_t) (in.len - in.cursor));
		bf_collector_merge(builder->collector, &filter);
		return;
	}
	if (!theirs.has_filter)
	{
		bf_hash_set_unpack(&in, hash_words(&builder->sizing), add_hashes, builder);
		return;
	}
	if (builder->set != NULL)
		replace_set_by_filter(builder);
	Assert((uint64) (in.len - in.cursor) == bf_layer_size(&builder->filter->newest));
	bf_bits_or(builder->filter->data + builder->filter->newest.offset,
			   (const uint8_t *) in.data + in.cursor, (size_t) (in.len - in.cursor));
}
