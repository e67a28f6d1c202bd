/*
 * segments.h
 *		The segments of a filter table.
 *
 * A filter table is a blocked filter with one row for each segment, and one for
 * the metadata.  A key goes to the first layer whose segment for it is not full.
 * A full segment never changes, so a look-up can stop at the first that is
 * absent or not full.  docs/format.md has the offsets.
 */
#ifndef BF_SEGMENTS_H
#define BF_SEGMENTS_H

#include "core/filter/summary.h"
#include "core/schemes/blocked_model.h"

#define BF_SEGMENT_BLOCKS 8
#define BF_SEGMENT_ARRAY_SIZE (BF_SEGMENT_BLOCKS * BF_BLOCK_BYTES)
#define BF_SEGMENT_SIZE (BF_CHECKSUM_SIZE + 4 + BF_SEGMENT_ARRAY_SIZE)

/* The metadata sorts first, and then the layers in order. */
#define BF_META_ID 0
#define BF_SEGMENT_INDEX_BITS 48

#define BF_META_LAYERS_OFFSET 56
#define BF_META_MAX_SIZE (BF_META_LAYERS_OFFSET + 4 * BF_BLOCKED_MAX_LAYERS + BF_CHECKSUM_SIZE)

/*
 * Every layer that the table could ever need is planned when it is created,
 * so that growing writes no metadata and readers never run the model.
 */
typedef struct BfTableMeta
{
	BfHeader header;		 /* nlayers counts the planned layers */
	uint64_t generation;	 /* starts anywhere, and is advanced by each clear */
	uint64_t first_segments; /* in layer 1; each later layer has growth times more */
	uint64_t stamp;			 /* the metadata's checksum, which seeds those of the segments */
	uint16_t hashes[BF_BLOCKED_MAX_LAYERS];
	uint16_t segment_capacity[BF_BLOCKED_MAX_LAYERS]; /* 0 if segments are never full */
} BfTableMeta;

typedef struct BfSegment
{
	int64_t id;
	uint32_t count;
	uint8_t bits[BF_SEGMENT_ARRAY_SIZE];
} BfSegment;

typedef enum BfSegmentAnswer
{
	BF_SEGMENT_HAS_KEY,
	BF_SEGMENT_LACKS_KEY,
	BF_SEGMENT_IS_FULL /* and lacks it: go on to the next layer */
} BfSegmentAnswer;

/* Running totals over the segments of a table.  Start from zeroes. */
typedef struct BfSegmentTotals
{
	uint32_t nlayers; /* the last that has a segment */
	uint64_t nrows;
	uint64_t counts[BF_BLOCKED_MAX_LAYERS];
	BfEstimate estimates[BF_BLOCKED_MAX_LAYERS];
} BfSegmentTotals;

extern bool bf_meta_plan(BfTableMeta *meta, double capacity, double fpp, int64_t growth,
						 BfError *error);
extern size_t bf_meta_write(BfTableMeta *meta, uint8_t *out);
extern bool bf_meta_is_ours(const uint8_t *data, size_t size);
extern bool bf_meta_read(BfTableMeta *meta, const uint8_t *data, size_t size, BfError *error);

extern int64_t bf_segment_id(const BfTableMeta *meta, uint32_t layer, BfShortHash hash);
extern bool bf_segment_read(BfSegment *segment, const BfTableMeta *meta, int64_t id,
							const uint8_t *data, size_t size, BfError *error);
extern void bf_segment_write(const BfSegment *segment, const BfTableMeta *meta, uint8_t *out);
extern BfSegmentAnswer bf_segment_probe(BfSegment *segment, const BfTableMeta *meta,
										BfShortHash hash, bool add);

extern void bf_totals_add_segment(BfSegmentTotals *totals, const BfTableMeta *meta,
								  const BfSegment *segment);
extern BfSummary bf_totals_summarize(const BfSegmentTotals *totals, const BfTableMeta *meta);
extern bool bf_snapshot_create(BfFilter *filter, const BfTableMeta *meta,
							   const BfSegmentTotals *totals, BfResize resize, BfError *error);
extern void bf_snapshot_add_segment(BfFilter *filter, const BfSegment *segment);

#endif
