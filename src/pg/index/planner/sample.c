/*
 * sample.c
 *		Ask an index, while planning, how much of its table some conditions would read.
 *
 * A scan's cost depends on how many ranges match.  Statistics cannot tell that: a key in one
 * row of a thousand may be in most ranges, or in one.  But a group answers for 128 ranges from
 * one page, so asking a few groups takes only microseconds.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include <math.h>

#include "access/genam.h"
#include "miscadmin.h"
#include "parser/parsetree.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rls.h"

#include "pg/index/classes/columns.h"
#include "pg/index/planner/sample.h"
#include "pg/index/storage/search.h"

/*
 * We ask at most MOST_GROUPS groups, which is all of them for a table of 100 MB.  We ask fewer
 * if there are many partitions or a large tree, so as to read about PAGE_BUDGET pages.
 */
#define MOST_GROUPS 32
#define PAGE_BUDGET 512

/* Of a longer IN list, we look up this many values and take the rest to be like them. */
#define MOST_VALUES 32

/* Where four ranges in a row match, we guess that this share of their rows do. */
#define DENSE_SHARE 0.1

typedef struct Sampler
{
	const RelOptInfo *rel;
	BfSearch search;
	BfIndexColumns *columns;
	BfTree tree;
	double list_factor; /* values in the IN lists for each one put in the tree */
	double nranges;		/* ranges in the groups asked so far */
} Sampler;

/*
 * Test whether the user could read every row for which an index column has keys.  If not,
 * the estimates in EXPLAIN would tell whether a key is in a hidden row.  We check the user
 * and not a view's owner, since a view may exist to hide rows.
 */
static bool
may_read_column(PlannerInfo *root, const IndexOptInfo *index, int column)
{
	Index relid = index->rel->relid;
	AttrNumber attribute = (AttrNumber) (index->indpred == NIL ? index->indexkeys[column] : 0);
	const RangeTblEntry *entry;

	/* Privileges and policies are those of the table that the query names. */
	while (root->append_rel_array != NULL && root->append_rel_array[relid] != NULL &&
		   OidIsValid(root->append_rel_array[relid]->parent_reloid))
	{
		if (attribute > 0)
			attribute = root->append_rel_array[relid]->parent_colnos[attribute - 1];
		relid = root->append_rel_array[relid]->parent_relid;
	}
	entry = planner_rt_fetch(relid, root);

	root->glob->dependsOnRole = true;
	if (entry->securityQuals != NIL ||
		check_enable_rls(entry->relid, InvalidOid, true) == RLS_ENABLED)
		return false;
	return pg_class_aclcheck(entry->relid, GetUserId(), ACL_SELECT) == ACLCHECK_OK ||
		   (attribute > 0 &&
			pg_attribute_aclcheck(entry->relid, attribute, GetUserId(), ACL_SELECT) == ACLCHECK_OK);
}

/* Return the term for "column op ANY (array)", from values spread over the array. */
static BfTerm
list_term(Sampler *sampler, ScanKeyData key, ArrayType *array)
{
	int count = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
	int step = (count + MOST_VALUES - 1) / MOST_VALUES;
	ArrayIterator values = array_create_iterator(array, 0, NULL);
	BfTerm term = BF_NO_ROW;
	bool isnull;

	sampler->list_factor *= Max(1, step);
	for (int i = 0; array_iterate(values, &key.sk_argument, &isnull); i++)
		if (i % step == 0 && !isnull)
			term = bf_tree_or(&sampler->tree, term,
							  bf_condition_term(sampler->columns, &key, &sampler->tree));
	return term;
}

static BfTerm
term_of(Sampler *sampler, const IndexOptInfo *index, const BfKnownCondition *condition)
{
	ScanKeyData key = {.sk_attno = (AttrNumber) (condition->column + 1)};
	bool is_list = IsA(condition->clause, ScalarArrayOpExpr);
	int strategy;
	Oid type;

	if (condition->operand == NULL)
		key.sk_flags = SK_ISNULL | SK_SEARCHNULL;
	else if (condition->operand->constisnull)
		return BF_NO_ROW;
	else
	{
		get_op_opfamily_properties(bf_operator_of(condition->clause),
								   index->opfamily[condition->column], false, &strategy, &type,
								   &key.sk_subtype);
		key.sk_strategy = (StrategyNumber) strategy;
		key.sk_argument = condition->operand->constvalue;
	}
	return is_list ? list_term(sampler, key, DatumGetArrayTypeP(key.sk_argument)) :
					 bf_condition_term(sampler->columns, &key, &sampler->tree);
}

