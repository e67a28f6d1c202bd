/*
 * framed_io.h
 *		Text and binary input and output, for any of our types.
 */
#ifndef BF_FRAMED_IO_H
#define BF_FRAMED_IO_H

#include "fmgr.h"

#include "core/base/frame.h"

extern Datum bf_input_text(const BfFrame *frame, FunctionCallInfo fcinfo);
extern Datum bf_input_message(const BfFrame *frame, FunctionCallInfo fcinfo);
extern Datum bf_input_bytea(const BfFrame *frame, FunctionCallInfo fcinfo);

extern Datum bf_output_text(const uint8_t *data, size_t size);
extern Datum bf_output_bytea(const uint8_t *data, size_t size);

#endif
