/*
 * readers.h
 *		Offer any bytes to one of the core's readers, and use whatever it accepts.
 *
 * The other files in this folder register readers.  Each is then tried on
 * seeded changes to its samples, and fuzzed, with no list to add it to.
 */
#ifndef BF_TEST_READERS_H
#define BF_TEST_READERS_H

#include "../core/support.h"

#define NSAMPLES 12

typedef struct Reader
{
	const char *name;

	/* Valid input, one of NSAMPLES. */
	Bytes (*sample)(const struct Reader *reader, unsigned number);

	/* Read the bytes, which it may change, and use the result.  Returns false if they are refused.
	 */
	bool (*read)(const struct Reader *reader, Bytes bytes, BfError *error);
} Reader;

/* Call this from a constructor. */
extern void register_reader(Reader reader);

/* NULL past the last. */
extern const Reader *reader_number(size_t number);

/* Returns whether the input was accepted, and frees all memory. */
extern bool try_reader(const Reader *reader, const uint8_t *data, size_t size);

/* For readers */
extern uint8_t *resize_within_limit(uint8_t *old, size_t size);
extern Bytes with_checksum(Bytes bytes);
extern char *with_text_checksum(Bytes text);

#endif
