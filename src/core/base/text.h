/*
 * serialize.h
 *		The one serializer, behind text, binary and bytea input and output.
 */
#ifndef BF_FORMAT_H
#define BF_FORMAT_H

#include "core/filter/layout.h"

extern size_t bf_serialize_size(const BfFilter *filter);
extern void bf_serialize(const BfFilter *filter, uint8_t *out);
extern bool bf_deserialize(BfFilter *filter, const uint8_t *data, size_t size, BfResize resize,
						   BfError *error);

/* Sizes of text include the terminating zero. */
extern size_t bf_format_text_size(const BfFilter *filter);
extern void bf_format_text(const BfFilter *filter, char *out);
extern bool bf_parse_text(BfFilter *filter, const char *text, BfResize resize, BfError *error);

#endif