/* Ask one group, and add its answer to the sample.  The group stands for "weight" such groups. */
static void
ask_group(Sampler *sampler, const BfGroup *group, double weight, BfIndexSample *sample)
{
	BlockNumber nblocks = sampler->rel->pages;
	BlockNumber width = group->shape.range_pages;
	BlockNumber in_table = Min(group->nblocks, nblocks - group->first_block);
	unsigned nranges = (in_table + width - 1) / width;
	double matching = 0;
	double dense = 0;
	BfRanges found;

	sampler->search.group = group;
	sampler->search.pages_read = 0;
	found = bf_search_group(&sampler->search, &sampler->tree, bf_all_ranges(group->shape));
	for (unsigned range = 0, run = 0; range < nranges && !bf_ranges_are_empty(found); range++)
	{
		run = bf_ranges_have(found, range) ? run + 1 : 0;
		matching += run > 0;
		dense += run >= 4;
	}

	sampler->nranges += nranges;
	sample->share += weight * matching / nranges * in_table / nblocks;
	sample->index_pages += weight * (double) sampler->search.pages_read;
	sample->likely_rows +=
		weight * (matching + dense * DENSE_SHARE * width * sampler->rel->tuples / nblocks);
}

/*
 * Ask every group, or if there are more than "count", those that hold evenly spaced table
 * pages.  The last is always asked, since a key is often in the newest rows only.
 */
static void
ask_groups(Sampler *sampler, const BfDirectory *directory, int count, BfIndexSample *sample)
{
	int ngroups = directory->ngroups;
	double spacing;

	while (ngroups > 0 && directory->groups[ngroups - 1].first_block >= sampler->rel->pages)
		ngroups--;
	sample->is_complete = ngroups <= count;
	if (ngroups == 0)
		return;

	spacing = (double) directory->groups[ngroups - 1].first_block / (count - 1);
	for (int i = 0; i < ngroups; i++)
	{
		const BfGroup *group = &directory->groups[i];
		double weight = 1;

		if (!sample->is_complete && i < ngroups - 1)
			weight = (rint(group[1].first_block / spacing) - rint(group->first_block / spacing)) *
					 spacing / group->nblocks;
		if (weight > 0)
			ask_group(sampler, group, weight, sample);
	}
}

/* Do the work of bf_sample_index().  If our checks find a page damaged, set *damaged. */
static void
take_sample(PlannerInfo *root, IndexOptInfo *index, Relation relation, List *conditions,
			BfIndexSample *sample, bool *damaged)
{
	BfDirectory directory = bf_read_directory(relation, 0, damaged);
	Sampler sampler = {
		index->rel, {relation, .damaged = damaged}, .tree = bf_new_tree(), .list_factor = 1};
	int count;
	ListCell *cell;

	if (*damaged)
		return;
	sampler.columns = bf_index_columns(relation, directory.rate, directory.format_version);
	foreach (cell, conditions)
		sampler.tree.root =
			bf_tree_and(&sampler.tree, sampler.tree.root, term_of(&sampler, index, lfirst(cell)));

	/*
	 * Choose how many groups to ask.  The query's relations share the page budget.  More keys
	 * cost more pages per group, but only up to a limit: few of a large tree's keys are looked up.
	 */
	count = PAGE_BUDGET / (root->simple_rel_array_size * (1 + Min(sampler.tree.nnodes, 64) / 8));
	*sample = (BfIndexSample){0};
	ask_groups(&sampler, &directory, Max(2, Min(count, MOST_GROUPS)), sample);

	if (sampler.tree.root == BF_ANY_ROW)
		*sample = (BfIndexSample){1, 0, index->rel->tuples, true};
	sample->share = 1 - pow(1 - Min(sample->share, 1), sampler.list_factor);
	sample->index_pages *= sampler.list_factor;
	sample->likely_rows *= sampler.list_factor;
	sample->is_complete &= sampler.list_factor == 1;

	/*
	 * Never report a share of 0.  A sample with no matching range shows only that few ranges
	 * match, and matching rows may be inserted while the plan is cached.
	 */
	sample->share =
		Max(sample->share, Min(1, 0.5 * sampler.list_factor / Max(sampler.nranges, 128)));
}

/*
 * Estimate a scan for the rows that meet all of a list of BfKnownConditions.  Returns false if
 * the index may not or cannot be asked.  Damage that our own checks find is left for the scan
 * to report, since the query may not need the index.  A page that the server itself cannot read,
 * as when its data checksum is wrong, raises an error here.
 */
bool
bf_sample_index(PlannerInfo *root, IndexOptInfo *index, List *conditions, BfIndexSample *sample)
{
	MemoryContext context;
	MemoryContext caller_context;
	Relation relation;
	bool unreadable;

	if (index->hypothetical)
		return false;

	/* The columns share their filters, so the keys of each affect the answers about the others. */
	for (int column = 0; column < index->nkeycolumns; column++)
		if (!may_read_column(root, index, column))
			return false;

	context =
		AllocSetContextCreate(CurrentMemoryContext, "bloomfilter sample", ALLOCSET_DEFAULT_SIZES);
	caller_context = MemoryContextSwitchTo(context);
	relation = index_open(index->indexoid, NoLock);
	unreadable = RELATION_IS_OTHER_TEMP(relation);
	if (!unreadable)
		take_sample(root, index, relation, conditions, sample, &unreadable);
	index_close(relation, NoLock);
	MemoryContextSwitchTo(caller_context);
	MemoryContextDelete(context);
	return !unreadable;
}
