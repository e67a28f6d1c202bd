/*
 * frame.h
 *		The magic number, version and checksum around everything that we store.
 *
 * Stored bytes start with four bytes of magic number and one of version.  Their
 * serialized form, which is what leaves the server, has a checksum at the end.
 * A value in a table has none: it could only be verified by reading all of the
 * value to answer for one key.
 */
#ifndef BF_FRAME_H
#define BF_FRAME_H

#include "core/base/bytes.h"
#include "core/base/error.h"

#define BF_MAGIC_SIZE 4
#define BF_CHECKSUM_SIZE 8

/*
 * The largest size of a serialized value.  In hex, it still fits the 1 GB limit on a line
 * that pg_dump writes.
 */
#define BF_MAX_BYTES (UINT64_C(500) * 1024 * 1024)

/* Describes one sort of stored value, such as a filter or a sketch. */
typedef struct BfFrame
{
	uint8_t magic[BF_MAGIC_SIZE];
	uint8_t version;  /* the newest that this release reads */
	const char *name; /* for messages: "Bloom filter" */

	/* The remaining fields are only for values that have an SQL type. */
	const char *type_name;
	const char *foreign_hint; /* for bytes that lack the magic number, or NULL */
	size_t header_size;

	/* Check all but the magic number, version and checksum.  size is at least header_size. */
	bool (*validate)(const uint8_t *data, size_t size, BfError *error);
} BfFrame;

extern void bf_frame_start(const BfFrame *frame, uint8_t version, uint8_t *out);
extern bool bf_frame_has_magic(const BfFrame *frame, const uint8_t *data, size_t size);
extern bool bf_frame_check_start(const BfFrame *frame, const uint8_t *data, size_t size,
								 BfError *error);
extern bool bf_frame_fail(const BfFrame *frame, BfError *error, const char *detail, ...)
	BF_PRINTF(3);

extern uint64_t bf_frame_seal(uint8_t *data, size_t size);
extern bool bf_frame_is_sealed(const uint8_t *data, size_t size);

extern void bf_serialize(const uint8_t *data, size_t size, uint8_t *out);
extern bool bf_check_serialized(const BfFrame *frame, const uint8_t *data, size_t size,
								BfError *error);
extern uint8_t *bf_deserialize(const BfFrame *frame, const uint8_t *data, size_t size,
							   BfResize resize, BfError *error);

#endif
