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

/* A filter uses at most this many of a join's keys.  Ignoring the rest only passes more rows. */
#define BF_MAX_KEYS 8

#define BF_NO_KEY (-1)

/* One column of a join's key, on one side of the join. */
typedef struct BfKeyColumn
{
	AttrNumber position;	   /* in the rows at hand, or 0 if they do not have it */
	AttrNumber index_position; /* in the index, if its entries are tested; otherwise 0 */
	Oid type;				   /* as the join's operator declares it */
	Oid collation;
	Oid hash_function; /* the operator's, or InvalidOid for a type that we hash ourselves */

	/* If the key is a cast of the column, or lower() of it: the function, and its collation */
	Oid conversion;
	Oid conversion_collation;
} BfKeyColumn;

typedef struct BfKeyColumns
{
	int count;
	BfKeyColumn column[BF_MAX_KEYS];
} BfKeyColumns;

/*
 * Which rows a node may let through without testing them.  Below a grouping, it
 * must not let through just part of a group.  Computing on that part could raise
 * an error, such as a division by zero, that the whole group would not.
 */
typedef enum BfUntestedRows
{
	BF_MAY_PASS_ANY,  /* any row, so the filter can be built late, or paused if it does not pay */
	BF_MAY_PASS_RUNS, /* only a whole run of consecutive rows with the same key */
	BF_MAY_PASS_NONE  /* the filter is applied from the first row to the last, or not at all */
} BfUntestedRows;

/* A filter, as one node applies it. */
typedef struct BfFilterUse
{
	int id;		/* its number in EXPLAIN */
	int handle; /* the executor parameter that points to its BfPrefilter */
	BfKeyColumns keys;
	BfUntestedRows untested;
	bool comes_last;   /* it may see only the rows that met all of the scan's conditions */
	bool never_pauses; /* it is applied even while it removes too few rows to pay */
	bool is_uncounted; /* the table has row-level security, so bf_stat_joins leaves it out */

	/* For skipping, which uses the ranges of one of the keys */
	int ordered_key;  /* its number in "keys", or BF_NO_KEY */
	Oid index;		  /* the index that finds the pages with those keys, or InvalidOid */
	int index_column; /* the key's column in that index, from 0 */
	/* Compares a row's key with the ranges; InvalidOid if rows are not compared */
	Oid range_function;
} BfFilterUse;

/* The private data of a BloomScan, BloomFeed or BloomCheck.  Its conditions are in custom_exprs. */
typedef struct BfScanData
{
	List *batchable; /* integers: the index of each condition that may be tested for a whole page */
	List *filters;	 /* of BfFilterUse */
	bool hides_rows; /* its conditions include row-level security */
	bool compiles_late; /* its conditions are compiled only when they are first needed */
} BfScanData;

/* When a BloomBuild reads its source before the join asks for the rows. */
typedef enum BfTiming
{
	BF_READ_NEVER,
	BF_READ_WHEN_PAID,	  /* once the target has done several times the work of the reading */
	BF_READ_IF_FETCH_ALL, /* at once if the client has asked for every row; otherwise as above */
	BF_READ_AT_ONCE		  /* as soon as the target asks for the filter */
} BfTiming;

/* How much a BloomBuild may spend on reading its source early. */
typedef struct BfBudget
{
	BfTiming timing;

	/* For BF_READ_WHEN_PAID */
	int rows_to_wait; /* the rows that the target must return first */
	int pages;		  /* the pages that the source is expected to read */

	/* Reading at once stops at either of these limits, since the estimates were then wrong. */
	int most_rows;
	int most_spilled_pages;
} BfBudget;

/*
 * The private data of a BloomBuild.  The expressions of its keys are in
 * custom_exprs.  A BloomShare or BloomSend has a copy of its BloomBuild's data.
 */
typedef struct BfBuildData
{
	int id;
	int handle;
	int expected_rows; /* over all processes */
	BfKeyColumns keys; /* a position of 0 stands for an expression */
	int key_set;	   /* a bit for each key that is in the filter */
	int ordered_key;   /* the key whose values are also kept in order, or BF_NO_KEY */
	BfBudget budget;

	bool is_side;		 /* true unless a Hash fills the filter in time for its use */
	bool is_second_scan; /* its input is a scan of its own, whose rows go nowhere */
	bool keeps_rows;	 /* after a rescan it returns the same rows again, and keeps its filter */
	bool widens_locks;	 /* under SERIALIZABLE, reading early could lock more than the plan does */
	bool is_shared;		 /* a BloomShare copies the filter to workers */

	/*
	 * If the source has no rows, give out no filter.  An empty filter would make the target
	 * read all its rows in vain, whereas the join can stop after the first.
	 */
	bool needs_keys;
	bool is_uncounted; /* every table that it filters has row-level security */

	/* For remote servers, which are sent a bloomfilter value for each key */
	int most_sent_rows;	 /* the most source rows for which values are sent; 0 if none is wanted */
	int first_parameter; /* the executor parameter for the first key's value; the others follow */
} BfBuildData;

/* The private data of a BloomSkip. */
typedef struct BfSkipData
{
	BfFilterUse use;
	List *scans;	   /* integers: the plan_node_id of each scan that it may skip */
	List *constraints; /* for each of them, a result of bf_key_constraint() */
} BfSkipData;

/* Does this BloomCheck test index entries rather than rows?  All of its filters agree on that. */
static inline bool
bf_tests_entries(const BfScanData *data)
{
	return data->filters != NIL &&
		   ((BfFilterUse *) linitial(data->filters))->keys.column[0].index_position > 0;
}

/* The key column whose values a BloomBuild also keeps in order, or NULL. */
static inline const BfKeyColumn *
bf_ordered_column(const BfBuildData *data)
{
	return data->ordered_key != BF_NO_KEY ? &data->keys.column[data->ordered_key] : NULL;
}

extern void bf_pack_scan_data(CustomScan *plan, const BfScanData *data);
extern BfScanData bf_unpack_scan_data(const CustomScan *plan);
extern void bf_pack_build_data(CustomScan *plan, const BfBuildData *data);
extern BfBuildData bf_unpack_build_data(const CustomScan *plan);
extern void bf_pack_skip_data(CustomScan *plan, const BfSkipData *data);
extern BfSkipData bf_unpack_skip_data(const CustomScan *plan);

#endif
