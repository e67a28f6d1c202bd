/*
 * edits.h
 *		What is to be done to each node of a plan, and doing it.
 */
#ifndef BF_EDITS_H
#define BF_EDITS_H

#include "pg/joins/choice/choice.h"

/* A filter that is to be built.  It may serve several choices. */
typedef struct BfPlannedBuild
{
	const BfCandidate *candidate; /* the first candidate that it serves */
	int computed_keys;			  /* the set of the join's keys that are in data.keys */
	BfBuildData data;
	double rows;
} BfPlannedBuild;

/* All that is to happen at one node of the plan. */
typedef struct BfEdits
{
	/* Changes to the node itself */
	bool becomes_bloom_scan;
	List *page_filters;	 /* of BfFilterUse, for the BloomScan to apply */
	List *remote_probes; /* conditions for a foreign scan to send */

	/* Nodes to put above it, from the bottom up */
	List *entry_filters; /* of BfFilterUse, for a BloomCheck that tests index entries */
	List *skips;		 /* of BfSkipData, each for a BloomSkip */
	List *row_filters;	 /* of BfFilterUse, for a BloomCheck that tests rows */
	List *second_scans;	 /* of BfPlannedBuild, each for a BloomBuild under that BloomCheck */
	List *sends;		 /* of BfPlannedBuild, each for a BloomSend */
	List *shares;		 /* of BfPlannedBuild, each for a BloomShare */
	List *builds;		 /* of BfPlannedBuild, each for a BloomBuild */
} BfEdits;

extern BfEdits *bf_edits_of(BfNode *node);
extern void bf_apply_edits(BfStatement *statement);

#endif
