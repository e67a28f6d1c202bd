/*
 * call.c
 *		The type and collation of the keys that a function or aggregate is given.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "catalog/pg_aggregate.h"
#include "nodes/execnodes.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "pg/keys/call.h"

/* The type of the second argument, which is always the key, or of its elements. */
Oid
bf_key_argument_type(FunctionCallInfo fcinfo)
{
	Oid typid = get_fn_expr_argtype(fcinfo->flinfo, 1);
	Oid element = get_base_element_type(typid);

	return OidIsValid(element) ? element : typid;
}

/*
 * A window function does not get to see its call, but the node lists all its
 * calls.  If any with this transition function has a key that must be refused,
 * the query fails whichever one this is.
 */
static Oid
window_key_collation(FunctionCallInfo fcinfo)
{
	ListCell *cell;

	foreach (cell, castNode(WindowAggState, fcinfo->context)->funcs)
	{
		const WindowFunc *call = lfirst_node(WindowFuncExprState, cell)->wfunc;
		Oid transition = GetSysCacheOid1(AGGFNOID, Anum_pg_aggregate_aggtransfn,
										 ObjectIdGetDatum(call->winfnoid));
		Oid collation =
			transition == fcinfo->flinfo->fn_oid ? exprCollation(linitial(call->args)) : InvalidOid;

		if (OidIsValid(collation) && !get_collation_isdeterministic(collation))
			return collation;
	}
	return InvalidOid;
}

/* The call's own collation could be another argument's, or none if the two conflict. */
Oid
bf_aggregate_key_collation(FunctionCallInfo fcinfo)
{
	const Aggref *call = AggGetAggref(fcinfo);

	if (call == NULL)
		return window_key_collation(fcinfo);
	return exprCollation((Node *) linitial_node(TargetEntry, call->args)->expr);
}
