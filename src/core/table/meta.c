/*
 * meta.c
 *		The metadata of a filter table, which is its row 0.
 *
 * It is written in the oldest version that can describe the table.  So an older release
 * reads every table that it understands, and refuses the others before it can misread a row.
 */
#include "core/table/meta.h"

#include "core/filter/layout.h"
#include "core/table/forgetting.h"
#include "core/table/row.h"
#include "core/table/segments.h"

static const BfFrame frame = {{'B', 'L', 'M', 'T'}, BF_SECRET_VERSION, "filter table"};

static const BfTableType *const types[] = {&bf_table_plain, &bf_table_counting, &bf_table_expiring};

/* Offsets within the metadata.  Any secret, the type's own plan and a checksum follow. */
enum
{
	META_KEY_KIND = 5,
	META_TABLE_TYPE = 6,
	META_ROW_SIGNATURE = 8,
	META_CAPACITY = 16,
	META_FPP = 24,
	META_GROWTH = 32,
	META_NLAYERS = 36,
	META_GENERATION = 40,
	META_FIRST_ROWS = 48
};

static uint8_t
version_of(const BfTableMeta *meta)
{
	return meta->header.secret.is_set ? BF_SECRET_VERSION : meta->type->version;
}

static size_t
plan_offset(const BfTableMeta *meta)
{
	return BF_META_FIXED_SIZE + (meta->header.secret.is_set ? BF_SECRET_SIZE : 0);
}

/* The number of bytes that bf_meta_write() writes. */
size_t
bf_meta_size(const BfTableMeta *meta)
{
	return plan_offset(meta) + meta->type->plan_size * meta->header.nlayers + BF_CHECKSUM_SIZE;
}

/* Encode the metadata, store its new checksum in meta->stamp, and return its size. */
size_t
bf_meta_write(BfTableMeta *meta, uint8_t *out)
{
	const BfHeader *header = &meta->header;
	size_t size = bf_meta_size(meta);

	Assert(size <= BF_META_MAX_SIZE);
	memset(out, 0, size);
	bf_frame_start(&frame, version_of(meta), out);
	out[META_KEY_KIND] = (uint8_t) header->kind;
	out[META_TABLE_TYPE] = meta->type->id;
	bf_store64(out + META_ROW_SIGNATURE, header->row_signature);
	bf_store64(out + META_CAPACITY, header->capacity);
	bf_store64(out + META_FPP, bf_double_to_bits(header->fpp));
	bf_store32(out + META_GROWTH, header->growth);
	bf_store32(out + META_NLAYERS, header->nlayers);
	bf_store64(out + META_GENERATION, meta->generation);
	bf_store64(out + META_FIRST_ROWS, meta->first_rows);
	if (header->secret.is_set)
		memcpy(out + BF_META_FIXED_SIZE, header->secret.bytes, BF_SECRET_SIZE);
	meta->type->write_plan(meta, out + plan_offset(meta));

	meta->stamp = bf_frame_seal(out, size - BF_CHECKSUM_SIZE);
	return size;
}

/* Do these bytes start with the magic number of a filter table's metadata? */
bool
bf_meta_is_ours(const uint8_t *data, size_t size)
{
	return bf_frame_has_magic(&frame, data, size);
}

static const BfTableType *
find_type(uint8_t id)
{
	for (size_t i = 0; i < BF_LENGTHOF(types); i++)
		if (types[i]->id == id)
			return types[i];
	return NULL;
}

/* Check the header's fields.  Anyone can compute a checksum, so a correct one is not enough. */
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
	const BfTableType *type;

	Assert(bf_meta_is_ours(data, size));
	if (!bf_frame_check_start(&frame, data, size, error))
		return false;
	if (size < BF_META_FIXED_SIZE + BF_CHECKSUM_SIZE)
		return bf_row_damaged(BF_META_ID, "the wrong length", error);
	if (!bf_frame_is_sealed(data, size - BF_CHECKSUM_SIZE))
		return bf_row_damaged(BF_META_ID, "the wrong checksum", error);
	if ((type = find_type(data[META_TABLE_TYPE])) == NULL)
		return bf_fail(error, BF_BAD_BYTES,
					   "filter table is of a newer type; upgrade the extension to read it",
					   "Upgrade the bloomfilter extension on this server.",
					   "This release has no type of table with the number %d.",
					   data[META_TABLE_TYPE]);

	meta->type = type;
	meta->lifetime = 0;
	meta->header = (BfHeader){
		.scheme = type->scheme,
		.kind = (BfKind) data[META_KEY_KIND],
		.row_signature = bf_load64(data + META_ROW_SIGNATURE),
		.capacity = bf_load64(data + META_CAPACITY),
		.fpp = bf_double_from_bits(bf_load64(data + META_FPP)),
		.growth = bf_load32(data + META_GROWTH),
		.nlayers = bf_load32(data + META_NLAYERS),
		.secret.is_set = data[BF_MAGIC_SIZE] == BF_SECRET_VERSION,
	};
	meta->generation = bf_load64(data + META_GENERATION);
	meta->first_rows = bf_load64(data + META_FIRST_ROWS);
	meta->stamp = bf_load64(data + size - BF_CHECKSUM_SIZE);

	if (meta->header.nlayers < 1 || meta->header.nlayers > BF_BLOCKED_MAX_LAYERS ||
		size != bf_meta_size(meta))
		return bf_row_damaged(BF_META_ID, "the wrong length", error);
	if (meta->header.secret.is_set)
		meta->header.secret = bf_secret_from(data + BF_META_FIXED_SIZE);
	if (data[BF_MAGIC_SIZE] != version_of(meta) || !header_is_sound(&meta->header) ||
		!type->read_plan(meta, data + plan_offset(meta)))
		return bf_row_damaged(BF_META_ID, "an impossible shape", error);
	return true;
}

/* Does this type of table support the action?  All types can find and add keys. */
bool
bf_meta_has_action(const BfTableMeta *meta, BfTableAction action)
{
	return (meta->type->actions & 1U << action) != 0;
}

/* The same, with an error that says which type of table to use instead. */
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
				   "It is %s table.", meta->type->name);
}
