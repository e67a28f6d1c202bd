/*
 * support.c
 *		What the core's tests and fuzzers share: checks, memory and made-up keys.
 */
#include "support.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/base/hash.h"

#define MAX_BLOCKS 256

static uint8_t *blocks[MAX_BLOCKS];
static size_t nblocks;

void
check_failed(const char *what, const char *file, int line)
{
	fprintf(stderr, "%s:%d: failed: %s\n", file, line, what);
	abort();
}

uint8_t *
resize(uint8_t *old, size_t size)
{
	size_t i = 0;

	while (i < nblocks && blocks[i] != old)
		i++;
	CHECK(i < MAX_BLOCKS);
	nblocks += i == nblocks;
	blocks[i] = realloc(old, size > 0 ? size : 1);
	CHECK(blocks[i] != NULL);
	return blocks[i];
}

size_t
allocations(void)
{
	return nblocks;
}

void
free_all(void)
{
	while (nblocks > 0)
		free(blocks[--nblocks]);
}

static Bytes
new_bytes(size_t size)
{
	return (Bytes){resize(NULL, size), size};
}

Bytes
copy_bytes(const void *data, size_t size)
{
	Bytes copy = new_bytes(size);

	memcpy(copy.data, data, size);
	return copy;
}

bool
same_bytes(Bytes a, Bytes b)
{
	return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

static Bytes
written_as(const BfWireFormat *format, const BfFilter *filter)
{
	Bytes bytes = new_bytes(format->export_size(filter));

	format->export(filter, bytes.data);
	return bytes;
}

/* The default scheme's wire format is the serialized form, whatever the filter. */
Bytes
serialized(const BfFilter *filter)
{
	return written_as(bf_wire_format(bf_default_scheme), filter);
}

bool
deserialize(BfFilter *filter, const uint8_t *data, size_t size, BfError *error)
{
	return bf_wire_format(bf_default_scheme)->import(filter, data, size, resize, error);
}

Bytes
exported(const BfFilter *filter)
{
	return written_as(bf_wire_format(filter->header.scheme), filter);
}

Bytes
exported_json(const BfFilter *filter)
{
	return written_as(filter->header.scheme->json, filter);
}

BfFilter
copy_filter(const BfFilter *filter)
{
	BfFilter copy = *filter;

	copy.data = copy_bytes(filter->data, filter->size).data;
	return copy;
}

bool
same_filter(const BfFilter *a, const BfFilter *b)
{
	return same_bytes((Bytes){a->data, a->size}, (Bytes){b->data, b->size});
}

size_t
count_schemes(void)
{
	size_t count = 0;

	while (bf_schemes[count] != NULL)
		count++;
	return count;
}

const BfScheme *
scheme_named(const char *name)
{
	BfError error;
	const BfScheme *scheme = bf_scheme_by_name(name, strlen(name), &error);

	CHECK(scheme != NULL);
	return scheme;
}

BfFilter
new_filter(const BfScheme *scheme, double capacity, double fpp, int growth)
{
	BfShape shape;
	BfFilter filter;

	MUST(bf_shape_for_capacity, &shape, scheme, capacity, fpp, growth);
	MUST(bf_filter_create, &filter, &shape, resize);
	return filter;
}

BfHash
hash_of(BfHeader *header, uint64_t number)
{
	uint8_t bytes[16];
	BfKey key = {.bytes = bytes, .len = 8 + number % 9};
	int type = BF_NKEY_TYPES - 1;
	BfHash hash;

	if (header->kind == BF_KIND_NONE)
		header->kind = header->scheme->keys.kind_for(BF_KEY_BYTEA, BF_KIND_NONE);
	while (header->scheme->keys.kind_for((BfKeyType) type, BF_KIND_NONE) != header->kind)
		type--;

	bf_store64(bytes, bf_mix(number));
	bf_store64(bytes + 8, number);
	if (bf_key_type_is_integer((BfKeyType) type))
		key.integer = (int64_t) number;
	else if (bf_key_type_is_real((BfKeyType) type))
		key.real = (double) number;
	CHECK(header->scheme->keys.hash(header, (BfKeyType) type, &key, 1, &hash));
	return hash;
}

/* A fixed filter is overfilled if need be, as by an aggregate. */
void
add_keys(BfFilter *filter, uint64_t first, uint64_t count)
{
	for (uint64_t i = 0; i < count; i++)
	{
		BfHash hash = hash_of(&filter->header, first + i);

		if (filter->header.growth > 0 || filter->header.scheme->bits == NULL)
			MUST(bf_filter_add, filter, &hash, 1, resize);
		else
			bf_filter_set_bits(filter, &hash, 1);
	}
	if (filter->header.growth == 0)
		bf_filter_recount(filter);
}

static const uint8_t *
fetch(void *value, size_t offset, size_t len)
{
	const BfFilter *filter = value;

	CHECK(offset + len <= filter->size);
	return filter->data + offset;
}

/* Probes by batch, and checks on a sample that the other two ways agree. */
uint64_t
count_found(const BfFilter *filter, uint64_t first, uint64_t count)
{
	BfHeader header = filter->header;
	uint64_t total = 0;

	for (uint64_t done = 0; done < count; done += BF_BATCH)
	{
		size_t n = count - done < BF_BATCH ? count - done : BF_BATCH;
		BfHash hashes[BF_BATCH];
		bool found[BF_BATCH];
		bool alone;

		for (size_t i = 0; i < n; i++)
			hashes[i] = hash_of(&header, first + done + i);
		bf_filter_test(filter, hashes, n, found);
		for (size_t i = 0; i < n; i++)
		{
			total += found[i];
			if (i % 16 != 0)
				continue;
			bf_filter_test(filter, &hashes[i], 1, &alone);
			CHECK(alone == found[i]);
			CHECK(bf_filter_test_by_fetch(filter, &hashes[i], fetch, (void *) filter) == found[i]);
		}
	}
	return total;
}
