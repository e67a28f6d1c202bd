/*
 * early.h
 *		Read a join's source before the join asks for it, and hold the rows until it does.
 */
#ifndef BF_EARLY_H
#define BF_EARLY_H

#include "nodes/execnodes.h"
#include "utils/tuplestore.h"

#include "pg/prefilter/plan_data.h"

typedef struct BfEarlyReader
{
	/* Set by the BloomBuild */
	PlanState *owner;
	const BfBuildData *data;
	ExecProcNodeMtd read_row; /* called on the owner; not again after it has returned no row */
	bool parent_copies_rows;  /* the node above is a Hash, Sort or Materialize */

	/* The rows that were read early.  The first "nreturned" have been handed on. */
	Tuplestorestate *rows;
	int64 nheld;
	int64 nreturned;
	TupleTableSlot *slot;

	bool has_started;
	bool has_ended;
	bool has_lent_row; /* the join is using a row that is still in the input's own slot */
	bool is_wanted;	   /* the filter was requested while a row was lent, so reading was put off */

	/* The cost of reading early so far, and the query's other work that justifies it */
	int64 rows_read;
	int64 pages_read;
	int64 pages_spilled;
	int64 rows_waited;
	int64 pages_at_start;
} BfEarlyReader;

/* Has the client asked for all the rows of the running statement, rather than for a few? */
extern bool bf_is_fetching_all;

extern void bf_early_start(BfEarlyReader *reader);
extern void bf_early_request(BfEarlyReader *reader, size_t waiting);
extern TupleTableSlot *bf_early_next_row(BfEarlyReader *reader);
extern void bf_early_rewind(BfEarlyReader *reader);
extern void bf_early_end(BfEarlyReader *reader);

#endif
