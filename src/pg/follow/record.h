/*
 * record.h
 *		Record the changes of a followed column, to be written to its filter table at commit.
 */
#ifndef BF_FOLLOW_RECORD_H
#define BF_FOLLOW_RECORD_H

#include "pg/table/following.h"

extern bool bf_record_keys_of(const BfFollowing *following, Oid relid);
extern bool bf_record_refill(const BfFollowing *following);
extern void bf_watch_on_commit_actions(const BfFollowing *following);
extern __attribute__((noreturn)) void bf_refuse_two_phase(Oid filter, const char *subscription);
extern void bf_install_follow_hook(void);

#endif
