/*
 * draft.h
 *		A draft is a copy of a group's filters that is filled in memory, and then written out.
 */
#ifndef BF_DRAFT_H
#define BF_DRAFT_H

#include "core/index/grid.h"

/* A lane is the block of a range's filter that holds all of a key's bits.  It fits a cache line. */
typedef struct BfDraftLane
{
	uint64_t word[8];
} BfDraftLane;

/* The filters of one group, stored range by range. */
typedef struct BfDraft
{
	BfGroupShape shape;
	BfRanges overflowed;
	BfDraftLane *lanes; /* the caller's memory: bf_draft_size() bytes, zeroed */
} BfDraft;

extern size_t bf_draft_size(BfGroupShape shape);
extern void bf_draft_add(BfDraft *draft, unsigned range, const BfIndexKey *keys, size_t n);

extern double bf_draft_load(const BfDraft *draft, unsigned range);

extern void bf_draft_copy_out(const BfDraft *draft, uint32_t page, BfGrid *grid);

#endif
