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

/*
 * The type of a call's key, which is always its second argument.  For an array,
 * the element type.
 */
Oid
bf_key_argument_type(FunctionCallInfo fcinfo)
{
	Oid typid = get_fn_expr_argtype(fcinfo->flinfo, 1);
	Oid element = get_base_element_type(typid);

	return OidIsValid(element) ? element : typid;
}

/*
 * A window function cannot see its own call, but its node lists all the calls.
 * Return a nondeterministic collation if any call of this transition function has
 * one.  That call would fail the query anyway, so it does not matter whether it is
 * this one.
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

/*
 * The collation of an aggregate's key.  PG_GET_COLLATION() will not do, since it could give
 * another argument's collation, or none.
 */
Oid
bf_aggregate_key_collation(FunctionCallInfo fcinfo)
{
	const Aggref *call = AggGetAggref(fcinfo);

	if (call == NULL)
		return window_key_collation(fcinfo);
	return exprCollation((Node *) linitial_node(TargetEntry, call->args)->expr);
}
