/*
 * json.h
 *		Just enough JSON for a flat object of whole numbers and base64 strings.
 *
 * The server has a JSON parser, but this one can be fuzzed with the rest of
 * the core, and reads a string of hundreds of megabytes without copying it.
 */
#ifndef BF_JSON_H
#define BF_JSON_H

#include "core/base/bytes.h"

/* The unread part of a text. */
typedef struct BfJson
{
	const uint8_t *next;
	const uint8_t *end;
} BfJson;

extern bool bf_json_token(BfJson *json, const char *token);
extern bool bf_json_number(BfJson *json, uint64_t *number);
extern bool bf_json_string(BfJson *json, BfJson *contents);
extern bool bf_json_end(BfJson *json);

extern bool bf_base64_measure(BfJson contents, size_t *size);
extern void bf_base64_decode(BfJson contents, size_t skip, uint8_t *out, size_t size);

static inline size_t
bf_base64_length(size_t size)
{
	return (size + 2) / 3 * 4;
}

extern void bf_base64_encode(const uint8_t *bytes, size_t size, uint8_t *out);

#endif
