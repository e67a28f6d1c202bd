/*
 * rows.h
 *		The rows of a filter table.
 *
 * A filter table is a blocked filter with one row for each segment, and a
 * metadata row.  A key goes to the first layer whose row for it is not full.
 * A full row never changes, so a look-up can stop at the first row that is
 * absent or not full.  docs/format.md has the offsets.
 */
#ifndef BF_ROWS_H
#define BF_ROWS_H

#include "core/schemes/blocked.h"
#include "core/filter/summary.h"

#define BF_ROW_BLOCKS 8
#define BF_ROW_ARRAY_SIZE (BF_ROW_BLOCKS * BF_BLOCK_BYTES)
#define BF_ROW_SIZE (BF_CHECKSUM_SIZE + 4 + BF_ROW_ARRAY_SIZE)

/* The metadata sorts first, and then the layers in order. */
#define BF_META_ID 0
#define BF_ROW_INDEX_BITS 48

#define BF_META_LAYERS_OFFSET 56
#define BF_META_MAX_SIZE (BF_META_LAYERS_OFFSET + 4 * BF_BLOCKED_MAX_LAYERS + BF_CHECKSUM_SIZE)

/*
 * Every layer that the table could ever need is planned when it is created,
 * so that growing writes no metadata and readers never run the model.
 */
typedef struct BfTableMeta
{
	BfHeader header;	 /* nlayers counts the planned layers */
	uint64_t generation; /* starts anywhere, and is advanced by each clear */
	uint64_t first_rows; /* in layer 1; each later layer has growth times more */
	uint64_t stamp;		 /* the metadata's checksum, which seeds those of the rows */
	uint16_t hashes[BF_BLOCKED_MAX_LAYERS];
	uint16_t row_capacity[BF_BLOCKED_MAX_LAYERS]; /* 0 if rows are never full */
} BfTableMeta;

typedef struct BfRow
{
	int64_t id;
	uint32_t count;
	uint8_t bits[BF_ROW_ARRAY_SIZE];
} BfRow;

typedef enum BfRowAnswer
{
	BF_ROW_HAS_KEY,
	BF_ROW_LACKS_KEY,
	BF_ROW_IS_FULL /* and lacks it: go on to the next layer */
} BfRowAnswer;

/* Running totals over the rows of a table.  Start from zeroes. */
typedef struct BfRowTotals
{
	uint32_t nlayers; /* the last that has a row */
	uint64_t nrows;
	uint64_t counts[BF_BLOCKED_MAX_LAYERS];
	BfEstimate estimates[BF_BLOCKED_MAX_LAYERS];
} BfRowTotals;

extern bool bf_meta_plan(BfTableMeta *meta, double capacity, double fpp, int64_t growth,
						 BfError *error);
extern size_t bf_meta_write(BfTableMeta *meta, uint8_t *out);
extern bool bf_meta_is_ours(const uint8_t *data, size_t size);
extern bool bf_meta_read(BfTableMeta *meta, const uint8_t *data, size_t size, BfError *error);

extern int64_t bf_row_id(const BfTableMeta *meta, uint32_t layer, BfShortHash hash);
extern bool bf_row_read(BfRow *row, const BfTableMeta *meta, int64_t id, const uint8_t *data,
						size_t size, BfError *error);
extern void bf_row_write(const BfRow *row, const BfTableMeta *meta, uint8_t *out);
extern BfRowAnswer bf_row_probe(BfRow *row, const BfTableMeta *meta, BfShortHash hash, bool add);

extern void bf_totals_add_row(BfRowTotals *totals, const BfTableMeta *meta, const BfRow *row);
extern BfSummary bf_totals_summarize(const BfRowTotals *totals, const BfTableMeta *meta);
extern bool bf_snapshot_create(BfFilter *filter, const BfTableMeta *meta, const BfRowTotals *totals,
							   BfResize resize, BfError *error);
extern void bf_snapshot_add_row(BfFilter *filter, const BfRow *row);

#endif
