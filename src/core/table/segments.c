/*
 * segments.c
 *		Plan, encode and probe the segments of a filter table.
 *
 * Each layer has a whole multiple of the segments of the one before, so a
 * segment's overflow goes to a few that no other feeds.  A new layer therefore
 * takes space only behind the segments that have filled.
 *
 * The table is its owner's to update, so every row carries a checksum.  It is
 * seeded with the row's id and the metadata, which also catches a sound row in
 * the wrong place or from another table.
 */
#include "core/table/segments.h"

#include <inttypes.h>
#include <math.h>

#include "core/base/hash.h"
#include "core/filter/sizing.h"
#include "core/schemes/list.h"

#define TABLE_VERSION 1
#define MAX_SEGMENTS (UINT64_C(1) << BF_SEGMENT_INDEX_BITS)
#define SEGMENT_BITS ((uint64_t) BF_SEGMENT_ARRAY_SIZE * 8)

static const BfFrame frame = {{'B', 'L', 'M', 'T'}, TABLE_VERSION, "filter table"};

/* Offsets within the metadata.  The layers and a checksum follow. */
enum
{
	META_KIND = 5,
	META_FINGERPRINT = 8,
	META_CAPACITY = 16,
	META_FPP = 24,
	META_GROWTH = 32,
	META_NLAYERS = 36,
	META_GENERATION = 40,
	META_FIRST_SEGMENTS = 48
};

/*
 * Offsets within a segment.  What every add changes comes first, so that the WAL
 * record of an update can leave out the unchanged end of the segment.
 */
enum
{
	SEGMENT_CHECKSUM = 0,
	SEGMENT_COUNT = 8,
	SEGMENT_ARRAY = 12
};

static uint32_t
layer_of(int64_t id)
{
	return (uint32_t) ((uint64_t) id >> BF_SEGMENT_INDEX_BITS);
}

static uint64_t
index_of(int64_t id)
{
	return (uint64_t) id % MAX_SEGMENTS;
}

static uint64_t
segments_in_layer(const BfTableMeta *meta, uint32_t layer)
{
	uint64_t segments = meta->first_segments;

	while (--layer > 0)
		segments *= meta->header.growth;
	return segments;
}

/* The given number of a layer's segments, as a layer of a value. */
static BfLayer
describe_segments(const BfTableMeta *meta, uint32_t layer, uint64_t segments)
{
	return (BfLayer){
		.bits = segments * SEGMENT_BITS, .segments = segments, .hashes = meta->hashes[layer - 1]};
}

/*
 * Keys fall on segments unevenly, so give the first layer enough segments that a full
 * one is three standard deviations above the mean load.
 */
static uint64_t
plan_first_segments(uint64_t capacity, uint64_t segment_capacity)
{
	double root = sqrt((double) segment_capacity + 2.25) - 1.5;

	if (capacity <= segment_capacity)
		return 1;
	return (uint64_t) ceil((double) capacity / (root * root));
}

bool
bf_meta_plan(BfTableMeta *meta, double capacity, double fpp, int64_t growth, BfError *error)
{
	BfShape shape;
	uint32_t layer = 0;

	if (!bf_shape_for_capacity(&shape, bf_default_scheme, capacity, fpp, growth, error))
		return false;

	*meta = (BfTableMeta){.header = shape.header};
	do
	{
		double layer_fpp = bf_blocked_layer_fpp(&meta->header, layer + 1);
		uint32_t hashes = bf_blocked_hashes_for(layer_fpp);
		uint64_t segment_capacity = bf_blocked_keys_for(BF_SEGMENT_BLOCKS, hashes, layer_fpp);

		if (layer == 0)
			meta->first_segments = plan_first_segments(meta->header.capacity, segment_capacity);
		meta->hashes[layer] = (uint16_t) hashes;
		meta->segment_capacity[layer] = growth > 0 ? (uint16_t) segment_capacity : 0;
		layer++;
	} while (growth > 0 && layer < BF_BLOCKED_MAX_LAYERS &&
			 segments_in_layer(meta, layer + 1) <= MAX_SEGMENTS);
	meta->header.nlayers = layer;
	return true;
}

static size_t
meta_layer_offset(uint32_t index)
{
	return BF_META_LAYERS_OFFSET + 4 * (size_t) index;
}

/* Encode the metadata, bring its stamp up to date, and return its size. */
size_t
bf_meta_write(BfTableMeta *meta, uint8_t *out)
{
	const BfHeader *header = &meta->header;
	size_t size = meta_layer_offset(header->nlayers);

	memset(out, 0, size);
	bf_frame_start(&frame, TABLE_VERSION, out);
	out[META_KIND] = (uint8_t) header->kind;
	bf_store64(out + META_FINGERPRINT, header->fingerprint);
	bf_store64(out + META_CAPACITY, header->capacity);
	bf_store64(out + META_FPP, bf_double_to_bits(header->fpp));
	bf_store32(out + META_GROWTH, header->growth);
	bf_store32(out + META_NLAYERS, header->nlayers);
	bf_store64(out + META_GENERATION, meta->generation);
	bf_store64(out + META_FIRST_SEGMENTS, meta->first_segments);
	for (uint32_t i = 0; i < header->nlayers; i++)
		bf_store32(out + meta_layer_offset(i),
				   meta->hashes[i] | (uint32_t) meta->segment_capacity[i] << 16);

	meta->stamp = bf_frame_seal(out, size);
	return size + BF_CHECKSUM_SIZE;
}

