/*
 * errors.c
 *		Give each status of the core its SQLSTATE.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "pg/base/errors.h"

static const int sqlstates[] = {
	[BF_BAD_ARGUMENT] = ERRCODE_INVALID_PARAMETER_VALUE,
	[BF_BAD_TEXT] = ERRCODE_INVALID_TEXT_REPRESENTATION,
	[BF_BAD_BYTES] = ERRCODE_INVALID_BINARY_REPRESENTATION,
	[BF_OVER_LIMIT] = ERRCODE_PROGRAM_LIMIT_EXCEEDED,
	[BF_NO_SHAPE] = ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
	[BF_UNSUPPORTED] = ERRCODE_FEATURE_NOT_SUPPORTED,
	[BF_OVERFLOW] = ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE,
};

/* Raise the error, or return having saved it if the context asks for that. */
void
bf_report(const BfError *error, Node *escontext)
{
	errsave(escontext, (errcode(sqlstates[error->status]), errmsg_internal("%s", error->message),
						errdetail_internal("%s", error->detail),
						error->hint != NULL ? errhint("%s", error->hint) : 0));
}

/* Raise a failure of the core as an ERROR. */
void
bf_raise(const BfError *error)
{
	bf_report(error, NULL);
	pg_unreachable();
}
