/*
 * cms_agg.c
 *		The support functions of bf_cms_agg().
 *
 * A sketch takes 100 kB by default, and a hash aggregate can have many groups
 * of a few rows.  So a group only lists its keys' hashes until the list is a
 * fair part of the size of the counters, and a parallel worker sends whichever
 * it has.
 *
 * Counters are sums, so a row can be taken out again exactly.  A window whose
 * frame moves does that, rather than start afresh for each row.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "miscadmin.h"

#include "core/base/bits.h"
#include "pg/base/errors.h"
#include "pg/sketch/cms_agg.h"
#include "pg/sketch/keys.h"
#include "pg/sketch/value.h"

PG_FUNCTION_INFO_V1(bf_cms_agg_transition);
PG_FUNCTION_INFO_V1(bf_cms_agg_inverse);
PG_FUNCTION_INFO_V1(bf_cms_agg_final);
PG_FUNCTION_INFO_V1(bf_cms_agg_serialize);
PG_FUNCTION_INFO_V1(bf_cms_agg_combine);

/* The transition function's arguments, of which the last three are optional */
enum
{
	ARG_STATE,
	ARG_KEY,
	ARG_WEIGHT,
	ARG_ERROR,
	ARG_CONFIDENCE
};

#define FIRST_LIST_CAPACITY 4

/* The list may take up to 1 / LIST_SHARE as many bytes as the counters. */
#define LIST_SHARE 4

typedef struct ListedKey
{
	uint64 hash[2];
	uint64 weight;
} ListedKey;

typedef struct Sizing
{
	double error;
	double confidence;
} Sizing;

/* One group's state.  When it is packed for the leader, its counters or its list follow. */
typedef struct CmsGroup
{
	Sizing sizing;
	BfSketch sketch; /* only its header, while keys are listed */
	uint64 nkeys;	 /* rows that were not skipped */
	ListedKey *list; /* NULL once there are counters */
	size_t nlisted;
	size_t list_capacity;
	MemoryContext context;
} CmsGroup;

static size_t
max_listed(const BfSketchHeader *shape)
{
	return bf_cms_body_size(shape) / LIST_SHARE / sizeof(ListedKey);
}

/*
 * Estimate the most memory that a group of this many rows needs.  Its list can be half empty, and
 * the smaller lists that it outgrew may still take up memory.
 */
double
bf_cms_agg_estimate_memory(const BfSketchHeader *shape, double rows)
{
	double counters = (double) bf_cms_body_size(shape);
	double list = Max(4 * rows, FIRST_LIST_CAPACITY) * sizeof(ListedKey);

	return sizeof(CmsGroup) + (rows > (double) max_listed(shape) / 2 ? counters * 9 / 8 : list);
}

/* A sketch of the keys that a group has listed, in the current memory context. */
static BfSketch
count_list(const CmsGroup *group)
{
	BfSketch sketch = bf_cms_allocate(&group->sketch.header, bf_resize_value);

	Assert(group->list != NULL && group->nlisted <= group->list_capacity);
	for (size_t i = 0; i < group->nlisted; i++)
	{
		const ListedKey *key = &group->list[i];

		CHECK_FOR_INTERRUPTS();
		bf_cms_increment(&sketch, &(BfHash){{key->hash[0], key->hash[1]}}, key->weight);
	}
	return sketch;
}

static void
require_counters(CmsGroup *group)
{
	MemoryContext caller_context;

	if (group->list == NULL)
		return;
	caller_context = MemoryContextSwitchTo(group->context);
	group->sketch = count_list(group);
	MemoryContextSwitchTo(caller_context);
	pfree(group->list);
	group->list = NULL;
	group->nlisted = 0;
}

