/*
 * layout.h
 *		A filter's bytes, as they lie in a table and in memory.
 *
 * A header is followed by one descriptor for each layer, and those by the
 * layers' bit arrays.  Header and descriptors together are the metadata: with
 * that alone a reader knows which few bytes a probe needs.  docs/format.md has
 * the offsets.
 */
#ifndef BF_LAYOUT_H
#define BF_LAYOUT_H

#include "core/base/frame.h"
#include "core/filter/scheme.h"

#define BF_FILTER_MAGIC \
	{ \
		'B', 'L', 'M', 'F' \
	}
/*
 * A filter that has a secret is of version 3, and has a longer header.  Any other is of
 * version 1, which every release reads.  Only filter tables have a version 2.
 */
#define BF_PUBLIC_VERSION 1
#define BF_SECRET_VERSION 3
#define BF_HEADER_SIZE 48
#define BF_SECRET_HEADER_SIZE 72
#define BF_DESCRIPTOR_SIZE 56

static inline size_t
bf_header_size(const BfHeader *header)
{
	return header->secret.is_set ? BF_SECRET_HEADER_SIZE : BF_HEADER_SIZE;
}

static inline size_t
bf_metadata_size(const BfHeader *header)
{
	return bf_header_size(header) + (size_t) header->nlayers * BF_DESCRIPTOR_SIZE;
}

static inline uint64_t
bf_serialized_size(const BfHeader *header, uint64_t array_bytes)
{
	return bf_metadata_size(header) + array_bytes + BF_CHECKSUM_SIZE;
}

extern size_t bf_peek_header_size(const uint8_t *data);
extern unsigned bf_read_header(const uint8_t *p, BfHeader *header);
extern size_t bf_peek_metadata_size(const uint8_t *data, size_t size);
extern size_t bf_next_offset(const BfFilter *filter, const BfLayer *layer);
extern bool bf_next_layer(const BfFilter *filter, BfLayer *layer);

extern void bf_write_header(uint8_t *p, const BfHeader *header);
extern bool bf_check_size(const BfHeader *header, uint64_t array_bytes, BfError *error);
extern void bf_filter_make_empty(BfFilter *filter, BfResize resize);
extern bool bf_filter_allocate(BfFilter *filter, const BfHeader *header, uint64_t array_bytes,
							   BfResize resize, BfError *error);
extern uint8_t *bf_filter_define_layer(BfFilter *filter, const BfLayer *layer);
extern bool bf_filter_append_layer(BfFilter *filter, const BfLayer *layer, BfResize resize,
								   BfError *error);
extern void bf_filter_drop_layer(BfFilter *filter);
extern void bf_filter_sync(BfFilter *filter);

#endif
