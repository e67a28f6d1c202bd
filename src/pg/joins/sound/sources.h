/*
 * sources.h
 *		How a filter can get the keys of the join's other side, which is its source.
 */
#ifndef BF_SOURCES_H
#define BF_SOURCES_H

#include "pg/joins/plan/join.h"

/* One side of a join, as it would be read by a BloomBuild. */
typedef struct BfSource
{
	BfNode *top;		  /* the join's input */
	BfNode *input;		  /* the node that the BloomBuild goes above */
	BfKeyColumns columns; /* in its rows; a position of 0 stands for an expression */
	int key_set;		  /* the keys that the BloomBuild can compute */
	const char *obstacle; /* why the rows that the join reads cannot fill a filter, or NULL */
	bool has_effects;
	bool is_blocked; /* is it under a Hash or Sort, so that the join reads all of it at once? */
} BfSource;

/* A table that some of a source's keys come from. */
typedef struct BfSourceTable
{
	BfNode *scan;
	BfPlannedTable *table;
	BfKeyColumns columns; /* in the table */
	bool has_every_key;	  /* false if it is one branch of an Append */
} BfSourceTable;

extern BfSource *bf_describe_source(const BfStatement *statement, const BfJoin *join, BfSide side);
extern bool bf_source_is_constant(const BfStatement *statement, const BfJoin *join, BfSide side);
extern bool bf_source_can_fail(const BfSource *source);
extern bool bf_source_may_not_end(const BfStatement *statement, const BfSource *source);
extern bool bf_source_widens_locks(const BfSource *source);

extern List *bf_find_source_tables(const BfStatement *statement, const BfJoin *join, BfSide side);
extern List *bf_second_scan_conditions(const BfPlannedTable *table, bool left_out);

#endif
