/*
 * triggers.h
 *		Create and drop the triggers through which a filter table follows a column.
 */
#ifndef BF_FOLLOW_TRIGGERS_H
#define BF_FOLLOW_TRIGGERS_H

#include "pg/table/following.h"

typedef enum BfTriggerState
{
	BF_TRIGGER_ABSENT, /* it or NAME_column is missing, so look-ups or writes fail */
	BF_TRIGGER_DISABLED,
	BF_TRIGGER_MAY_HAVE_MISSED, /* it fires now, but may not have for every row */
	BF_TRIGGER_COMPLETE
} BfTriggerState;

extern const Trigger *bf_trigger_find(Relation relation, const NameData *prefix,
									  const char *suffix);
extern BfTriggerState bf_row_trigger_state(const BfFollowing *following, Oid relid);
extern AttrNumber bf_followed_column(Relation relation, const NameData *prefix);
extern AttrNumber bf_require_followed_column(Relation relation, const NameData *prefix);
extern char *bf_followed_column_name(const BfFollowing *following);
extern bool bf_owners_agree(const BfFollowing *following);
extern void bf_require_owners_agree(const BfFollowing *following);

extern Oid bf_trigger_function(FunctionCallInfo fcinfo);
extern BfFollowing bf_following_plan(Oid filter, Oid table, Oid function);
extern bool bf_may_create_triggers(const BfFollowing *following, Oid relid);
extern void bf_triggers_create(const BfFollowing *following, Oid relid, const char *column,
							   bool counting);
extern void bf_triggers_enable(const BfFollowing *following, Oid relid);
extern void bf_triggers_mark_missed(const BfFollowing *following, Oid relid);
extern void bf_triggers_drop(const BfFollowing *following, Oid relid);

#endif
