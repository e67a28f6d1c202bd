/*
 * rows.h
 *		Build the bytes of a key that has several fields.
 */
#ifndef BF_KEY_ROWS_H
#define BF_KEY_ROWS_H

#include "access/tupdesc.h"

#include "pg/keys/types.h"

extern BfKey bf_key_read_row(BfKeyReader *reader, Datum value);

extern void bf_key_reader_take_fields(BfKeyReader *reader, TupleDesc descriptor);
extern const BfKeyReader *bf_key_field_reader(const BfKeyReader *reader, int field);
extern void bf_key_build_rows(const BfKeyReader *reader, const Datum *values, const bool *nulls,
							  size_t stride, size_t n, Datum *keys);

#endif
