/*
 * candidates.h
 *		List every filter that a plan could have without changing its result.
 */
#ifndef BF_CANDIDATES_H
#define BF_CANDIDATES_H

#include "pg/joins/sound/sources.h"
#include "pg/joins/sound/targets.h"

/* A sound filter: a target, and a way to get its keys. */
typedef struct BfCandidate
{
	const BfJoin *join;
	BfSide side; /* the target's */
	const BfTarget *target;
	int key_set;

	const BfSource *source;
	const BfSourceTable *second_scan; /* the table to scan, or NULL for the join's own rows */
	bool keeps_rows;				  /* the source's rows must be kept for rescans */
} BfCandidate;

/* The candidates of one join.  For a side that has none, "obstacles" has the reason. */
typedef struct BfJoinCandidates
{
	const BfJoin *join;
	List *candidates;
	const char *obstacles[2];
} BfJoinCandidates;

extern List *bf_find_candidates(const BfStatement *statement);
extern const char *bf_early_obstacle(const BfStatement *statement, const BfCandidate *candidate);

#endif
