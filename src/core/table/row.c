/*
 * row.c
 *		What the rows of every type of filter table share: ids and checksums.
 *
 * The owner can change the table with SQL, so every row starts with a checksum.  It
 * is seeded with the row's id and the metadata, which also catches a sound row
 * in the wrong place or from another table.
 */
#include "core/table/row.h"

#include <inttypes.h>

#include "core/base/hash.h"

/* The number of rows that a layer is planned to have.  Layers count from 1. */
uint64_t
bf_rows_in_layer(const BfTableMeta *meta, uint32_t layer)
{
	uint64_t rows = meta->first_rows;

	Assert(layer >= 1);
	while (--layer > 0)
		rows *= meta->header.growth;
	return rows;
}

static uint64_t
checksum(const BfTableMeta *meta, const BfRow *row)
{
	return XXH3_64bits(row->data + BF_CHECKSUM_SIZE, row->size - BF_CHECKSUM_SIZE) ^
		   bf_mix(meta->stamp + (uint64_t) row->id);
}

/* Write the checksum at the start of a row that is otherwise complete. */
void
bf_row_seal(const BfTableMeta *meta, const BfRow *row)
{
	Assert(row->size >= meta->type->min_row_size && row->size <= meta->type->max_row_size);
	Assert(meta->header.kind != BF_KIND_NONE);
	bf_store64(row->data, checksum(meta, row));
}

/* Report a damaged row, and return false.  The fault completes the sentence "The row has". */
bool
bf_row_damaged(int64_t id, const char *fault, BfError *error)
{
	return bf_fail(error, BF_BAD_BYTES, "filter table is damaged",
				   "Restore the table from a backup, or create it again and add its keys. "
				   "Before loading the rows of another filter table into it, TRUNCATE it.",
				   "The row with id %" PRId64 " has %s.", id, fault);
}

/* Was this row written for this place in this table? */
bool
bf_row_check(const BfTableMeta *meta, const BfRow *row, BfError *error)
{
	uint32_t layer = bf_row_layer(row->id);

	if (layer < 1 || layer > meta->header.nlayers ||
		bf_row_index(row->id) >= bf_rows_in_layer(meta, layer))
		return bf_row_damaged(row->id, "no place in the filter", error);
	if (row->size < meta->type->min_row_size || row->size > meta->type->max_row_size)
		return bf_row_damaged(row->id, "the wrong length", error);
	if (bf_load64(row->data) != checksum(meta, row))
		return bf_row_damaged(row->id, "the wrong checksum", error);
	if (meta->header.kind == BF_KIND_NONE)
		return bf_row_damaged(row->id, "keys of no kind", error);
	return true;
}
