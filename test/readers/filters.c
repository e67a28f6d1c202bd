/*
 * readers.c
 *		Offer any bytes to one of the core's readers, and use whatever it accepts.
 *
 * Checksums are repaired first, since they would stop nearly every input short
 * of the checks behind them.
 */
#include "readers.h"

#include <math.h>
#include <setjmp.h>

#include "core/format/serialize.h"
#include "core/base/hash.h"
#include "core/filter/merge.h"
#include "core/table/rows.h"

/* A few bytes can rightly ask for 500 MB, which would only slow the search. */
#define MAX_ALLOCATION ((size_t) 16 * 1024)

#define NKEYS 20

const char *const reader_names[] = {"text", "binary", "json",  "table",
									"go",	"subms",  "redis", "parquet"};

static jmp_buf too_large;

static uint8_t *
resize_within_limit(uint8_t *old, size_t size)
{
	CHECK(size <= BF_MAX_BYTES);
	if (size > MAX_ALLOCATION)
		longjmp(too_large, 1);
	return resize(old, size);
}

static Bytes
as_text(const BfFilter *filter)
{
	size_t size = bf_format_text_size(filter);
	Bytes text = {resize(NULL, size), size - 1};

	bf_format_text(filter, (char *) text.data);
	return text;
}

static void
check_round_trips(const BfFilter *filter)
{
	const BfScheme *scheme = filter->header.scheme;
	Bytes bytes = serialized(filter);
	BfFilter again;

	MUST(bf_deserialize, &again, bytes.data, bytes.size, resize);
	CHECK(same_filter(filter, &again));
	MUST(bf_parse_text, &again, (char *) as_text(filter).data, resize);
	CHECK(same_filter(filter, &again));
	if (scheme == NULL)
		return;

	bytes = exported(filter);
	MUST(scheme->import, &again, bytes.data, bytes.size, resize);
	CHECK(same_bytes(bytes, exported(&again)));
	if (scheme->export_json != NULL)
	{
		Bytes json = exported_json(filter);

		MUST(scheme->import_json, &again, json.data, json.size, resize);
		CHECK(same_bytes(bytes, exported(&again)));
	}
	if (scheme->next_chunk != NULL)
	{
		size_t covered = 0;

		for (BfChunk chunk = {0}; scheme->next_chunk(filter, &chunk); covered += chunk.size)
			CHECK(chunk.offset == covered && chunk.size > 0);
		CHECK(covered == bytes.size);
	}
}

static void
use_filter(const BfFilter *filter)
{
	BfEstimate estimate = bf_filter_summarize(filter).estimate;
	BfFilter changed = copy_filter(filter);
	BfFilter cleared;
	BfError error;
	uint64_t added = 0;

	CHECK(estimate.fpp >= 0 && estimate.fpp <= 1 + 1e-9 && estimate.count >= 0);
	check_round_trips(filter);
	MUST(bf_filter_create_like, &cleared, filter, resize);
	check_round_trips(&cleared);
	if (filter->header.scheme == NULL)
		return;

	for (; added < NKEYS; added++)
	{
		BfHash hash = hash_of(&changed.header, added);

		if (!bf_filter_add(&changed, &hash, 1, resize_within_limit, &error))
			break;
	}
	CHECK(added == NKEYS || error.status == BF_OVER_LIMIT);
	CHECK(bf_filter_merge(&changed, filter, BF_UNION, &error) == (filter->header.growth == 0));
	CHECK(count_found(&changed, 0, added) == added);
	check_round_trips(&changed);
}

static Bytes
with_checksum(Bytes bytes)
{
	if (bytes.size >= BF_CHECKSUM_SIZE)
		bf_store64(bytes.data + bytes.size - BF_CHECKSUM_SIZE,
				   XXH3_64bits(bytes.data, bytes.size - BF_CHECKSUM_SIZE));
	return bytes;
}

/* Rewrite the last digits of a text as the checksum of the others, leaving all else in place. */
static char *
with_text_checksum(Bytes text)
{
	static const char hex[] = "0123456789abcdef";
	char *result = (char *) resize(text.data, text.size + 1);
	Bytes bytes = {resize(NULL, text.size / 2 + 1), 0};
	size_t ndigits = 0;

	result[text.size] = '\0';
	for (int pass = 0; pass < 2; pass++, ndigits = 0)
	{
		for (char *p = result; *p != '\0'; p++)
		{
			const char *digit = *p >= '0' ? strchr(hex, *p | 0x20) : NULL;
			uint8_t *byte = &bytes.data[ndigits / 2];

			if (digit == NULL)
				continue;
			if (pass == 0)
				*byte = (uint8_t) ((ndigits % 2 == 0 ? 0 : *byte << 4) | (digit - hex));
			else if (ndigits / 2 + BF_CHECKSUM_SIZE >= bytes.size)
				*p = hex[ndigits % 2 == 0 ? *byte >> 4 : *byte & 15];
			ndigits++;
		}
		bytes.size = ndigits / 2;
		with_checksum(bytes);
	}
	return result;
}

