/*
 * segments.c
 *		Plain filter tables, whose rows are segments of a blocked filter.
 *
 * A key goes to the first layer whose segment for it is not full.  A full
 * segment never changes, so a look-up can stop at the first that is absent or
 * not full.
 *
 * Each layer has a whole multiple of the segments of the one before, so a
 * full segment overflows into a few segments of the next layer that no other
 * segment uses.  A new layer therefore has rows only for segments that have filled.
 */
#include "core/table/segments.h"

#include <math.h>

#include "core/filter/sizing.h"
#include "core/table/row.h"

extern const BfScheme bf_scheme_blocked;

#define SEGMENT_BLOCKS 8
#define SEGMENT_BYTES ((size_t) SEGMENT_BLOCKS * BF_BLOCK_BYTES)
#define SEGMENT_BITS ((uint64_t) SEGMENT_BYTES * 8)

/*
 * Offsets within a row.  What every add changes comes first, so that the WAL
 * record of an update can leave out the unchanged end of the row.
 */
enum
{
	ROW_COUNT = BF_CHECKSUM_SIZE,
	ROW_BITS = ROW_COUNT + 4,
	ROW_SIZE = ROW_BITS + SEGMENT_BYTES
};

/* Running totals over the rows of a table. */
typedef struct Totals
{
	uint32_t nlayers; /* up to the last that has a row */
	uint64_t nrows;
	uint64_t counts[BF_BLOCKED_MAX_LAYERS];
	BfEstimate estimates[BF_BLOCKED_MAX_LAYERS];
} Totals;

/* Describe this many of a layer's segments in the form that a filter value has for a layer. */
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

/*
 * Plan a plain table, or fail if an argument is out of range.  Every layer that it could
 * ever need is planned now, so that growing writes no metadata and readers do no sizing.
 */
bool
bf_meta_plan_plain(BfTableMeta *meta, double capacity, double fpp, int64_t growth, BfError *error)
{
	BfShape shape;
	uint32_t layer = 0;

	if (!bf_shape_for_capacity(&shape, bf_table_plain.scheme, capacity, fpp, growth, error))
		return false;

	*meta = (BfTableMeta){.type = &bf_table_plain, .header = shape.header};
	do
	{
		double layer_fpp = bf_blocked_layer_fpp(&meta->header, layer + 1);
		uint32_t hashes = bf_blocked_hashes_for(layer_fpp);
		uint64_t segment_capacity = bf_blocked_keys_for(SEGMENT_BLOCKS, hashes, layer_fpp);

		if (layer == 0)
			meta->first_rows = plan_first_segments(meta->header.capacity, segment_capacity);
		Assert(segment_capacity >= 1 && segment_capacity <= UINT16_MAX);
		meta->hashes[layer] = (uint16_t) hashes;
		meta->segment_capacity[layer] = growth > 0 ? (uint16_t) segment_capacity : 0;
		layer++;
	} while (growth > 0 && layer < BF_BLOCKED_MAX_LAYERS &&
			 bf_rows_in_layer(meta, layer + 1) <= BF_MAX_ROWS);
	meta->header.nlayers = layer;
	return true;
}

static void
write_plan(const BfTableMeta *meta, uint8_t *out)
{
	for (size_t i = 0; i < meta->header.nlayers; i++)
		bf_store32(out + 4 * i, meta->hashes[i] | (uint32_t) meta->segment_capacity[i] << 16);
}

static bool
read_plan(BfTableMeta *meta, const uint8_t *data)
{
	const BfHeader *header = &meta->header;
	uint64_t segments = meta->first_rows;

	for (uint32_t i = 0; i < header->nlayers; i++, segments *= header->growth)
	{
		uint32_t plan = bf_load32(data + 4 * (size_t) i);
		BfLayer part;

		meta->hashes[i] = (uint16_t) plan;
		meta->segment_capacity[i] = (uint16_t) (plan >> 16);
		part = describe_segments(meta, i + 1, 1);
		if (segments < 1 || segments > BF_MAX_ROWS || bf_shape_fault(header, &part) != NULL ||
			(meta->segment_capacity[i] == 0) != (header->growth == 0))
			return false;
	}
	return true;
}

/*
 * Every request gets place 0, so that a row's keys stay in the caller's order.  If they
 * were sorted by hash, those that fit before the row is full would crowd into a few blocks.
 */
static void
locate(const BfTableMeta *meta, uint32_t layer, BfRequest *request)
{
	uint64_t selector = request->hash.high;

	request->row_id = bf_row_id(layer, bf_pick_segment(&selector, bf_rows_in_layer(meta, layer)));
	request->place = 0;
}