/* Does this even claim to be metadata? */
bool
bf_meta_is_ours(const uint8_t *data, size_t size)
{
	return bf_frame_has_magic(&frame, data, size);
}

/* Anyone can compute a checksum, so what it covers must still be safe to use. */
static bool
meta_is_sound(const BfTableMeta *meta)
{
	const BfHeader *header = &meta->header;
	uint64_t segments = meta->first_segments;

	if (!bf_scheme_has_kind(header->scheme, header->kind) ||
		(header->fingerprint != 0 && header->kind != BF_KIND_ROW) || header->capacity < 1 ||
		header->capacity > BF_MAX_CAPACITY || !(header->fpp > 0 && header->fpp < 1) ||
		!bf_scheme_allows_growth(header->scheme, header->growth))
		return false;

	for (uint32_t i = 0; i < header->nlayers; i++, segments *= header->growth)
	{
		BfLayer part = describe_segments(meta, i + 1, 1);

		if (segments < 1 || segments > MAX_SEGMENTS || bf_shape_fault(header, &part) != NULL ||
			(meta->segment_capacity[i] == 0) != (header->growth == 0))
			return false;
	}
	return true;
}

static bool
damaged(int64_t id, const char *fault, BfError *error)
{
	return bf_fail(error, BF_BAD_BYTES, "filter table is damaged",
				   "Restore the table from a backup, or create it again and add its keys. "
				   "Before loading the rows of another filter table into it, TRUNCATE it.",
				   "The row with id %" PRId64 " has %s.", id, fault);
}

/* Decode metadata that passes bf_meta_is_ours(). */
bool
bf_meta_read(BfTableMeta *meta, const uint8_t *data, size_t size, BfError *error)
{
	uint32_t nlayers = size >= BF_META_LAYERS_OFFSET ? bf_load32(data + META_NLAYERS) : 0;

	if (!bf_frame_check_start(&frame, data, size, error))
		return false;
	if (nlayers < 1 || nlayers > BF_BLOCKED_MAX_LAYERS ||
		size != meta_layer_offset(nlayers) + BF_CHECKSUM_SIZE)
		return damaged(BF_META_ID, "the wrong length", error);
	meta->stamp = bf_load64(data + meta_layer_offset(nlayers));
	if (!bf_frame_is_sealed(data, meta_layer_offset(nlayers)))
		return damaged(BF_META_ID, "the wrong checksum", error);

	meta->header = (BfHeader){
		.scheme = bf_default_scheme,
		.kind = (BfKind) data[META_KIND],
		.fingerprint = bf_load64(data + META_FINGERPRINT),
		.capacity = bf_load64(data + META_CAPACITY),
		.fpp = bf_double_from_bits(bf_load64(data + META_FPP)),
		.growth = bf_load32(data + META_GROWTH),
		.nlayers = nlayers,
	};
	meta->generation = bf_load64(data + META_GENERATION);
	meta->first_segments = bf_load64(data + META_FIRST_SEGMENTS);
	for (uint32_t i = 0; i < nlayers; i++)
	{
		uint32_t plan = bf_load32(data + meta_layer_offset(i));

		meta->hashes[i] = (uint16_t) plan;
		meta->segment_capacity[i] = (uint16_t) (plan >> 16);
	}
	return meta_is_sound(meta) || damaged(BF_META_ID, "an impossible shape", error);
}

/* In any one layer, ids are in the order of the hashes' high words. */
int64_t
bf_segment_id(const BfTableMeta *meta, uint32_t layer, BfShortHash hash)
{
	uint64_t selector = hash.high;

	return (int64_t) ((uint64_t) layer << BF_SEGMENT_INDEX_BITS |
					  bf_pick_segment(&selector, segments_in_layer(meta, layer)));
}

static uint64_t
segment_checksum(const BfTableMeta *meta, int64_t id, const uint8_t *data)
{
	return XXH3_64bits(data + SEGMENT_COUNT, BF_SEGMENT_SIZE - SEGMENT_COUNT) ^
		   bf_mix(meta->stamp + (uint64_t) id);
}

bool
bf_segment_read(BfSegment *segment, const BfTableMeta *meta, int64_t id, const uint8_t *data,
				size_t size, BfError *error)
{
	if (layer_of(id) < 1 || layer_of(id) > meta->header.nlayers ||
		index_of(id) >= segments_in_layer(meta, layer_of(id)))
		return damaged(id, "no place in the filter", error);
	if (size != BF_SEGMENT_SIZE)
		return damaged(id, "the wrong length", error);
	if (bf_load64(data + SEGMENT_CHECKSUM) != segment_checksum(meta, id, data))
		return damaged(id, "the wrong checksum", error);
	if (meta->header.kind == BF_KIND_NONE)
		return damaged(id, "keys of no kind", error);

	segment->id = id;
	segment->count = bf_load32(data + SEGMENT_COUNT);
	memcpy(segment->bits, data + SEGMENT_ARRAY, sizeof(segment->bits));
	return true;
}

