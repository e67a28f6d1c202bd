/*
 * tables.c
 *		The reader of a filter table's metadata.
 */
#include "core/table/segments.h"
#include "filters.h"

/* Take a key through the layers of a table with this metadata, and make a snapshot. */
static bool
read_table(const Reader *reader, Bytes bytes, BfError *error)
{
	BfFilter snapshot;
	BfTableMeta meta;
	BfSegmentTotals totals = {0};
	BfSegment segment = {0};
	uint8_t stored[BF_SEGMENT_SIZE];
	BfHash hash;

	if (!bf_meta_is_ours(with_checksum(bytes).data, bytes.size))
		return bf_fail_bytes(error, "table", "It is not metadata.");
	if (!bf_meta_read(&meta, bytes.data, bytes.size, error))
		return false;

	hash = hash_of(&meta.header, 0);
	for (uint32_t layer = meta.header.nlayers; layer > 0; layer--)
	{
		segment = (BfSegment){.id = bf_segment_id(&meta, layer, bf_shorten(&hash))};
		CHECK(bf_segment_probe(&segment, &meta, bf_shorten(&hash), true) == BF_SEGMENT_LACKS_KEY);
		bf_segment_write(&segment, &meta, stored);
		MUST(bf_segment_read, &segment, &meta, segment.id, stored, sizeof(stored));
		CHECK(bf_segment_probe(&segment, &meta, bf_shorten(&hash), false) == BF_SEGMENT_HAS_KEY);
	}
	bf_totals_add_segment(&totals, &meta, &segment);
	if (!bf_snapshot_create(&snapshot, &meta, &totals, resize_within_limit, error))
		return false;
	bf_snapshot_add_segment(&snapshot, &segment);
	CHECK(count_found(&snapshot, 0, 1) == 1);
	use_filter(&snapshot);
	return true;
}

static Bytes
sample_table(const Reader *reader, unsigned number)
{
	uint8_t bytes[BF_META_MAX_SIZE];
	BfTableMeta meta;

	MUST(bf_meta_plan, &meta, 300 * number, 0.01, number / 2 * 4);
	return copy_bytes(bytes, bf_meta_write(&meta, bytes));
}

__attribute__((constructor)) static void
register_readers(void)
{
	register_reader((Reader){"table", sample_table, read_table});
}
