/*
 * builder.c
 *		Collect one group's keys into a filter.
 *
 * Hashes are first gathered in a buffer.  That lets their blocks be
 * prefetched, and it means that a group with few keys never has a filter until
 * it is finished, so a hash aggregate can hold very many such groups.
 *
 * A window aggregate goes on adding keys after each result.  So producing one
 * may rearrange a builder, but must not change which keys it holds.
 */
#include "postgres.h"

#include "compat.h"

#include "miscadmin.h"

#include "aligned.h"
#include "builder.h"
#include "core/bits.h"
#include "create.h"
#include "errors.h"
#include "value.h"

#define FIRST_PENDING_ROOM 4

/* How a parallel worker's builder starts.  Pending hashes follow, then the rest. */
typedef struct Packed
{
	uint8 scheme_id;
	bool automatic;
	double capacity;
	double fpp;
	BfKind kind;
	uint64 fingerprint;
	uint32 npending;
} Packed;

BfBuilder *
bf_builder_create(const BfSizing *sizing, MemoryContext context)
{
	BfBuilder *builder = MemoryContextAllocZero(context, sizeof(BfBuilder));
	BfError error;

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
	builder->pending_room = FIRST_PENDING_ROOM;
	builder->pending = MemoryContextAlloc(context, FIRST_PENDING_ROOM * sizeof(BfHash));
	return builder;
}

/* Never asked to resize, since an aggregate's filter does not grow. */
static uint8_t *
allocate_aligned(uint8_t *old, size_t size)
{
	return bf_allocate_aligned(CurrentMemoryContext, size, bf_head_size(1), NULL);
}

static void
start_filter(BfBuilder *builder)
{
	MemoryContext caller_context = MemoryContextSwitchTo(builder->context);
	BfError error;

	builder->filter = palloc(sizeof(BfFilter));
	if (!bf_filter_create(builder->filter, &builder->shape, allocate_aligned, &error))
		bf_raise(&error);
	MemoryContextSwitchTo(caller_context);
}

static void
remove_pending_repeats(BfBuilder *builder)
{
	uint16 slots[4 * BF_BATCH]; /* 1 + the index of a hash that was kept, or 0 */
	size_t nslots = 4 * (size_t) builder->pending_room;
	BfHash *hashes = builder->pending;
	uint16 kept = 0;

	memset(slots, 0, nslots * sizeof(uint16));
	for (uint32 i = 0; i < builder->npending; i++)
	{
		size_t slot = hashes[i].word[0] & (nslots - 1);

		while (slots[slot] != 0 &&
			   memcmp(&hashes[slots[slot] - 1], &hashes[i], sizeof(BfHash)) != 0)
			slot = (slot + 1) & (nslots - 1);
		if (slots[slot] == 0)
		{
			hashes[kept++] = hashes[i];
			slots[slot] = kept;
		}
	}
	builder->npending = kept;
}

static inline bool
is_large(const BfBuilder *builder)
{
	return builder->filter != NULL || builder->set != NULL;
}

static void
pass_on(BfBuilder *builder, const BfHash *hashes, size_t n)
{
	if (builder->filter != NULL)
		bf_filter_overfill(builder->filter, hashes, n);
	else
		bf_hash_set_add(builder->set, hashes, n);
}

void
bf_builder_hash_waiting(BfBuilder *builder)
{
	BfHash hashes[BF_BATCH];

	bf_key_hash_to_add(builder->reader, &builder->shape.header, builder->waiting, builder->nwaiting,
					   hashes);
	pass_on(builder, hashes, builder->nwaiting);
	builder->nwaiting = 0;
}

/* Move the pending hashes on if there is somewhere for them, or else thin them out. */
static void
settle_pending(BfBuilder *builder)
{
	if (!is_large(builder))
	{
		remove_pending_repeats(builder);
		return;
	}
	pass_on(builder, builder->pending, builder->npending);
	builder->npending = 0;
	if (builder->nwaiting > 0)
		bf_builder_hash_waiting(builder);
}

/* The buffer grows up to a batch, but not beyond the size of the filter it stands in for. */
static void
make_room(BfBuilder *builder)
{
	size_t doubled = 2 * sizeof(BfHash) * builder->pending_room;

	settle_pending(builder);
	if (builder->npending <= builder->pending_room / 2)
		return;

	if (builder->pending_room < BF_BATCH &&
		(builder->sizing.automatic || doubled <= bf_layer_size(&builder->shape.layer)))
	{
		builder->pending = repalloc(builder->pending, doubled);
		builder->pending_room *= 2;
		return;
	}

	if (builder->sizing.automatic)
		builder->set = bf_hash_set_create(builder->context);
	else
		start_filter(builder);
	settle_pending(builder);
}

/* Where to put the next hash.  The caller then increments npending. */
static inline BfHash *
next_pending(BfBuilder *builder)
{
	if (builder->npending == builder->pending_room)
		make_room(builder);
	return &builder->pending[builder->npending];
}

/* The reader must outlast the builder. */
void
bf_builder_add(BfBuilder *builder, BfKeyReader *reader, Datum key)
{
	bf_key_hash_to_add(reader, &builder->shape.header, &key, 1, next_pending(builder));
	builder->npending++;

	if (builder->pending_room == BF_BATCH && is_large(builder) && builder->waiting == NULL &&
		reader->form <= BF_FORM_FLOAT8 && FLOAT8PASSBYVAL)
	{
		builder->waiting = MemoryContextAlloc(builder->context, BF_BATCH * sizeof(Datum));
		builder->reader = reader;
	}
}

