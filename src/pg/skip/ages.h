/*
 * ages.h
 *		Tell whether a table's constraints hold for the rows that the current snapshot sees.
 */
#ifndef BF_AGES_H
#define BF_AGES_H

#include "nodes/pg_list.h"

extern bool bf_bounds_predate_snapshot(Oid table, const List *parents);
extern bool bf_checks_predate_snapshot(Oid table);

#endif
