/*
 * cuckoo.h
 *		Redis's cuckoo filter, with the options that only it has.
 */
#ifndef BF_CUCKOO_H
#define BF_CUCKOO_H

#include "core/filter/sizing.h"

extern const BfScheme bf_scheme_cuckoo;

/* The arguments of CF.RESERVE. */
typedef struct BfCuckooOptions
{
	double capacity;
	int64_t bucket_size;
	int64_t max_iterations;
	int64_t growth;
} BfCuckooOptions;

extern bool bf_cuckoo_shape(BfShape *shape, BfCuckooOptions options, BfError *error);

#endif