static void
add_to_filter(const BfShortHash *hashes, size_t n, void *filter)
{
	BfHash batch[BF_BATCH];

	for (size_t i = 0; i < n; i++)
		batch[i] = bf_lengthen(hashes[i]);
	bf_filter_overfill(filter, batch, n);
}

Datum
bf_builder_result(BfBuilder *builder)
{
	BfShape shape = builder->shape;
	BfFilter result;

	if (shape.header.kind == BF_KIND_NONE)
		return bf_value_empty();

	settle_pending(builder);
	if (builder->sizing.automatic)
	{
		size_t count = builder->set != NULL ? bf_hash_set_count(builder->set) : builder->npending;

		shape = bf_shape(builder->sizing.scheme, (double) count, builder->sizing.fpp, 0);
		shape.header.kind = builder->shape.header.kind;
		shape.header.fingerprint = builder->shape.header.fingerprint;
	}

	if (builder->filter != NULL)
	{
		result = *builder->filter;
		result.data = bf_resize_value(NULL, result.size);
		bf_bits_copy(result.data, builder->filter->data, result.size);
	}
	else
		bf_create_value(&result, &shape);
	if (builder->set != NULL)
		bf_hash_set_visit(builder->set, add_to_filter, &result);
	bf_filter_overfill(&result, builder->pending, builder->npending);
	bf_filter_recount(&result);
	return bf_value_datum(&result);
}

static void
put(char **cursor, const void *data, size_t size)
{
	bf_bits_copy((uint8_t *) *cursor, data, size);
	*cursor += size;
}

static void
put_short_hashes(const BfShortHash *hashes, size_t n, void *cursor)
{
	put(cursor, hashes, n * sizeof(BfShortHash));
}

/* The result only ever goes to another process of the same server. */
bytea *
bf_builder_pack(BfBuilder *builder)
{
	Packed packed;
	size_t rest = 0;
	bytea *result;
	char *cursor;

	settle_pending(builder);
	if (builder->filter != NULL)
		rest = bf_layer_size(&builder->shape.layer);
	else if (builder->set != NULL)
		rest = bf_hash_set_count(builder->set) * sizeof(BfShortHash);

	memset(&packed, 0, sizeof(packed));
	packed.scheme_id = builder->sizing.scheme->id;
	packed.automatic = builder->sizing.automatic;
	packed.capacity = builder->sizing.capacity;
	packed.fpp = builder->sizing.fpp;
	packed.kind = builder->shape.header.kind;
	packed.fingerprint = builder->shape.header.fingerprint;
	packed.npending = builder->npending;

	result = bf_new_bytea(sizeof(packed) + packed.npending * sizeof(BfHash) + rest);
	cursor = VARDATA(result);
	put(&cursor, &packed, sizeof(packed));
	put(&cursor, builder->pending, packed.npending * sizeof(BfHash));
	if (builder->filter != NULL)
		put(&cursor, builder->filter->data + builder->filter->newest.offset, rest);
	else if (builder->set != NULL)
		bf_hash_set_visit(builder->set, put_short_hashes, &cursor);
	return result;
}

BfSizing
bf_packed_sizing(const bytea *data)
{
	Packed packed;

	memcpy(&packed, VARDATA_ANY(data), sizeof(packed));
	return (BfSizing){bf_scheme_by_id(packed.scheme_id), packed.automatic, packed.capacity,
					  packed.fpp};
}

/* Take in hashes that were each cut to the given size. */
static void
absorb_hashes(BfBuilder *builder, const char *start, const char *end, size_t size)
{
	for (const char *p = start; p < end; p += size)
	{
		BfHash *hash = next_pending(builder);

		CHECK_FOR_INTERRUPTS();
		*hash = (BfHash){{0}};
		memcpy(hash, p, size);
		builder->npending++;
	}
}

/* Take in the keys of a packed builder of the same sizing. */
void
bf_builder_absorb(BfBuilder *builder, const bytea *data)
{
	BfHeader *header = &builder->shape.header;
	const char *pending = VARDATA_ANY(data) + sizeof(Packed);
	const char *end = VARDATA_ANY(data) + VARSIZE_ANY_EXHDR(data);
	const char *rest;
	Packed packed;

	memcpy(&packed, VARDATA_ANY(data), sizeof(packed));
	if (packed.kind == BF_KIND_NONE)
		return;
	if (header->kind != BF_KIND_NONE && header->fingerprint != packed.fingerprint)
		bf_key_refuse_fields();
	header->kind = packed.kind;
	header->fingerprint = packed.fingerprint;

	rest = pending + packed.npending * sizeof(BfHash);
	absorb_hashes(builder, pending, rest, sizeof(BfHash));
	if (packed.automatic)
		absorb_hashes(builder, rest, end, sizeof(BfShortHash));
	else if (rest < end)
	{
		if (builder->filter == NULL)
			start_filter(builder);
		bf_bits_or(builder->filter->data + builder->filter->newest.offset, (const uint8_t *) rest,
				   (size_t) (end - rest));
	}
}
