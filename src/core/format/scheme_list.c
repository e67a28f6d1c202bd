/*
 * scheme_list.c
 *		All the schemes.
 */
#include "core/format/scheme_list.h"

#include <stdio.h>

#include "core/base/assert.h"

extern const BfScheme bf_scheme_blocked;
extern const BfScheme bf_scheme_go;
extern const BfScheme bf_scheme_subms;
extern const BfScheme bf_scheme_redis;
extern const BfScheme bf_scheme_parquet;
extern const BfScheme bf_scheme_counting;
extern const BfScheme bf_scheme_cuckoo;
extern const BfScheme bf_scheme_guava;
extern const BfScheme bf_scheme_spark;
extern const BfScheme bf_scheme_spark_v2;

const BfScheme *const bf_schemes[] = {
	&bf_scheme_blocked,	 &bf_scheme_go,		&bf_scheme_subms, &bf_scheme_redis, &bf_scheme_parquet,
	&bf_scheme_counting, &bf_scheme_cuckoo, &bf_scheme_guava, &bf_scheme_spark, NULL,
};

static const BfScheme *const variants[] = {&bf_scheme_spark_v2, NULL};

const BfScheme *const bf_default_scheme = &bf_scheme_blocked;
const BfScheme *const bf_json_scheme = &bf_scheme_go;

/* The scheme or variant with this id, or NULL. */
const BfScheme *
bf_scheme_by_id(unsigned id)
{
	const BfScheme *const *scheme = id < BF_FIRST_VARIANT_ID ? bf_schemes : variants;

	while (*scheme != NULL && (*scheme)->id != id)
		scheme++;
	return *scheme;
}

static const BfScheme *
find_name(const BfScheme *const *list, const char *name, size_t len)
{
	while (*list != NULL && (strlen((*list)->name) != len || memcmp((*list)->name, name, len) != 0))
		list++;
	return *list;
}

/*
 * The scheme or variant with this name, or NULL and an error.  The error does not
 * quote the name: only the caller knows its encoding, and so where it could be
 * cut.
 */
const BfScheme *
bf_scheme_by_name(const char *name, size_t len, BfError *error)
{
	const BfScheme *scheme = find_name(bf_schemes, name, len);
	char names[256];
	int used = 0;

	if (scheme != NULL || (scheme = find_name(variants, name, len)) != NULL)
		return scheme;

	for (size_t i = 0; bf_schemes[i] != NULL; i++)
	{
		used += snprintf(names + used, sizeof(names) - (size_t) used, "%s\"%s\"", i > 0 ? ", " : "",
						 bf_schemes[i]->name);
		Assert((size_t) used < sizeof(names));
	}
	bf_fail(error, BF_BAD_ARGUMENT, "unknown Bloom filter scheme", NULL, "The schemes are %s.",
			names);
	return NULL;
}
