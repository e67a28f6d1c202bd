/*
 * inspect.h
 *		The row that bf_info() and bf_table_info() return.
 */
#ifndef BF_INSPECT_H
#define BF_INSPECT_H

#include "fmgr.h"

#include "core/filter/summary.h"

extern Datum bf_info_row(FunctionCallInfo fcinfo, const BfSummary *summary);

#endif
