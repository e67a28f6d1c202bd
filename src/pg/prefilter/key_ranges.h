/*
 * key_ranges.h
 *		The values of one of a join's keys, as a short list of ranges in order.
 */
#ifndef BF_KEY_RANGES_H
#define BF_KEY_RANGES_H

#include "fmgr.h"
#include "lib/stringinfo.h"
#include "utils/sortsupport.h"

#include "pg/keys/types.h"

/* Both bounds are keys that were added. */
typedef struct BfKeyRange
{
	Datum low;
	Datum high;
} BfKeyRange;

typedef struct BfKeyRanges
{
	/* Once finished, these are in order and do not overlap */
	BfKeyRange *items;
	int count;
	bool is_exact;	/* is each range a single key? */
	bool is_usable; /* false if the keys were too long to keep */

	Oid type;
	Oid collation;

	/* The rest is private */
	int16 typlen;
	bool typbyval;
	BfDatumForm form; /* for measuring a gap between integers; otherwise BF_FORM_UNSUPPORTED */
	SortSupportData order;
	int nsorted; /* the number of leading items that are in order */
	int room;
	size_t value_bytes; /* taken by keys that are passed by reference */
	size_t max_bytes;
	MemoryContext context;
	MemoryContext values; /* holds those keys, or is NULL */
} BfKeyRanges;

extern Oid bf_order_family(Oid key_type);
extern Oid bf_order_function(Oid key_type, Oid other_type);

extern BfKeyRanges *bf_key_ranges_create(Oid type, Oid collation, size_t max_bytes,
										 MemoryContext context);
extern void bf_key_ranges_clear(BfKeyRanges *ranges);
extern void bf_key_ranges_add(BfKeyRanges *ranges, Datum key);
extern void bf_key_ranges_finish(BfKeyRanges *ranges);
extern void bf_key_ranges_write(BfKeyRanges *ranges, StringInfo out);
extern void bf_key_ranges_read(BfKeyRanges *ranges, char *bytes, size_t size);

extern int bf_key_ranges_widen(const BfKeyRanges *ranges, int most, BfKeyRange *wider);
extern int bf_key_ranges_starting_before(const BfKeyRanges *ranges, FmgrInfo *compare, Datum value,
										 bool or_at);
extern int bf_key_ranges_ending_before(const BfKeyRanges *ranges, FmgrInfo *compare, Datum value,
									   bool or_at);
extern bool bf_key_ranges_cover(const BfKeyRanges *ranges, FmgrInfo *compare, Datum value);

#endif
