/*
 * filters.c
 *		The readers of filters: text, binary, stored, JSON, and each scheme's import.
 */
#include "filters.h"

#include "core/base/text.h"
#include "core/exchange/jvm.h"
#include "core/filter/merge.h"
#include "core/filter/shrink.h"
#include "core/filter/summary.h"
#include "core/format/open.h"

#define NKEYS 20

static Bytes
as_text(const BfFilter *filter)
{
	size_t size = bf_text_size(filter->size);
	Bytes text = {resize(NULL, size), size - 1};

	bf_format_text(filter->data, filter->size, (char *) text.data);
	return text;
}

static bool
parse_text(BfFilter *filter, const char *text, BfError *error)
{
	size_t size;
	uint8_t *data = bf_parse_text(&bf_filter_frame, text, &size, resize, error);

	return data != NULL && bf_filter_open(filter, data, size, error);
}

static void
check_round_trips(const BfFilter *filter)
{
	const BfScheme *scheme = filter->header.scheme;
	Bytes bytes = serialized(filter);
	BfFilter again;

	MUST(deserialize, &again, bytes.data, bytes.size);
	CHECK(same_filter(filter, &again));
	MUST(parse_text, &again, (char *) as_text(filter).data);
	CHECK(same_filter(filter, &again));
	if (scheme == NULL)
		return;

	bytes = exported(filter);
	MUST(bf_wire_format(scheme)->import, &again, bytes.data, bytes.size, resize);
	CHECK(same_bytes(bytes, exported(&again)));
	if (scheme->json != NULL)
	{
		Bytes json = exported_json(filter);

		MUST(scheme->json->import, &again, json.data, json.size, resize);
		CHECK(same_bytes(bytes, exported(&again)));
	}
	if (bf_wire_format(scheme)->next_chunk != NULL)
	{
		size_t covered = 0;

		for (BfChunk chunk = {0}; scheme->wire->next_chunk(filter, &chunk); covered += chunk.size)
			CHECK(chunk.offset == covered && chunk.size > 0);
		CHECK(covered == bytes.size);
	}
}

/* The filter holds the first few made-up keys. */
static void
check_shrinking(const BfFilter *filter, uint64_t keys)
{
	BfFilter shrunk;
	BfError error;

	if (!bf_filter_shrink(&shrunk, filter, 0.9, resize_within_limit, &error))
	{
		CHECK(error.status == BF_UNSUPPORTED);
		return;
	}
	CHECK(count_found(&shrunk, 0, keys) == keys);
	check_round_trips(&shrunk);
}

void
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
	CHECK(added == NKEYS || error.status == BF_OVER_LIMIT || error.status == BF_OVERFLOW);
	if (bf_filter_merge(&changed, filter, BF_UNION, resize_within_limit, &error))
		CHECK(filter->header.growth == 0);
	else
		CHECK(filter->header.growth > 0 || !bf_scheme_merges(filter->header.scheme) ||
			  error.status == BF_OVERFLOW);
	CHECK(count_found(&changed, 0, added) == added);
	check_round_trips(&changed);
	check_shrinking(&changed, added);

	for (; filter->header.scheme->copies != NULL && added > 0; added--)
	{
		BfHash hash = hash_of(&changed.header, added - 1);
		uint64_t digest = bf_digest(&hash);

		CHECK(bf_filter_count(&changed, &hash, bf_fetch_in_place, changed.data) > 0);
		MUST(changed.header.scheme->copies->remove, &changed, &digest, 1, resize_within_limit);
	}
	check_round_trips(&changed);
}

/* Any answer will do, and any change may be refused; but one that is made must leave valid
 * metadata. */
void
use_damaged_filter(const BfFilter *filter)
{
	const BfScheme *scheme = filter->header.scheme;
	BfHeader header = filter->header;
	BfError error;

	bf_filter_summarize(filter);
	for (uint64_t first = 0; first < 2 * (uint64_t) BF_BATCH; first += BF_BATCH)
	{
		BfHash hashes[BF_BATCH];
		bool found[BF_BATCH];

		for (size_t i = 0; i < BF_BATCH; i++)
			hashes[i] = hash_of(&header, first + i);
		bf_filter_test(filter, hashes, BF_BATCH, found);
		for (size_t i = 0; i < BF_BATCH; i += 4)
			bf_filter_test_by_fetch(filter, &hashes[i], bf_fetch_in_place, filter->data);
	}

	/* Small changes and large ones take different paths. */
	for (size_t round = 0; scheme->copies != NULL && round < 4; round++)
	{
		BfFilter changed = copy_filter(filter);
		uint64_t digests[NKEYS];
		size_t n = round < 2 ? 1 : NKEYS;

		for (size_t i = 0; i < n; i++)
		{
			BfHash hash = hash_of(&changed.header, i);

			digests[i] = bf_digest(&hash);
		}
		if ((round % 2 == 0 ? scheme->copies->add : scheme->copies->remove)(
				&changed, digests, n, resize_within_limit, &error))
			MUST(bf_filter_open, &changed, changed.data, changed.size);
	}
}

