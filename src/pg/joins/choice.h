/*
 * choice.h
 *		Choose a filter for each target: the join's own, a side filter, or none.
 */
#ifndef BF_CHOICE_H
#define BF_CHOICE_H

#include "pg/joins/sources.h"
#include "pg/joins/targets.h"

/* How a side filter reads one of its source's tables. */
typedef struct BfSideScan
{
	const BfSource *source;
	bool uses_index; /* as the plan's own scan does, rather than sequentially */
} BfSideScan;

typedef struct BfSideFilter
{
	const BfSource *source;
	List *scans; /* a BfSideScan for each of its tables, from left to right */
	int key_set;
	List *chain; /* BfChoices whose targets have those tables, and whose filters its scans apply */

	double effort; /* in rows read sequentially, with those of the chain */
	double tuples; /* in its tables */
	double keys;
	double most_keys; /* with which it would still pay */
	double passes;	  /* the share of the target's rows */
	bool parallel_safe;
} BfSideFilter;

typedef struct BfChoice
{
	const BfJoin *join;
	BfSide side;
	const BfTarget *target;
	List *sources;			   /* on the other side */
	bool allows_side_filter;   /* even if it does not pay */
	bool uses_own_filter;	   /* that of a hash join */
	BfSideFilter *side_filter; /* or NULL */
	const char *obstacle;	   /* if there is neither */
} BfChoice;

/* The choices for one join.  A side without any has the reason. */
typedef struct BfJoinChoices
{
	const BfJoin *join;
	List *choices;
	const char *obstacles[2];
} BfJoinChoices;

extern List *bf_choose_filters(const BfStatement *statement);

#endif
