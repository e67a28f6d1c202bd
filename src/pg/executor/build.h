/*
 * build.h
 *		BloomBuild, which fills a filter from the rows on their way into a hash table.
 */
#ifndef BF_BUILD_H
#define BF_BUILD_H

#include "nodes/extensible.h"

#include "pg/executor/join_filter.h"

/*
 * The items of the plan node's custom_private.  Its custom_exprs are the join's
 * keys, up to the last that is in the filter, and the lists run parallel to them.
 */
enum
{
	BF_BUILD_ID,		/* Integer: the filter's number within the statement */
	BF_BUILD_ROWS,		/* Integer: the rows expected, over all processes */
	BF_BUILD_OPERATORS, /* list of OIDs; InvalidOid for a key that is not in the filter */
	BF_BUILD_COLLATIONS /* list of OIDs */
};

typedef struct BfBuildState BfBuildState;

extern const CustomScanMethods bf_build_methods;

extern BfBuildState *bf_as_build(PlanState *node);
extern int bf_build_id(const BfBuildState *build);
extern void bf_build_set_join(BfBuildState *build, HashJoinState *join);

/* For the scans that use the filter */
extern const BfJoinFilter *bf_build_filter(BfBuildState *build);
extern void bf_build_count_rows(BfBuildState *build, size_t removed, size_t rested);

#endif
