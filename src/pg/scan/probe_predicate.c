/*
 * probe_predicate.c
 *		A query's own probe of a filter, as a predicate that tests whole pages.
 *
 * A page's test must raise no error that a sequential scan would not, although it
 * looks at rows that earlier conditions or a LIMIT might have kept from the probe.
 * So a filter that has not been computed yet or is of the wrong kind, and a key
 * that would need detoasting, are left to the ordinary function.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "pg/filter/contains.h"
#include "pg/filter/probe.h"
#include "pg/scan/key_columns.h"
#include "pg/scan/probe_predicate.h"

/*
 * The rough cost in nanoseconds of a probe, according to bf_probe_is_cheap().  A filter that is
 * read by slices, which is the worst case, costs far more than either.
 */
#define CHEAP_PROBE_COST 6
#define EXPENSIVE_PROBE_COST 500

typedef struct ProbePredicate
{
	BfPredicate predicate;
	bool negated;
	ExprState *filter;
	NullableDatum value; /* of the filter, for this page */
	List *columns;		 /* the numbers of the key's columns in the table */
	BfProbe probe;
} ProbePredicate;

/* Is this bf_contains()?  The extension can be in any schema, so compare the C function. */
static bool
is_bf_contains(Oid function)
{
	FmgrInfo info;

	if (!OidIsValid(get_func_support(function)))
		return false;
	fmgr_info(function, &info);
	return info.fn_addr == bf_contains;
}

/* Is the clause a probe whose key is a column or a ROW() of them?  If so, fill in its parts. */
bool
bf_match_probe(Expr *clause, BfProbeClause *parts)
{
	parts->negated = is_notclause(clause);
	parts->call = (FuncExpr *) (parts->negated ? get_notclausearg(clause) : clause);
	if (!is_funcclause(parts->call) || list_length(parts->call->args) != 2)
		return false;

	parts->filter = bf_strip_relabeling(linitial(parts->call->args));
	if (!is_bf_contains(parts->call->funcid))
		return false;
	parts->columns = bf_key_columns(lsecond(parts->call->args));
	return parts->columns != NIL;
}

static BfApproach
prepare(BfPredicate *predicate, size_t nrows)
{
	ProbePredicate *self = (ProbePredicate *) predicate;

	if (!bf_operand_is_ready(predicate, self->filter))
		return BF_NOT_READY;
	self->value.value = ExecEvalExpr(self->filter, predicate->context, &self->value.isnull);
	if (self->value.isnull)
		return BF_BY_PAGE;
	if (!bf_probe_suits(&self->probe, self->value.value))
		return BF_NOT_READY;
	predicate->cost = bf_probe_is_cheap(&self->probe, self->value.value) ? CHEAP_PROBE_COST :
																		   EXPENSIVE_PROBE_COST;
	return BF_BY_PAGE;
}

static void
test_page(BfPredicate *predicate, BfBatch *batch, BfSelection *selection, BfSelection *undecided)
{
	ProbePredicate *self = (ProbePredicate *) predicate;
	Datum keys[BF_PAGE_ROWS];
	bool found[BF_PAGE_ROWS];

	if (self->value.isnull)
	{
		selection->count = 0;
		return;
	}
	bf_read_page_keys(&self->probe.hasher.reader, self->columns, batch, selection, undecided, keys);
	bf_probe(&self->probe, self->value.value, keys, selection->count, found);
	bf_selection_keep(selection, found, !self->negated);
}

static const BfPredicateKind probe_kind = {prepare, test_page, .is_bloom = true};

/* Make a predicate of a clause, or return NULL if it is not a probe. */
BfPredicate *
bf_probe_predicate_start(Expr *clause, PlanState *parent)
{
	BfProbeClause parts;
	ProbePredicate *self;
	Expr *key;
	ListCell *cell;

	if (!bf_match_probe(clause, &parts))
		return NULL;
	key = lsecond(parts.call->args);
	self = palloc0(sizeof(ProbePredicate));
	self->predicate.kind = &probe_kind;
	self->negated = parts.negated;
	self->filter = ExecInitExpr(parts.filter, parent);
	foreach (cell, parts.columns)
		self->columns = lappend_int(self->columns, lfirst_node(Var, cell)->varattno);
	bf_probe_init(&self->probe, exprType((Node *) key), parts.call->inputcollid,
				  CurrentMemoryContext);
	bf_key_reader_for_columns(&self->probe.hasher.reader, key);
	return &self->predicate;
}