static bool
visit_row(const BfTableMeta *meta, const BfRow *row, BfVisit *visit, BfError *error)
{
	static const uint8_t no_keys[ROW_SIZE];
	const BfScheme *scheme = meta->header.scheme;
	uint32_t layer = bf_row_layer(row->id);
	uint64_t segments = bf_rows_in_layer(meta, layer);
	uint32_t capacity = meta->segment_capacity[layer - 1];
	BfLayer part = describe_segments(meta, layer, 1);
	const uint8_t *data = row->data != NULL ? row->data : no_keys;
	uint8_t *copy = NULL;

	Assert(visit->action == BF_ACTION_FIND || visit->action == BF_ACTION_ADD);
	Assert(row->data == NULL || row->size == ROW_SIZE);
	for (size_t i = 0; i < visit->nrequests; i++)
	{
		const BfRequest *request = &visit->requests[i];
		BfHash within = bf_lengthen(request->hash);
		uint32_t count = bf_load32(data + ROW_COUNT);
		bool found;

		Assert(request->row_id == row->id);
		bf_poll_at(i + 1);
		bf_pick_segment(&within.word[1], segments);
		scheme->probing.test(&part, data + ROW_BITS, &within, 1, &found);
		visit->answers[request->key] = found;
		if (found)
			continue;
		if (capacity > 0 && count >= capacity)
			visit->answers[request->key] = BF_TRY_NEXT_LAYER;
		else if (visit->action == BF_ACTION_ADD)
		{
			if (copy == NULL)
				data = copy = memcpy(visit->resize(NULL, ROW_SIZE), data, ROW_SIZE);
			scheme->bits->set(&part, copy + ROW_BITS, &within, 1);
			bf_store32(copy + ROW_COUNT, count + 1);
		}
	}

	visit->changed = (BfRow){row->id, copy, ROW_SIZE};
	if (copy != NULL)
		bf_row_seal(meta, &visit->changed);
	return true;
}

static Totals
add_up(const BfTableMeta *meta, BfRowReader *rows)
{
	Totals totals = {.nlayers = 1};

	for (const BfRow *row; (row = rows->next(rows)) != NULL;)
	{
		uint32_t layer = bf_row_layer(row->id);
		BfLayer part = describe_segments(meta, layer, 1);
		BfEstimate estimate = meta->header.scheme->probing.estimate(&part, row->data + ROW_BITS);
		BfEstimate *sum = &totals.estimates[layer - 1];

		Assert(layer >= totals.nlayers && layer <= meta->header.nlayers);
		totals.nlayers = layer;
		totals.nrows++;
		totals.counts[layer - 1] += bf_load32(row->data + ROW_COUNT);
		sum->bits_set += estimate.bits_set;
		sum->count += estimate.count;
		sum->fpp += estimate.fpp / (double) bf_rows_in_layer(meta, layer);
	}
	return totals;
}

static BfSummary
summarize_totals(const BfTableMeta *meta, const Totals *totals)
{
	BfSummary summary = {.header = meta->header, .bytes = totals->nrows * ROW_SIZE};

	summary.header.nlayers = totals->nlayers;
	for (uint32_t layer = 1; layer <= totals->nlayers; layer++)
	{
		BfLayer whole = describe_segments(meta, layer, bf_rows_in_layer(meta, layer));

		bf_summary_add_layer(&summary, &whole, totals->estimates[layer - 1]);
	}
	bf_summary_finish(&summary);
	return summary;
}

static bool
summarize(const BfTableMeta *meta, BfRowReader *rows, BfSummary *summary, BfError *error)
{
	Totals totals = add_up(meta, rows);

	*summary = summarize_totals(meta, &totals);
	return true;
}

/*
 * Define one layer of a snapshot.  A filter value spreads new keys over all the segments of its
 * newest layer, which would overfill those that are already full.  So if the table has grown, all
 * its layers are marked full, and the value's next key starts another.
 */
static void
define_layer(BfFilter *filter, const BfTableMeta *meta, const Totals *totals, uint32_t number)
{
	uint64_t segments = bf_rows_in_layer(meta, number);
	BfLayer layer = describe_segments(meta, number, segments);

	layer.fpp = bf_blocked_layer_fpp(&meta->header, number);
	layer.capacity =
		number == 1 ? meta->header.capacity : segments * meta->segment_capacity[number - 1];
	if (meta->header.growth > 0)
		layer.count = totals->nlayers > 1 || totals->counts[0] > layer.capacity ? layer.capacity :
																				  totals->counts[0];
	bf_filter_define_layer(filter, &layer);
}

static bool
snapshot(const BfTableMeta *meta, BfRowReader *rows, BfFilter *filter, BfResize resize,
		 BfResize scratch, BfError *error)
{
	Totals totals = add_up(meta, rows);
	BfSummary summary = summarize_totals(meta, &totals);

	if (!bf_filter_allocate(filter, &summary.header, summary.bits / 8, resize, error))
		return false;
	for (uint32_t number = 1; number <= totals.nlayers; number++)
		define_layer(filter, meta, &totals, number);

	for (const BfRow *row; (row = rows->next(rows)) != NULL;)
		for (BfLayer layer = {0}; bf_next_layer(filter, &layer);)
			if (layer.number == bf_row_layer(row->id))
				memcpy(filter->data + layer.offset + bf_row_index(row->id) * SEGMENT_BYTES,
					   row->data + ROW_BITS, SEGMENT_BYTES);
	return true;
}

