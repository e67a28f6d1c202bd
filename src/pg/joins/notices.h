/*
 * notices.h
 *		Tell the user what each join filters, for bloomfilter.explain_joins.
 */
#ifndef BF_NOTICES_H
#define BF_NOTICES_H

#include "pg/joins/choice.h"

extern void bf_report_choices(const BfStatement *statement, List *joins);
extern void bf_report_all_joins(const BfStatement *statement, const char *obstacle);

#endif
