/*
 * skipping.h
 *		Find the partitions or pages that a scan can skip, given a join column's sorted values.
 */
#ifndef BF_SKIPPING_H
#define BF_SKIPPING_H

#include "pg/joins/sound/candidates.h"

/* How one scan can be skipped. */
typedef struct BfSkip
{
	const BfFilteredNode *scan;
	List *constraint;		   /* for BF_TARGET_PARTITIONS: from bf_key_constraint() */
	const IndexOptInfo *index; /* for BF_TARGET_ROWS: the index that picks the pages to read */
	int index_column;
} BfSkip;

typedef struct BfSkipping
{
	int key;	 /* the one to keep in order, or BF_NO_KEY if nothing can be skipped */
	List *skips; /* of BfSkip, in the order of the target's nodes */
} BfSkipping;

extern const BfKeyColumn *bf_source_column(const BfCandidate *candidate, int key);
extern BfSkipping bf_find_skipping(const BfStatement *statement, const BfCandidate *candidate);

#endif