/* Take a key through the layers of a table with this metadata, and make a snapshot. */
static bool
read_table(BfFilter *snapshot, Bytes bytes, BfError *error)
{
	BfTableMeta meta;
	BfRowTotals totals = {0};
	BfRow row = {0};
	uint8_t stored[BF_ROW_SIZE];
	BfHash hash;

	if (!bf_meta_is_ours(bytes.data, bytes.size))
		return bf_fail_bytes(error, "table", "It is not metadata.");
	if (!bf_meta_read(&meta, bytes.data, bytes.size, error))
		return false;

	hash = hash_of(&meta.header, 0);
	for (uint32_t layer = meta.header.nlayers; layer > 0; layer--)
	{
		row = (BfRow){.id = bf_row_id(&meta, layer, bf_shorten(&hash))};
		CHECK(bf_row_probe(&row, &meta, bf_shorten(&hash), true) == BF_ROW_LACKS_KEY);
		bf_row_write(&row, &meta, stored);
		MUST(bf_row_read, &row, &meta, row.id, stored, sizeof(stored));
		CHECK(bf_row_probe(&row, &meta, bf_shorten(&hash), false) == BF_ROW_HAS_KEY);
	}
	bf_totals_add_row(&totals, &meta, &row);
	if (!bf_snapshot_create(snapshot, &meta, &totals, resize_within_limit, error))
		return false;
	bf_snapshot_add_row(snapshot, &row);
	CHECK(count_found(snapshot, 0, 1) == 1);
	return true;
}

static bool
read_filter(const char *reader, BfFilter *filter, Bytes bytes, BfError *error)
{
	const BfScheme *scheme;

	if (strcmp(reader, "text") == 0)
		return bf_parse_text(filter, with_text_checksum(bytes), resize, error);
	if (strcmp(reader, "binary") == 0)
		return bf_deserialize(filter, with_checksum(bytes).data, bytes.size, resize, error);
	if (strcmp(reader, "table") == 0)
		return read_table(filter, with_checksum(bytes), error);
	if (strcmp(reader, "json") == 0)
		return bf_json_scheme->import_json(filter, bytes.data, bytes.size, resize_within_limit,
										   error);

	scheme = scheme_named(reader);
	if (!scheme->import(filter, bytes.data, bytes.size, resize_within_limit, error))
		return false;
	hash_of(&filter->header, 0); /* gives it a kind of key */
	bf_filter_sync(filter);
	return true;
}

bool
try_reader(const char *reader, const uint8_t *data, size_t size)
{
	volatile bool accepted = true;
	BfFilter filter = {0};
	BfError error;

	if (setjmp(too_large) == 0)
	{
		accepted = read_filter(reader, &filter, copy_bytes(data, size), &error);
		if (accepted)
			use_filter(&filter);
		else
			CHECK(error.message[0] != '\0' && error.detail[0] != '\0');
	}
	free_all();
	return accepted;
}

Bytes
sample_for(const char *reader, unsigned number)
{
	bool own_form = strcmp(reader, "text") == 0 || strcmp(reader, "binary") == 0;
	bool json = strcmp(reader, "json") == 0;
	const BfScheme *scheme;
	BfFilter filter;

	if (strcmp(reader, "table") == 0)
	{
		uint8_t bytes[BF_META_MAX_SIZE];
		BfTableMeta meta;

		MUST(bf_meta_plan, &meta, 300 * number, 0.01, number / 2 * 4);
		return copy_bytes(bytes, bf_meta_write(&meta, bytes));
	}

	scheme = own_form ? bf_scheme_by_id(1 + number % 5) : scheme_named(json ? "go" : reader);
	filter = new_filter(scheme, 3 + 4 * number, BF_DEFAULT_FPP,
						scheme->grow != NULL && number % 2 == 1 ? 2 : 0);
	add_keys(&filter, 0, 10 * (uint64_t) number);
	if (own_form)
		return strcmp(reader, "text") == 0 ? as_text(&filter) : serialized(&filter);
	return json ? exported_json(&filter) : exported(&filter);
}