/* Count one key.  The caller updates the header's total. */
static inline void
add_hash(CmsGroup *group, const BfHash *hash, uint64 weight)
{
	if (unlikely(group->list != NULL))
	{
		size_t most = max_listed(&group->sketch.header);

		if (group->nlisted < most)
		{
			if (group->nlisted == group->list_capacity)
			{
				group->list_capacity = Min(2 * group->list_capacity, most);
				group->list = repalloc(group->list, group->list_capacity * sizeof(ListedKey));
			}
			group->list[group->nlisted++] = (ListedKey){{hash->word[0], hash->word[1]}, weight};
			return;
		}
		require_counters(group);
	}
	bf_cms_increment(&group->sketch, hash, weight);
}

static pg_noinline CmsGroup *
start_group(FunctionCallInfo fcinfo, Sizing sizing)
{
	MemoryContext context;
	int caller = AggCheckCallContext(fcinfo, &context);
	CmsGroup *group;
	BfError error;

	if (!caller)
		elog(ERROR, "aggregate function called in non-aggregate context");
	group = MemoryContextAlloc(context, sizeof(CmsGroup));
	*group =
		(CmsGroup){.sizing = sizing,
				   .list = MemoryContextAlloc(context, FIRST_LIST_CAPACITY * sizeof(ListedKey)),
				   .list_capacity = FIRST_LIST_CAPACITY,
				   .context = context};
	if (!bf_cms_plan(&group->sketch.header, sizing.error, sizing.confidence, &error))
		bf_raise(&error);

	/* A window wants a result after each row, and rebuilding it from the list would be slow. */
	if (caller == AGG_CONTEXT_WINDOW)
		require_counters(group);
	return group;
}

/* The state's group, which is started if this is its first row. */
static inline CmsGroup *
group_for(FunctionCallInfo fcinfo, Sizing sizing)
{
	CmsGroup *group = (CmsGroup *) PG_GETARG_POINTER(ARG_STATE);

	if (unlikely(PG_ARGISNULL(ARG_STATE)))
		return start_group(fcinfo, sizing);
	if (unlikely(sizing.error != group->sizing.error ||
				 sizing.confidence != group->sizing.confidence))
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				 errmsg("sizing arguments of bf_cms_agg must be the same for every row of a group"),
				 errdetail("One row has error %g and confidence %g. Another has %g and %g.",
						   group->sizing.error, group->sizing.confidence, sizing.error,
						   sizing.confidence)));
	return group;
}

static inline double
argument_or(FunctionCallInfo fcinfo, int position, double otherwise)
{
	return PG_NARGS() > position && !PG_ARGISNULL(position) ? PG_GETARG_FLOAT8(position) :
															  otherwise;
}

/* Read a row's weight and hash its key.  Returns false if either is NULL, to skip the row. */
static pg_attribute_always_inline bool
read_row(FunctionCallInfo fcinfo, BfSketchHeader *header, BfHash *hash, uint64 *weight)
{
	if (!bf_sketch_weight(fcinfo, ARG_WEIGHT, weight))
		return false;
	bf_sketch_hash_key(bf_sketch_keys(&bf_cms_type, fcinfo), header, PG_GETARG_DATUM(ARG_KEY),
					   hash);
	return true;
}

Datum
bf_cms_agg_transition(PG_FUNCTION_ARGS)
{
	CmsGroup *group =
		group_for(fcinfo, (Sizing){argument_or(fcinfo, ARG_ERROR, BF_CMS_DEFAULT_ERROR),
								   argument_or(fcinfo, ARG_CONFIDENCE, BF_CMS_DEFAULT_CONFIDENCE)});
	BfSketchHeader *header = &group->sketch.header;
	uint64 weight;
	BfHash hash;
	BfError error;

	if (!read_row(fcinfo, header, &hash, &weight))
		PG_RETURN_POINTER(group);
	if (!bf_sketch_add_to_total(header, weight, &error))
		bf_raise(&error);
	add_hash(group, &hash, weight);
	group->nkeys++;
	PG_RETURN_POINTER(group);
}

