/*
 * plan_data.h
 *		What the planner tells the nodes that build and apply a join's filter.
 *
 * A plan is copied and sent to workers, so a node's private data must be a list
 * of the server's own nodes.  Only plan_data.c knows the order of such a list.
 */
#ifndef BF_PLAN_DATA_H
#define BF_PLAN_DATA_H

#include "nodes/plannodes.h"

/* A filter takes no more of a join's keys than this.  It then merely passes more rows. */
#define BF_MAX_KEYS 8

/* One column of a join's key, on one side of the join. */
typedef struct BfKeyColumn
{
	AttrNumber position;	   /* in the rows at hand, or 0 if they do not have it */
	AttrNumber index_position; /* in the index, if its entries are tested; otherwise 0 */
	Oid type;				   /* as the join's operator declares it */
	Oid collation;
	Oid hash_function; /* the operator's, or InvalidOid for a type that we hash ourselves */
} BfKeyColumn;

typedef struct BfKeyColumns
{
	int count;
	BfKeyColumn column[BF_MAX_KEYS];
} BfKeyColumns;

/*
 * Which rows a scan may let through untested.  Below a grouping, it must not let
 * through just part of a group.  Computing on that part could raise an error, such
 * as a division by zero, that the whole group would not.
 */
typedef enum BfLeeway
{
	BF_MAY_PASS_ANY,  /* so the filter can be built late, and paused if it does not pay */
	BF_MAY_PASS_RUNS, /* only a whole run of rows with the same key */
	BF_MAY_PASS_NONE
} BfLeeway;

/* A filter, as one node applies it. */
typedef struct BfFilterUse
{
	int id;		/* its number in EXPLAIN */
	int handle; /* the executor's parameter in which its BloomBuild leaves a BfPrefilter */
	BfKeyColumns keys;
	BfLeeway leeway;
	bool comes_last; /* it may see only the rows that met all of the scan's conditions */
} BfFilterUse;

/* The private data of a BloomScan, BloomFeed or BloomCheck.  Its conditions are in custom_exprs. */
typedef struct BfScanData
{
	List *batchable; /* integers: the index of each condition that may be tested for a whole page */
	List *filters;	 /* of BfFilterUse */
	bool hides_rows; /* its conditions include row-level security */
} BfScanData;

/* The private data of a BloomBuild or BloomSend.  Its keys' expressions are in custom_exprs. */
typedef struct BfBuildData
{
	int id;
	int handle;
	int expected_rows; /* over all processes */
	BfKeyColumns keys; /* a position of 0 stands for an expression */
	int key_set;	   /* a bit for each key that is in the filter */

	/* For a join's own filter.  An expression's value reaches the Hash node in a parameter. */
	int first_parameter; /* holds key 0, or a BloomSend's filter of it; the others follow */
	bool computes_keys;	 /* if not, a BloomBuild below has done so */
	bool keeps_null_keys;

	/* For a side filter */
	bool is_side;
	int rows_before_build; /* the rows that its targets must return first */
	int most_rows;		   /* for a BloomSend: with more source rows, no filter is sent */
	bool widens_locks;	   /* under SERIALIZABLE, it would lock more than the plan does */
} BfBuildData;

/* Does this BloomCheck test index entries rather than rows?  All of its filters agree on that. */
static inline bool
bf_tests_entries(const BfScanData *data)
{
	return data->filters != NIL &&
		   ((BfFilterUse *) linitial(data->filters))->keys.column[0].index_position > 0;
}

extern void bf_pack_scan_data(CustomScan *plan, const BfScanData *data);
extern BfScanData bf_unpack_scan_data(const CustomScan *plan);
extern void bf_pack_build_data(CustomScan *plan, const BfBuildData *data);
extern BfBuildData bf_unpack_build_data(const CustomScan *plan);

#endif
