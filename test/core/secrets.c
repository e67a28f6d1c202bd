/*
 * secrets.c
 *		SipHash, and filters that have a secret.
 */
#include <stdio.h>

#include "core/filter/merge.h"
#include "core/format/open.h"
#include "tests.h"

#define LONGEST 64

/* The bytes 0, 1, 2 and so on, of which the published vectors make both the secret and the keys. */
static const uint8_t *
counting_bytes(void)
{
	static uint8_t bytes[LONGEST];

	for (size_t i = 0; i < LONGEST; i++)
		bytes[i] = (uint8_t) i;
	return bytes;
}

TEST(siphash_gives_its_published_vectors)
{
	static const struct
	{
		size_t len;
		const char *hash;
	} vectors[] = {
		{0, "a3817f04ba25a8e66df67214c7550293"},  {1, "da87c1d86b99af44347659119b22fc45"},
		{2, "8177228da4a45dc7fca38bdef60affe4"},  {3, "9c70b60c5267a94e5f33b6b02985ed51"},
		{4, "f88164c12d9c8faf7d0f6e7c7bcd5579"},  {5, "1368875980776f8854527a07690e9627"},
		{6, "14eeca338b208613485ea0308fd7a15e"},  {7, "a1f1ebbed8dbc153c0b84aa61ff08239"},
		{8, "3b62a9ba6258f5610f83e264f31497b4"},  {9, "264499060ad9baabc47f8b02bb6d71ed"},
		{15, "5493e99933b0a8117e08ec0f97cfc3d9"}, {16, "6ee2a4ca67b054bbfd3315bf85230577"},
		{17, "473d06e8738db89854c066c47ae47740"}, {31, "2939b0183223fafc1723de4f52c43d35"},
		{32, "7c3956ca5eeafc3e363e9d556546eb68"}, {63, "5150d1772f50834a503e069a973fbd7c"},
	};
	BfSecret secret = bf_secret_from(counting_bytes());
	BfKey keys[BF_LENGTHOF(vectors)];
	BfHash hashes[BF_LENGTHOF(vectors)];

	for (size_t i = 0; i < BF_LENGTHOF(vectors); i++)
		keys[i] = (BfKey){.bytes = counting_bytes(), .len = vectors[i].len};
	bf_hash_with_secret(&secret, BF_KEY_BYTEA, keys, BF_LENGTHOF(keys), hashes);
	for (size_t i = 0; i < BF_LENGTHOF(vectors); i++)
	{
		char hex[33];

		for (size_t j = 0; j < 16; j++)
			snprintf(hex + 2 * j, 3, "%02x", (uint8_t) (hashes[i].word[j / 8] >> j % 8 * 8));
		CHECK(strcmp(hex, vectors[i].hash) == 0);
	}
}

/* Each key has a block of its own, so that the sanitizer sees a read past its end. */
static BfKey
random_key(BfKeyType type)
{
	uint8_t bytes[LONGEST];
	size_t len = random_below(LONGEST);

	if (bf_key_type_is_integer(type))
		return (BfKey){.integer = (int64_t) random_below(INT32_MAX) - 1000};
	if (bf_key_type_is_real(type))
		return (BfKey){.real = (double) random_below(100) / 3};
	for (size_t i = 0; i < len; i++)
		bytes[i] = (uint8_t) (' ' + random_below(3));
	return (BfKey){.bytes = copy_bytes(bytes, len).data, .len = len};
}

TEST(a_batch_hashes_keys_as_they_hash_alone)
{
	BfSecret secret = bf_secret_from(counting_bytes() + 7);

	for (int type = 0; type < BF_NKEY_TYPES; type++)
	{
		size_t n = BF_BATCH - (size_t) type;
		BfKey keys[BF_BATCH];
		BfHash hashes[BF_BATCH];
		BfHash alone;

		for (size_t i = 0; i < n; i++)
			keys[i] = random_key((BfKeyType) type);
		bf_hash_with_secret(&secret, (BfKeyType) type, keys, n, hashes);
		for (size_t i = 0; i < n; i++)
		{
			bf_hash_with_secret(&secret, (BfKeyType) type, &keys[i], 1, &alone);
			CHECK(memcmp(&alone, &hashes[i], sizeof(BfHash)) == 0);
		}
		free_all();
	}
}

static BfFilter
filter_with_secret(const char *scheme, int64_t growth, size_t which)
{
	BfShape shape;
	BfFilter filter;

	MUST(bf_shape_for_capacity, &shape, scheme_named(scheme), 100, BF_DEFAULT_FPP, growth);
	shape.header.secret = bf_secret_from(counting_bytes() + which);
	MUST(bf_filter_create, &filter, &shape, resize);
	return filter;
}

TEST(a_secret_lasts_through_growth_and_must_match_to_merge)
{
	BfFilter grown = filter_with_secret("blocked", 2, 0);
	BfFilter first = filter_with_secret("counting", 0, 0);
	BfFilter second = filter_with_secret("counting", 0, 1);
	BfFilter unkeyed = new_filter(scheme_named("counting"), 100, BF_DEFAULT_FPP, 0);
	BfError error;

	add_keys(&grown, 0, 1000);
	MUST(bf_filter_open, &grown, grown.data, grown.size);
	CHECK(grown.header.nlayers > 2 && count_found(&grown, 0, 1000) == 1000);
	CHECK(bf_check_mergeable(&first, &first, &error));
	CHECK(!bf_check_mergeable(&first, &second, &error) && error.status == BF_BAD_ARGUMENT);
	CHECK(!bf_check_mergeable(&unkeyed, &first, &error) && error.status == BF_BAD_ARGUMENT);
}

/* These are stored bytes, which have no checksum of the whole. */
TEST(a_damaged_or_misplaced_secret_is_refused)
{
	BfFilter filter = filter_with_secret("blocked", 0, 0);
	BfFilter foreign = filter_with_secret("parquet", 0, 0);
	BfFilter opened;
	BfError error;

	for (size_t bit = 8 * (size_t) BF_HEADER_SIZE; bit < 8 * (size_t) BF_SECRET_HEADER_SIZE; bit++)
	{
		filter.data[bit / 8] ^= (uint8_t) (1 << bit % 8);
		CHECK(!bf_filter_open(&opened, filter.data, filter.size, &error) &&
			  error.status == BF_BAD_BYTES);
		filter.data[bit / 8] ^= (uint8_t) (1 << bit % 8);
	}
	for (size_t size = 0; size < bf_metadata_size(&filter.header); size++)
		CHECK(!bf_filter_open(&opened, copy_bytes(filter.data, size).data, size, &error));
	CHECK(!bf_filter_open(&opened, foreign.data, foreign.size, &error));
}