void
bf_segment_write(const BfSegment *segment, const BfTableMeta *meta, uint8_t *out)
{
	bf_store32(out + SEGMENT_COUNT, segment->count);
	memcpy(out + SEGMENT_ARRAY, segment->bits, sizeof(segment->bits));
	bf_store64(out + SEGMENT_CHECKSUM, segment_checksum(meta, segment->id, out));
}

/* Look for a key in its segment.  If asked to, add it when the answer is BF_SEGMENT_LACKS_KEY. */
BfSegmentAnswer
bf_segment_probe(BfSegment *segment, const BfTableMeta *meta, BfShortHash hash, bool add)
{
	uint32_t layer = layer_of(segment->id);
	uint32_t capacity = meta->segment_capacity[layer - 1];
	BfLayer part = describe_segments(meta, layer, 1);
	BfHash within = bf_lengthen(hash);
	bool found;

	bf_pick_segment(&within.word[1], segments_in_layer(meta, layer));
	meta->header.scheme->probing.test(&part, segment->bits, &within, 1, &found);
	if (found)
		return BF_SEGMENT_HAS_KEY;
	if (capacity > 0 && segment->count >= capacity)
		return BF_SEGMENT_IS_FULL;
	if (add)
	{
		meta->header.scheme->bits->set(&part, segment->bits, &within, 1);
		segment->count++;
	}
	return BF_SEGMENT_LACKS_KEY;
}

void
bf_totals_add_segment(BfSegmentTotals *totals, const BfTableMeta *meta, const BfSegment *segment)
{
	uint32_t layer = layer_of(segment->id);
	BfLayer part = describe_segments(meta, layer, 1);
	BfEstimate estimate = meta->header.scheme->probing.estimate(&part, segment->bits);
	BfEstimate *sum = &totals->estimates[layer - 1];

	if (layer > totals->nlayers)
		totals->nlayers = layer;
	totals->nrows++;
	totals->counts[layer - 1] += segment->count;
	sum->bits_set += estimate.bits_set;
	sum->count += estimate.count;
	sum->fpp += estimate.fpp / (double) segments_in_layer(meta, layer);
}

BfSummary
bf_totals_summarize(const BfSegmentTotals *totals, const BfTableMeta *meta)
{
	BfSummary summary = {.header = meta->header};

	summary.header.nlayers = totals->nlayers > 0 ? totals->nlayers : 1;
	summary.bytes = meta_layer_offset(meta->header.nlayers) + BF_CHECKSUM_SIZE +
					totals->nrows * BF_SEGMENT_SIZE;
	for (uint32_t layer = 1; layer <= summary.header.nlayers; layer++)
	{
		BfLayer whole = describe_segments(meta, layer, segments_in_layer(meta, layer));

		bf_summary_add_layer(&summary, &whole, totals->estimates[layer - 1]);
	}
	bf_summary_finish(&summary);
	return summary;
}

/*
 * Make a value with room for every segment.  A value spreads new keys over all the
 * segments of its newest layer, which would overfill the full segments of a layer
 * that has filled unevenly.  So if the table has grown, all its layers count as
 * full, and the value's next key starts another.
 */
bool
bf_snapshot_create(BfFilter *filter, const BfTableMeta *meta, const BfSegmentTotals *totals,
				   BfResize resize, BfError *error)
{
	BfSummary summary = bf_totals_summarize(totals, meta);

	if (!bf_filter_allocate(filter, &summary.header, summary.bits / 8, resize, error))
		return false;

	for (uint32_t number = 1; number <= summary.header.nlayers; number++)
	{
		uint64_t segments = segments_in_layer(meta, number);
		BfLayer layer = describe_segments(meta, number, segments);

		layer.fpp = bf_blocked_layer_fpp(&meta->header, number);
		layer.capacity =
			number == 1 ? meta->header.capacity : segments * meta->segment_capacity[number - 1];
		if (meta->header.growth > 0)
			layer.count = totals->nlayers > 1 || totals->counts[0] > layer.capacity ?
							  layer.capacity :
							  totals->counts[0];
		bf_filter_define_layer(filter, &layer);
	}
	return true;
}

/* The segment must be among those that the snapshot was created for. */
void
bf_snapshot_add_segment(BfFilter *filter, const BfSegment *segment)
{
	for (BfLayer layer = {0}; bf_next_layer(filter, &layer);)
		if (layer.number == layer_of(segment->id))
			memcpy(filter->data + layer.offset + index_of(segment->id) * sizeof(segment->bits),
				   segment->bits, sizeof(segment->bits));
}
