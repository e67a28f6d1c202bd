/*
 * following.h
 *		Read from the catalogs what a filter table follows, and whether it can lack keys.
 */
#ifndef BF_TABLE_FOLLOWING_H
#define BF_TABLE_FOLLOWING_H

#include "nodes/pg_list.h"
#include "utils/reltrigger.h"

#include "pg/table/table.h"

/* The triggers' function, and the ends of their names.  pg/follow/triggers.c describes them. */
#define BF_TRIGGER_FUNCTION "bf_table_follow_trigger"
#define BF_COLUMN_SUFFIX "_column"
#define BF_ROWS_SUFFIX "_rows"
#define BF_TRUNCATE_SUFFIX "_truncate"

/*
 * NAME_rows is the trigger that records each row's change.  If it may have missed some rows, it
 * has this comment until its table has been read again.
 */
#define BF_MISSED_ROWS_COMMENT "the filter table may lack keys of this table"

/* The fact that a filter table follows a column. */
typedef struct BfFollowing
{
	Oid filter;
	Oid table;	   /* that has the column */
	Oid function;  /* of the triggers */
	NameData name; /* the start of the triggers' names */
} BfFollowing;

extern List *bf_parents_of(Oid relid);
extern bool bf_any_trigger_calls(Oid function);
extern NameData bf_trigger_prefix(const char *trigger);
extern bool bf_is_row_trigger(const Trigger *trigger);
extern bool bf_trigger_missed_rows(Oid trigger);
extern bool bf_following_of_trigger(Oid relid, const Trigger *trigger, BfFollowing *following);
extern bool bf_is_new_and_empty(const BfFollowing *following, Oid relid);
extern bool bf_following_find(Oid filter, BfFollowing *following);
extern List *bf_following_tables_with_triggers(Oid filter);

extern void bf_table_require_not_following(const BfTable *table);
extern void bf_table_require_all_keys(const BfTable *table);

#endif
