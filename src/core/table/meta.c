/*
 * meta.c
 *		The metadata of a filter table, which is its row 0.
 *
 * It is written in the oldest version that has its kind of table.  So 1.0 reads
 * a plain table, and refuses the others before it can misread a row.
 */
#include "core/table/meta.h"

#include "core/table/forgetting.h"
#include "core/table/row.h"
#include "core/table/segments.h"

static const BfFrame frame = {{'B', 'L', 'M', 'T'}, 2, "filter table"};

static const BfTableKind *const kinds[] = {&bf_table_plain, &bf_table_counting, &bf_table_expiring};

/* Offsets within the metadata.  The kind's own plan and a checksum follow. */
enum
{
	META_KEY_KIND = 5,
	META_TABLE_KIND = 6,
	META_ROW_SIGNATURE = 8,
	META_CAPACITY = 16,
	META_FPP = 24,
	META_GROWTH = 32,
	META_NLAYERS = 36,
	META_GENERATION = 40,
	META_FIRST_ROWS = 48
};

/* The number of bytes that bf_meta_write() writes. */
size_t
bf_meta_size(const BfTableMeta *meta)
{
	return BF_META_PLAN_OFFSET + meta->table_kind->plan_size * meta->header.nlayers +
		   BF_CHECKSUM_SIZE;
}

/* Encode the metadata, store its new checksum in meta->stamp, and return its size. */
size_t
bf_meta_write(BfTableMeta *meta, uint8_t *out)
{
	const BfHeader *header = &meta->header;
	size_t size = bf_meta_size(meta);

	Assert(size <= BF_META_MAX_SIZE);
	memset(out, 0, size);
	bf_frame_start(&frame, meta->table_kind->version, out);
	out[META_KEY_KIND] = (uint8_t) header->kind;
	out[META_TABLE_KIND] = meta->table_kind->id;
	bf_store64(out + META_ROW_SIGNATURE, header->row_signature);
	bf_store64(out + META_CAPACITY, header->capacity);
	bf_store64(out + META_FPP, bf_double_to_bits(header->fpp));
	bf_store32(out + META_GROWTH, header->growth);
	bf_store32(out + META_NLAYERS, header->nlayers);
	bf_store64(out + META_GENERATION, meta->generation);
	bf_store64(out + META_FIRST_ROWS, meta->first_rows);
	meta->table_kind->write_plan(meta, out + BF_META_PLAN_OFFSET);

	meta->stamp = bf_frame_seal(out, size - BF_CHECKSUM_SIZE);
	return size;
}

/* Do these bytes start with the magic number of a filter table's metadata? */
bool
bf_meta_is_ours(const uint8_t *data, size_t size)
{
	return bf_frame_has_magic(&frame, data, size);
}

static const BfTableKind *
find_kind(uint8_t id)
{
	for (size_t i = 0; i < BF_LENGTHOF(kinds); i++)
		if (kinds[i]->id == id)
			return kinds[i];
	return NULL;
}

/* Anyone can compute a checksum, so what it covers must still be safe to use. */
static bool
header_is_sound(const BfHeader *header)
{
	return bf_scheme_has_kind(header->scheme, header->kind) &&
		   (header->row_signature == 0 || header->kind == BF_KIND_ROW) && header->capacity >= 1 &&
		   header->capacity <= BF_MAX_CAPACITY && header->fpp > 0 && header->fpp < 1 &&
		   bf_scheme_allows_growth(header->scheme, header->growth);
}

/* Decode metadata that passes bf_meta_is_ours(). */
bool
bf_meta_read(BfTableMeta *meta, const uint8_t *data, size_t size, BfError *error)
{
	const BfTableKind *kind;

	Assert(bf_meta_is_ours(data, size));
	if (!bf_frame_check_start(&frame, data, size, error))
		return false;
	if (size < BF_META_PLAN_OFFSET + BF_CHECKSUM_SIZE)
		return bf_row_damaged(BF_META_ID, "the wrong length", error);
	if (!bf_frame_is_sealed(data, size - BF_CHECKSUM_SIZE))
		return bf_row_damaged(BF_META_ID, "the wrong checksum", error);
	if ((kind = find_kind(data[META_TABLE_KIND])) == NULL)
		return bf_fail(error, BF_BAD_BYTES,
					   "filter table is of a newer kind; upgrade the extension to read it",
					   "Upgrade the bloomfilter extension on this server.",
					   "This release has no kind of table with the number %d.",
					   data[META_TABLE_KIND]);

	meta->table_kind = kind;
	meta->lifetime = 0;
	meta->header = (BfHeader){
		.scheme = kind->scheme,
		.kind = (BfKind) data[META_KEY_KIND],
		.row_signature = bf_load64(data + META_ROW_SIGNATURE),
		.capacity = bf_load64(data + META_CAPACITY),
		.fpp = bf_double_from_bits(bf_load64(data + META_FPP)),
		.growth = bf_load32(data + META_GROWTH),
		.nlayers = bf_load32(data + META_NLAYERS),
	};
	meta->generation = bf_load64(data + META_GENERATION);
	meta->first_rows = bf_load64(data + META_FIRST_ROWS);
	meta->stamp = bf_load64(data + size - BF_CHECKSUM_SIZE);

	if (meta->header.nlayers < 1 || meta->header.nlayers > BF_BLOCKED_MAX_LAYERS ||
		size != bf_meta_size(meta))
		return bf_row_damaged(BF_META_ID, "the wrong length", error);
	if (data[BF_MAGIC_SIZE] != kind->version || !header_is_sound(&meta->header) ||
		!kind->read_plan(meta, data + BF_META_PLAN_OFFSET))
		return bf_row_damaged(BF_META_ID, "an impossible shape", error);
	return true;
}

/* Every kind of table can find and add keys, but not all can do the rest. */
bool
bf_meta_has_action(const BfTableMeta *meta, BfTableAction action)
{
	return (meta->table_kind->actions & 1U << action) != 0;
}

/* The same, with an error that says which kind of table to use instead. */
bool
bf_meta_require_action(const BfTableMeta *meta, BfTableAction action, BfError *error)
{
	static const struct
	{
		const char *message;
		const char *hint;
	} refusals[] = {
		[BF_ACTION_COUNT] = {"cannot count the copies of a key in this filter table",
							 "Use a counting table, from bf_table_create_counting()."},
		[BF_ACTION_REMOVE] = {"cannot remove keys from this filter table",
							  "Use a counting table, from bf_table_create_counting()."},
		[BF_ACTION_EXPIRE] = {"keys do not expire in this filter table",
							  "Use an expiring table, from bf_table_create_expiring()."},
	};

	return bf_meta_has_action(meta, action) ||
		   bf_fail(error, BF_UNSUPPORTED, refusals[action].message, refusals[action].hint,
				   "It is %s table.", meta->table_kind->name);
}
