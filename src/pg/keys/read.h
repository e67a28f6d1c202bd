/*
 * read.h
 *		Read SQL values as the core's keys.
 */
#ifndef BF_KEY_READ_H
#define BF_KEY_READ_H

#include "fmgr.h"

#include "pg/keys/types.h"

extern size_t bf_key_read_some(BfKeyReader *reader, const Datum *values, size_t n, BfKey *keys);
extern bool bf_key_is_cheap(const BfKeyReader *reader);
extern size_t bf_key_count_safe(const BfKeyReader *reader, const Datum *values, size_t n);

#endif
