/*
 * notices.h
 *		Tell the user what each join filters, for bloomfilter.explain_joins.
 */
#ifndef BF_NOTICES_H
#define BF_NOTICES_H

#include "pg/joins/choice/choice.h"

extern void bf_report_join(const BfStatement *statement, const BfJoinCandidates *candidates,
						   List *choices);
extern void bf_report_all_joins(const BfStatement *statement, const char *obstacle);
extern void bf_report_not_in(const BfStatement *statement);

#endif
