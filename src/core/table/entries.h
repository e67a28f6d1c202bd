/*
 * entries.h
 *		The sorted list of fingerprints in a row of a counting or expiring table.
 *
 * An entry is a place, which is a fingerprint less the row's first, and a number
 * that is usually small.  It is stored as one varint: the gap from the place
 * before, with the number in its low bits.  A number that does not fit sets all
 * of those, and a second varint has the rest of it.
 *
 * Whole bytes take a little more room than the bits of a value.  In return an
 * update leaves the end of its row as it was, so the WAL can leave that out.
 */
#ifndef BF_TABLE_ENTRIES_H
#define BF_TABLE_ENTRIES_H

#include "core/base/assert.h"
#include "core/base/bytes.h"

#define BF_MAX_VARINT_SIZE 9 /* of 7 bits each, so a varint is below 2^63 */
#define BF_MAX_ENTRY_SIZE ((size_t) 2 * BF_MAX_VARINT_SIZE)

/* This limit on a row's places leaves a gap's varint room for 3 bits of the number. */
#define BF_MAX_PLACES (UINT64_C(1) << 60)

typedef struct BfEntry
{
	uint64_t place;
	uint64_t number;
} BfEntry;

/* A position in a list that is being read or written. */
typedef struct BfEntryCursor
{
	uint8_t *at;
	const uint8_t *end;
	uint64_t next_place; /* the least place that the next entry can have */
	unsigned number_bits;
} BfEntryCursor;

/* Read a varint.  Fails if it is cut short, too long or padded. */
BF_INLINE bool
bf_read_varint(BfEntryCursor *cursor, uint64_t *value)
{
	/* Most varints have one byte or two, unpredictably, so decode both without a branch. */
	if (cursor->end - cursor->at >= 2)
	{
		uint64_t more = cursor->at[0] >> 7;
		uint64_t second = cursor->at[1] & -more;

		if (second - more < 0x7f)
		{
			*value = (cursor->at[0] & 0x7fU) | second << 7;
			cursor->at += 1 + more;
			return true;
		}
	}

	*value = 0;
	for (int i = 0; i < BF_MAX_VARINT_SIZE && cursor->at < cursor->end; i++)
	{
		uint8_t byte = *cursor->at++;

		*value |= (uint64_t) (byte & 0x7f) << (7 * i);
		if (byte < 0x80)
			return byte != 0 || i == 0;
	}
	return false;
}

/* Write a value below 2^63.  The caller has made room for it. */
BF_INLINE void
bf_write_varint(BfEntryCursor *cursor, uint64_t value)
{
	Assert(value >> 7 * BF_MAX_VARINT_SIZE == 0);
	for (; value >= 0x80; value >>= 7)
		*cursor->at++ = (uint8_t) (value | 0x80);
	*cursor->at++ = (uint8_t) value;
}

/* Read the next entry.  Fails unless it is well-formed, with a place below the limit. */
BF_INLINE bool
bf_read_entry(BfEntryCursor *cursor, uint64_t limit, BfEntry *entry)
{
	uint64_t all_set = (UINT64_C(1) << cursor->number_bits) - 1;
	uint64_t code;
	uint64_t rest = 0;

	if (!bf_read_varint(cursor, &code) ||
		((code & all_set) == all_set && !bf_read_varint(cursor, &rest)))
		return false;
	*entry = (BfEntry){cursor->next_place + (code >> cursor->number_bits), (code & all_set) + rest};
	cursor->next_place = entry->place + 1;
	return entry->place < limit;
}

/* Append an entry.  Places must ascend, and numbers must be below 2^63. */
BF_INLINE void
bf_write_entry(BfEntryCursor *cursor, BfEntry entry)
{
	uint64_t all_set = (UINT64_C(1) << cursor->number_bits) - 1;
	uint64_t gap = entry.place - cursor->next_place;

	Assert(entry.place >= cursor->next_place && entry.place < BF_MAX_PLACES);
	bf_write_varint(cursor,
					gap << cursor->number_bits | (entry.number < all_set ? entry.number : all_set));
	if (entry.number >= all_set)
		bf_write_varint(cursor, entry.number - all_set);
	cursor->next_place = entry.place + 1;
}

#endif
