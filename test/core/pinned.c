/*
 * pinned.c
 *		Shapes and bytes that are part of the format, and must be the same everywhere.
 *
 * If one of these fails, stored filters would give false negatives or refuse
 * to merge.  Fix the code; never the number.
 */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "core/base/hash.h"
#include "tests.h"

static void
check_digest(const char *what, const void *data, size_t size, uint64_t pinned)
{
	uint64_t digest;

	CHECK(data != NULL);
	digest = XXH64(data, size, 0);
	if (digest != pinned)
		fprintf(stderr, "%s: 0x%016" PRIx64 "\n", what, digest);
	CHECK(digest == pinned);
}

static void
add_key(BfFilter *filter, BfKeyType type, BfKey key)
{
	BfHash hash;

	filter->header.kind = filter->header.scheme->keys.kind_for(type, filter->header.kind);
	CHECK(filter->header.scheme->keys.hash(&filter->header, type, &key, 1, &hash));
	MUST(bf_filter_add, filter, &hash, 1, resize);
}

TEST(shapes_are_pinned)
{
	uint8_t shapes[60][20][12];
	double fpp = 0.9;

	for (size_t i = 0; i < BF_LENGTHOF(shapes); i++, fpp *= 0.56)
	{
		double capacity = 1;

		for (size_t j = 0; j < BF_LENGTHOF(shapes[0]); j++, capacity *= 5)
		{
			BfShape shape;

			MUST(bf_shape_for_capacity, &shape, bf_default_scheme, capacity, fpp, 0);
			bf_store64(shapes[i][j], shape.layer.bits);
			bf_store32(shapes[i][j] + 8, shape.layer.hashes);
		}
	}
	check_digest("shapes", shapes, sizeof(shapes), 0xa54df36ae720bc5c);
}

/* The bytes are all high, in case anything depends on the sign of char. */
TEST(keys_of_every_length_are_pinned)
{
	static const struct
	{
		const char *scheme;
		double fpp;
		int growth;
		uint64_t digest;
	} cases[] = {
		{"blocked", 0.01, 0, 0x70d9c5ab5d171ca7},  {"blocked", 1e-12, 0, 0xd6cbf12903237786},
		{"blocked", 1e-4, 2, 0x7ffd0b686c69032a},  {"go", 1e-4, 0, 0x8c04e907947cec10},
		{"subms", 0.01, 0, 0x4aa7c411ddd0f947},	   {"redis", 1e-4, 0, 0x5d9ee601f7478627},
		{"redis", 1e-4, 3, 0xfd251a286fc67554},	   {"parquet", 1e-4, 0, 0x2a52aba360cb1be9},
		{"counting", 1e-4, 0, 0x42c6efa2d345031f}, {"counting", 0.5, 0, 0xf3aa44a6aafa5978},
		{"cuckoo", 0.01, 2, 0x4dfd694fed6d4dfb},   {"guava", 1e-4, 0, 0xee25d4fc3444724c},
		{"spark", 1e-4, 0, 0x2c750c7a1e2e8448},
	};
	uint8_t bytes[300];

	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = (uint8_t) (0x80 | i * 37);
	for (size_t i = 0; i < BF_LENGTHOF(cases); i++)
	{
		BfFilter filter = new_filter(scheme_named(cases[i].scheme), cases[i].growth > 0 ? 10 : 400,
									 cases[i].fpp, cases[i].growth);
		Bytes result;

		for (size_t len = 0; len <= sizeof(bytes); len++)
			add_key(&filter, BF_KEY_BYTEA, (BfKey){.bytes = bytes, .len = len});
		result = serialized(&filter);
		check_digest(cases[i].scheme, result.data, result.size, cases[i].digest);
	}
}

TEST(numbers_are_pinned)
{
	static const int64_t integers[] = {0, 1, -1, 106751982, 106751983, INT32_MIN, INT32_MAX};
	static const double reals[] = {0.0, -0.0, 1.5, -0x1p100, INFINITY, NAN, -NAN};
	static const struct
	{
		const char *scheme;
		BfKeyType type;
		uint64_t digest;
	} cases[] = {
		{"blocked", BF_KEY_INT8, 0x2ec7f001412f718e},
		{"blocked", BF_KEY_DATE, 0xbb5fca946aea43e1},
		{"blocked", BF_KEY_FLOAT8, 0x5b09bc314c09c475},
		{"parquet", BF_KEY_INT4, 0xb750b1760a8161a9},
		{"parquet", BF_KEY_INT8, 0xd6b2b54ecc687796},
		{"parquet", BF_KEY_DATE, 0xd1c993ce5dde584a},
		{"parquet", BF_KEY_FLOAT4, 0x24defb311068059c},
		{"parquet", BF_KEY_FLOAT8, 0x0bc63b2ae38cd427},
		{"guava", BF_KEY_INT4, 0x70a05bf759f12390},
		{"guava", BF_KEY_INT8, 0x6113ad3c5addd609},
		{"spark", BF_KEY_INT8, 0x4e325c2c3eee5299},
	};

	for (size_t i = 0; i < BF_LENGTHOF(cases); i++)
	{
		BfFilter filter = new_filter(scheme_named(cases[i].scheme), 100, 1e-4, 0);

		for (size_t j = 0; j < BF_LENGTHOF(integers); j++)
			add_key(&filter, cases[i].type,
					cases[i].type < BF_KEY_FLOAT4 ? (BfKey){.integer = integers[j]} :
													(BfKey){.real = reals[j]});
		check_digest(cases[i].scheme, filter.data, filter.size, cases[i].digest);
	}
}

/* Guava's strategy 0, and Spark's version 2 with a seed, which only an import has. */
TEST(imported_variants_are_pinned)
{
	static const struct
	{
		const char *scheme;
		uint8_t form[48];
		size_t size;
		uint64_t digest;
	} cases[] = {
		{"guava", {0, 5, 0, 0, 0, 3}, 6 + 24, 0xf66200d4886b4864},
		{"spark", {0, 0, 0, 2, 0, 0, 0, 5, 0x80, 1, 2, 3, 0, 0, 0, 3}, 16 + 24, 0x05c709ed8835e6d8},
	};

	for (size_t i = 0; i < BF_LENGTHOF(cases); i++)
	{
		BfFilter filter;

		MUST(scheme_named(cases[i].scheme)->wire->import, &filter, cases[i].form, cases[i].size,
			 resize);
		add_keys(&filter, 0, 18);
		check_digest(cases[i].scheme, filter.data, filter.size, cases[i].digest);
	}
}

/* These are the bytes that the crate's own tests pin. */
TEST(subms_matches_the_crate)
{
	static const char *const names[] = {"alice", "bob", "carol"};
	static const char bytes[] = "\0\0\0\x40\0\0\0\7\0\0\0\1\x21\x0c\x67\x08\xc2\x12\0\xc4";
	BfFilter filter = new_filter(scheme_named("subms"), 4, BF_DEFAULT_FPP, 0);

	for (size_t i = 0; i < BF_LENGTHOF(names); i++)
		add_key(&filter, BF_KEY_TEXT,
				(BfKey){.bytes = (const uint8_t *) names[i], .len = strlen(names[i])});
	CHECK(same_bytes(exported(&filter), copy_bytes(bytes, sizeof(bytes) - 1)));
}