/* A value in a table has no checksum, and only its metadata is validated. */
static bool
read_stored(const Reader *reader, Bytes bytes, BfError *error)
{
	BfFilter filter;

	if (!bf_filter_open(&filter, bytes.data, bytes.size, error))
		return false;
	if (filter.header.scheme != NULL && filter.header.scheme->copies != NULL)
		use_damaged_filter(&filter);
	return true;
}

static bool
read_form(const char *form, BfFilter *filter, Bytes bytes, BfError *error)
{
	if (strcmp(form, "text") == 0)
		return parse_text(filter, with_text_checksum(bytes), error);
	if (strcmp(form, "binary") == 0 || strcmp(form, "secret") == 0)
		return deserialize(filter, with_checksum(bytes).data, bytes.size, error);
	if (strcmp(form, "json") == 0)
		return bf_json_scheme->json->import(filter, bytes.data, bytes.size, resize_within_limit,
											error);

	if (!scheme_named(form)->wire->import(filter, bytes.data, bytes.size, resize_within_limit,
										  error))
		return false;
	hash_of(&filter->header, 0); /* gives it a kind of key */
	bf_filter_sync(filter);
	return true;
}

static bool
read_filter(const Reader *reader, Bytes bytes, BfError *error)
{
	BfFilter filter = {0};

	if (!read_form(reader->name, &filter, bytes, error))
		return false;
	use_filter(&filter);
	return true;
}

static BfFilter
sample_filter(const BfScheme *scheme, unsigned number)
{
	bool grows = scheme->growth != NULL && (number % 2 == 1 || !bf_scheme_merges(scheme));
	BfFilter filter = new_filter(scheme, 4 + 4 * number, BF_DEFAULT_FPP, grows ? 2 : 0);

	/* Guava's other strategy and Spark's other version, which are never created */
	if (number % 2 == 1 && scheme == scheme_named("guava"))
		filter.newest.options = BF_JVM_SIGNED_32;
	if (number % 2 == 1 && scheme == scheme_named("spark"))
		filter.newest.options = BF_JVM_SIGNED_64;

	add_keys(&filter, 0, 10 * (uint64_t) number);
	add_keys(&filter, 0, number);
	return filter;
}

static Bytes
sample_stored(const Reader *reader, unsigned number)
{
	BfFilter filter =
		sample_filter(scheme_named(number % 3 == 0 ? "cuckoo" : "counting"), 2 * number);

	return (Bytes){filter.data, filter.size};
}

/* Filters of both our schemes, with a secret. */
static Bytes
sample_with_secret(const Reader *reader, unsigned number)
{
	BfFilter filter;
	BfShape shape;

	MUST(bf_shape_for_capacity, &shape, scheme_named(number % 2 == 0 ? "blocked" : "counting"),
		 4 + 4 * number, BF_DEFAULT_FPP, number % 4 == 2 ? 2 : 0);
	shape.header.secret = (BfSecret){true, {(uint8_t) number, 1}};
	MUST(bf_filter_create, &filter, &shape, resize);
	add_keys(&filter, 0, 10 * (uint64_t) number);
	return serialized(&filter);
}

/* Our own forms hold filters of every scheme. */
static Bytes
sample_own_form(const Reader *reader, unsigned number)
{
	BfFilter filter = sample_filter(bf_schemes[number % count_schemes()], number);

	CHECK(count_schemes() <= NSAMPLES);
	return strcmp(reader->name, "text") == 0 ? as_text(&filter) : serialized(&filter);
}

static Bytes
sample_export(const Reader *reader, unsigned number)
{
	bool json = strcmp(reader->name, "json") == 0;
	BfFilter filter = sample_filter(json ? bf_json_scheme : scheme_named(reader->name), number);

	return json ? exported_json(&filter) : exported(&filter);
}

__attribute__((constructor)) static void
register_readers(void)
{
	register_reader((Reader){"text", sample_own_form, read_filter});
	register_reader((Reader){"binary", sample_own_form, read_filter});
	register_reader((Reader){"secret", sample_with_secret, read_filter});
	register_reader((Reader){"stored", sample_stored, read_stored});
	register_reader((Reader){"json", sample_export, read_filter});
	for (size_t i = 0; i < count_schemes(); i++)
		if (bf_schemes[i]->wire != NULL)
			register_reader((Reader){bf_schemes[i]->name, sample_export, read_filter});
}