static bool
has_planned_layers(const BfTableMeta *meta, const BfFilter *filter)
{
	if (filter->header.nlayers > meta->header.nlayers)
		return false;
	for (BfLayer layer = {0}; bf_next_layer(filter, &layer);)
	{
		BfLayer planned =
			describe_segments(meta, layer.number, bf_rows_in_layer(meta, layer.number));

		if (layer.segments != planned.segments || layer.bits != planned.bits ||
			layer.hashes != planned.hashes)
			return false;
	}
	return true;
}

/* Plan the table that a value is a snapshot of.  Fails if its layers do not match that plan. */
bool
bf_meta_plan_for_snapshot(BfTableMeta *meta, const BfFilter *filter, BfError *error)
{
	const BfHeader *header = &filter->header;

	if (header->scheme != bf_table_plain.scheme ||
		!bf_meta_plan_plain(meta, (double) header->capacity, header->fpp, header->growth, error) ||
		!has_planned_layers(meta, filter))
		return bf_fail(error, BF_UNSUPPORTED, "cannot make a filter table from this Bloom filter",
					   "Use the result of bf_table_snapshot() for a plain table.",
					   "It is not divided into the rows of a plain filter table.");
	meta->header.kind = header->kind;
	meta->header.row_signature = header->row_signature;
	meta->header.secret = header->secret;
	return true;
}

static bool
has_bits(const BfFilter *filter, const BfLayer *layer, uint64_t first_segment, uint64_t nsegments)
{
	const uint8_t *bits = filter->data + layer->offset + first_segment * SEGMENT_BYTES;

	for (uint64_t i = 0; i < nsegments * SEGMENT_BYTES; i += 8)
		if (bf_load64(bits + i) != 0)
			return true;
	return false;
}

/* Does a later layer have a key that belongs to this segment? */
static bool
has_overflowed(const BfFilter *filter, BfLayer layer, uint64_t segment)
{
	uint64_t nsegments = 1;

	while (bf_next_layer(filter, &layer))
	{
		nsegments *= filter->header.growth;
		if (has_bits(filter, &layer, segment * nsegments, nsegments))
			return true;
	}
	return false;
}

static double
estimate_keys(const BfTableMeta *meta, const BfFilter *filter, const BfLayer *layer,
			  uint64_t segment)
{
	BfLayer part = describe_segments(meta, layer->number, 1);
	const uint8_t *bits = filter->data + layer->offset + segment * SEGMENT_BYTES;

	return fmin(meta->header.scheme->probing.estimate(&part, bits).count, UINT16_MAX);
}

/*
 * Return the factor that makes the segments' estimated key counts add up to the layer's count.
 * It is 1 if that count is not known to be exact.
 */
static double
estimate_correction(const BfTableMeta *meta, const BfFilter *filter, const BfLayer *layer)
{
	double total = 0;

	if (filter->header.nlayers > 1 || layer->count == 0 || layer->count >= layer->capacity)
		return 1;
	for (uint64_t segment = 0; segment < layer->segments; segment++)
	{
		bf_poll_at(segment + 1);
		total += estimate_keys(meta, filter, layer, segment);
	}
	return total > 0 ? (double) layer->count / total : 1;
}

/*
 * Make the rows of a table from bf_meta_plan_for_snapshot(), in order of id.  Its
 * metadata must have been written, so that it has its stamp.
 *
 * A value does not record how many keys each segment has, so that is estimated.  But a
 * look-up stops at a segment that is not full, so a segment that has overflowed into a
 * later layer is always marked full.
 */
void
bf_rows_from_snapshot(const BfTableMeta *meta, const BfFilter *filter, BfRowSink sink, void *state)
{
	uint8_t data[ROW_SIZE];

	for (BfLayer layer = {0}; meta->header.kind != BF_KIND_NONE && bf_next_layer(filter, &layer);)
	{
		double correction = estimate_correction(meta, filter, &layer);
		uint32_t capacity = meta->segment_capacity[layer.number - 1];
		double total = 0;

		for (uint64_t segment = 0; segment < layer.segments; segment++)
		{
			BfRow row = {bf_row_id(layer.number, segment), data, ROW_SIZE};
			bool full = has_overflowed(filter, layer, segment);
			double before = round(total);

			bf_poll_at(segment + 1);
			if (!full && !has_bits(filter, &layer, segment, 1))
				continue;
			total += correction * estimate_keys(meta, filter, &layer, segment);
			bf_store32(data + ROW_COUNT,
					   full ? capacity : (uint32_t) fmin(round(total) - before, UINT16_MAX));
			memcpy(data + ROW_BITS, filter->data + layer.offset + segment * SEGMENT_BYTES,
				   SEGMENT_BYTES);
			bf_row_seal(meta, &row);
			sink(state, &row);
		}
	}
}

const BfTableType bf_table_plain = {
	.name = "a plain",
	.id = 0,
	.version = 1,
	.actions = 1 << BF_ACTION_FIND | 1 << BF_ACTION_ADD,
	.scheme = &bf_scheme_blocked,
	.plan_size = 4,
	.write_plan = write_plan,
	.read_plan = read_plan,
	.min_row_size = ROW_SIZE,
	.max_row_size = ROW_SIZE,
	.locate = locate,
	.visit = visit_row,
	.summarize = summarize,
	.snapshot = snapshot,
};
