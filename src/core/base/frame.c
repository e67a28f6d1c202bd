/*
 * frame.c
 *		The magic number, version and checksum around everything that we store.
 */
#include "core/base/frame.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "core/base/bits.h"
#include "core/base/hash.h"

/*
 * Write the magic number and version.  Pass the oldest version that can describe
 * the bytes, so that older releases read them.
 */
void
bf_frame_start(const BfFrame *frame, uint8_t version, uint8_t *out)
{
	memcpy(out, frame->magic, BF_MAGIC_SIZE);
	out[BF_MAGIC_SIZE] = version;
}

/* Is there a magic number, and a byte for the version after it? */
bool
bf_frame_has_magic(const BfFrame *frame, const uint8_t *data, size_t size)
{
	return size > BF_MAGIC_SIZE && memcmp(data, frame->magic, BF_MAGIC_SIZE) == 0;
}

/* Refuse bytes that were offered as a serialized value.  Returns false. */
bool
bf_frame_fail(const BfFrame *frame, BfError *error, const char *detail, ...)
{
	va_list args;

	error->status = BF_BAD_BYTES;
	error->hint = NULL;
	snprintf(error->message, sizeof(error->message), "invalid serialized %s", frame->name);
	va_start(args, detail);
	vsnprintf(error->detail, sizeof(error->detail), detail, args);
	va_end(args);
	return false;
}

/*
 * Check the magic number and the version.  They are all that later formats promise
 * to keep, so they come before any other check.
 */
bool
bf_frame_check_start(const BfFrame *frame, const uint8_t *data, size_t size, BfError *error)
{
	if (!bf_frame_has_magic(frame, data, size) || data[BF_MAGIC_SIZE] == 0)
	{
		bf_frame_fail(frame, error,
					  "The data does not start with the magic number and a format version.");
		error->hint = frame->foreign_hint;
		return false;
	}
	if (data[BF_MAGIC_SIZE] <= frame->version)
		return true;

	bf_fail(error, BF_BAD_BYTES, "", "Upgrade the bloomfilter extension on this server.",
			"The format version is %d, and this release reads up to version %d.",
			data[BF_MAGIC_SIZE], frame->version);
	snprintf(error->message, sizeof(error->message),
			 "%s has a newer format; upgrade the extension to read it", frame->name);
	return false;
}

static uint64_t
checksum(const uint8_t *data, size_t size)
{
	XXH3_state_t state;

	if (size <= BF_POLL_BYTES)
		return XXH3_64bits(data, size);

	XXH3_INITSTATE(&state);
	XXH3_64bits_reset(&state);
	for (size_t i = 0; i < size; i += BF_POLL_BYTES)
	{
		bf_poll();
		XXH3_64bits_update(&state, data + i, size - i < BF_POLL_BYTES ? size - i : BF_POLL_BYTES);
	}
	return XXH3_64bits_digest(&state);
}

/* Write the checksum of size bytes after them, and return it. */
uint64_t
bf_frame_seal(uint8_t *data, size_t size)
{
	uint64_t sum = checksum(data, size);

	bf_store64(data + size, sum);
	return sum;
}

/* Are size bytes followed by their checksum? */
bool
bf_frame_is_sealed(const uint8_t *data, size_t size)
{
	return bf_load64(data + size) == checksum(data, size);
}

/* Copy stored bytes and append their checksum.  The output takes size + BF_CHECKSUM_SIZE bytes. */
void
bf_serialize(const uint8_t *data, size_t size, uint8_t *out)
{
	bf_bits_copy(out, data, size);
	bf_frame_seal(out, size);
}

/* Check everything about serialized bytes.  The stored bytes are those before the checksum. */
bool
bf_check_serialized(const BfFrame *frame, const uint8_t *data, size_t size, BfError *error)
{
	if (!bf_frame_check_start(frame, data, size, error))
		return false;
	if (size < frame->header_size + BF_CHECKSUM_SIZE)
		return bf_frame_fail(frame, error, "The data ends within the header.");
	if (size > BF_MAX_BYTES)
	{
		bf_fail(error, BF_OVER_LIMIT, "", NULL,
				"The data has %zu bytes, and the limit is %" PRIu64 ".", size, BF_MAX_BYTES);
		snprintf(error->message, sizeof(error->message), "%s is too large", frame->name);
		return false;
	}
	if (!bf_frame_is_sealed(data, size - BF_CHECKSUM_SIZE))
		return bf_frame_fail(frame, error,
							 "The checksum is wrong: the data was cut, extended or changed.");
	return frame->validate(data, size - BF_CHECKSUM_SIZE, error);
}

/* Returns a copy of the size - BF_CHECKSUM_SIZE stored bytes, or NULL if they are not valid. */
uint8_t *
bf_deserialize(const BfFrame *frame, const uint8_t *data, size_t size, BfResize resize,
			   BfError *error)
{
	uint8_t *copy;

	if (!bf_check_serialized(frame, data, size, error))
		return NULL;
	copy = resize(NULL, size - BF_CHECKSUM_SIZE);
	bf_bits_copy(copy, data, size - BF_CHECKSUM_SIZE);
	return copy;
}
