/*
 * support.h
 *		What the core's tests and fuzzers share: checks, memory and made-up keys.
 */
#ifndef BF_TEST_SUPPORT_H
#define BF_TEST_SUPPORT_H

#include "core/filter/filter.h"
#include "core/format/scheme_list.h"
#include "core/format/wire.h"

#define CHECK(condition) ((condition) ? (void) 0 : check_failed(#condition, __FILE__, __LINE__))

/* For a core function that takes &error last, and should not use it. */
#define MUST(function, ...) \
	do \
	{ \
		BfError must_error; \
		if (!function(__VA_ARGS__, &must_error)) \
			check_failed(must_error.detail, __FILE__, __LINE__); \
	} while (0)

typedef struct Bytes
{
	uint8_t *data;
	size_t size;
} Bytes;

extern __attribute__((noreturn)) void check_failed(const char *what, const char *file, int line);

/* A BfResize.  Blocks are exactly as large as asked, so that sanitizers see overruns. */
extern uint8_t *resize(uint8_t *old, size_t size);
extern size_t allocations(void);
extern void free_all(void);

extern Bytes copy_bytes(const void *data, size_t size);
extern bool same_bytes(Bytes a, Bytes b);
extern Bytes serialized(const BfFilter *filter);
extern bool deserialize(BfFilter *filter, const uint8_t *data, size_t size, BfError *error);
extern Bytes exported(const BfFilter *filter);
extern Bytes exported_json(const BfFilter *filter);
extern BfFilter copy_filter(const BfFilter *filter);
extern bool same_filter(const BfFilter *a, const BfFilter *b);

extern size_t count_schemes(void);
extern const BfScheme *scheme_named(const char *name);
extern BfFilter new_filter(const BfScheme *scheme, double capacity, double fpp, int growth);

/* Made-up keys are numbered, and are of whatever kind the filter holds or else bytea. */
extern BfHash hash_of(BfHeader *header, uint64_t number);
extern void add_keys(BfFilter *filter, uint64_t first, uint64_t count);
extern uint64_t count_found(const BfFilter *filter, uint64_t first, uint64_t count);

#endif
