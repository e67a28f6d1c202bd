/*
 * readers.h
 *		Offer any bytes to one of the core's readers, and use whatever it accepts.
 */
#ifndef BF_TEST_READERS_H
#define BF_TEST_READERS_H

#include "support.h"

#define NSAMPLES 8

/* "text", "binary", "json", "table", or a scheme for its import. */
extern const char *const reader_names[8];

/* Valid input for a reader, one of NSAMPLES. */
extern Bytes sample_for(const char *reader, unsigned number);

/* Returns whether the input was accepted, and frees all memory. */
extern bool try_reader(const char *reader, const uint8_t *data, size_t size);

#endif