/* Take out a row that has left a window's frame. */
Datum
bf_cms_agg_inverse(PG_FUNCTION_ARGS)
{
	CmsGroup *group = (CmsGroup *) PG_GETARG_POINTER(ARG_STATE);
	BfSketchHeader *header = &group->sketch.header;
	uint64 weight;
	BfHash hash;

	if (!read_row(fcinfo, header, &hash, &weight))
		PG_RETURN_POINTER(group);
	header->total -= weight;
	add_hash(group, &hash, -weight);
	if (--group->nkeys == 0)
		*header = (BfSketchHeader){.width = header->width, .depth = header->depth};
	PG_RETURN_POINTER(group);
}

/* The group is left as it is, since a window goes on adding to it. */
Datum
bf_cms_agg_final(PG_FUNCTION_ARGS)
{
	const CmsGroup *group = (CmsGroup *) PG_GETARG_POINTER(ARG_STATE);
	BfSketch sketch;

	if (PG_ARGISNULL(ARG_STATE) || group->nkeys == 0)
		return bf_sketch_empty(&bf_cms_type);
	if (group->list != NULL)
		sketch = count_list(group);
	else
	{
		sketch = group->sketch;
		sketch.data = bf_resize_value(NULL, sketch.size);
		bf_bits_copy(sketch.data, group->sketch.data, sketch.size);
		bf_sketch_store_header(&sketch);
	}
	return bf_sketch_datum(&sketch);
}

/* Workers run the same build as the leader, so structures can travel as they are. */
Datum
bf_cms_agg_serialize(PG_FUNCTION_ARGS)
{
	const CmsGroup *group = (CmsGroup *) PG_GETARG_POINTER(ARG_STATE);
	bool listed = group->list != NULL;
	size_t size =
		listed ? group->nlisted * sizeof(ListedKey) : bf_cms_body_size(&group->sketch.header);
	bytea *packed = bf_new_bytea(sizeof(CmsGroup) + size);

	memcpy(VARDATA(packed), group, sizeof(CmsGroup));
	bf_bits_copy((uint8_t *) VARDATA(packed) + sizeof(CmsGroup),
				 listed ? (uint8_t *) group->list : group->sketch.data + BF_SKETCH_HEADER_SIZE,
				 size);
	PG_RETURN_BYTEA_P(packed);
}

/* The second argument is still packed: bf_agg_deserialize() hands it on as it is. */
Datum
bf_cms_agg_combine(PG_FUNCTION_ARGS)
{
	const uint8_t *packed;
	CmsGroup theirs; /* its pointers are the worker's, and not to be followed */
	CmsGroup *group;
	BfError error;

	if (PG_ARGISNULL(1))
	{
		fcinfo->isnull = PG_ARGISNULL(ARG_STATE);
		return PG_GETARG_DATUM(ARG_STATE);
	}
	packed = (uint8_t *) VARDATA_ANY(PG_GETARG_POINTER(1));
	memcpy(&theirs, packed, sizeof(CmsGroup));
	packed += sizeof(CmsGroup);

	group = group_for(fcinfo, theirs.sizing);
	if (!bf_sketch_merge_headers(&group->sketch.header, &theirs.sketch.header, &error))
		bf_raise(&error);
	group->nkeys += theirs.nkeys;
	Assert(theirs.sketch.header.width == group->sketch.header.width &&
		   theirs.sketch.header.depth == group->sketch.header.depth);
	if (theirs.list == NULL)
	{
		require_counters(group);
		bf_cms_add_counters(&group->sketch, packed);
	}
	for (size_t i = 0; i < theirs.nlisted; i++)
	{
		ListedKey key;

		CHECK_FOR_INTERRUPTS();
		memcpy(&key, packed + i * sizeof(ListedKey), sizeof(ListedKey));
		add_hash(group, &(BfHash){{key.hash[0], key.hash[1]}}, key.weight);
	}
	PG_RETURN_POINTER(group);
}
