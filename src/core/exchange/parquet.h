/*
 * parquet.h
 *		Find where a filter in a Parquet file ends, which the footer need not say.
 */
#ifndef BF_SCHEME_PARQUET_H
#define BF_SCHEME_PARQUET_H

#include <stdint.h>

#include "core/base/error.h"

/* The two parts of a filter, in bytes. */
typedef struct BfParquetSizes
{
	size_t header;
	size_t blocks;
} BfParquetSizes;

extern bool bf_parquet_read_header(const uint8_t *data, size_t size, BfParquetSizes *sizes,
								   BfError *error);

#endif
