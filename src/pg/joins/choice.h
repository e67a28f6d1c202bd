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
	List *chain; /* BfChoices for the smaller tables' filters that its scans apply */

	double effort; /* its cost with the chain's, in rows read sequentially */
	double tuples; /* all the rows of its tables */
	double keys;
	double most_keys; /* the most keys with which it would still pay */
	double passes;	  /* the share of the target's rows that should pass */
	bool parallel_safe;
} BfSideFilter;

typedef struct BfChoice
{
	const BfJoin *join;
	BfSide side;
	const BfTarget *target;
	List *sources;			   /* on the other side */
	bool allows_side_filter;   /* a side filter would be safe, whether or not it pays */
	bool uses_own_filter;	   /* the filter that a hash join fills as it builds */
	BfSideFilter *side_filter; /* or NULL */
	const char *obstacle;	   /* the reason, if there is neither filter */
} BfChoice;

/* The choices for one join.  For a side that has no target, "obstacles" has the reason. */
typedef struct BfJoinChoices
{
	const BfJoin *join;
	List *choices;
	const char *obstacles[2];
} BfJoinChoices;

extern List *bf_choose_filters(const BfStatement *statement);

#endif
