/*
 * call.h
 *		The type and collation of the keys that a function or aggregate is given.
 */
#ifndef BF_KEY_CALL_H
#define BF_KEY_CALL_H

#include "fmgr.h"

extern Oid bf_key_argument_type(FunctionCallInfo fcinfo);
extern Oid bf_aggregate_key_collation(FunctionCallInfo fcinfo);

#endif
