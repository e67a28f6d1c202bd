/*
 * rows.h
 *		Build the bytes of a key that has several fields.
 */
#ifndef BF_KEY_ROWS_H
#define BF_KEY_ROWS_H

#include "pg/keys/types.h"

extern BfKey bf_key_read_row(BfKeyReader *reader, Datum value);

#endif
