/*
 * text.h
 *		The text form of a value: its serialized form in hex.
 */
#ifndef BF_TEXT_H
#define BF_TEXT_H

#include "core/base/frame.h"

/* The size of the text form of this many stored bytes, including the terminating zero. */
static inline size_t
bf_text_size(size_t size)
{
	return 2 + 2 * (size + BF_CHECKSUM_SIZE) + 1;
}

extern void bf_format_text(const uint8_t *data, size_t size, char *out);
extern uint8_t *bf_parse_text(const BfFrame *frame, const char *text, size_t *size, BfResize resize,
							  BfError *error);

#endif
