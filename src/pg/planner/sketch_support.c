/*
 * sketch_support.c
 *		Estimate the memory that a group of a sketch's aggregate takes, for agg_space.c.
 *
 * A sizing argument that is not known yet is taken to have its default.  One
 * that is not valid is left for the executor to refuse.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "optimizer/cost.h"
#include "optimizer/tlist.h"

#include "core/sketch/topk_builder.h"
#include "pg/planner/agg_space.h"
#include "pg/sketch/cms_agg.h"

PG_FUNCTION_INFO_V1(bf_cms_agg_support);
PG_FUNCTION_INFO_V1(bf_topk_agg_support);

/* For bf_cms_agg(key, weight, error, confidence) */
static double
cms_memory(PlannerInfo *root, List *arguments, double rows)
{
	Datum rate = Float8GetDatum(BF_CMS_DEFAULT_ERROR);
	Datum confidence = Float8GetDatum(BF_CMS_DEFAULT_CONFIDENCE);
	BfSketchHeader shape;
	BfError error;

	bf_known_argument(arguments, 2, &rate);
	bf_known_argument(arguments, 3, &confidence);
	if (!bf_cms_plan(&shape, DatumGetFloat8(rate), DatumGetFloat8(confidence), &error))
		return 0;
	return bf_cms_agg_estimate_memory(&shape, rows);
}

/* For bf_topk_agg(key, k, weight, counters) */
static double
topk_memory(PlannerInfo *root, List *arguments, double rows)
{
	PathTarget *key = create_pathtarget(root, list_make1(linitial(arguments)));
	Datum value;
	int32 k = bf_known_argument(arguments, 1, &value) ? DatumGetInt32(value) : 1;
	int64 counters = bf_known_argument(arguments, 3, &value) ? DatumGetInt32(value) :
															   bf_topk_default_counters(k);
	BfSketchHeader shape;
	BfError error;

	if (!bf_topk_plan(&shape, k, counters, &error))
		return 0;
	return bf_topk_builder_estimate_memory(&shape, rows, key->width);
}

Datum
bf_cms_agg_support(PG_FUNCTION_ARGS)
{
	return bf_declare_agg_space(fcinfo, cms_memory);
}

Datum
bf_topk_agg_support(PG_FUNCTION_ARGS)
{
	return bf_declare_agg_space(fcinfo, topk_memory);
}
