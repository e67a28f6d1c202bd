/*
 * text_path.c
 *		bf_jsonb_text_path(), which lets an index serve ->> and #>>.
 *
 * "doc #>> path = value" compares text, while the index has typed scalars.  So the planner
 * adds the index condition "doc @@ bf_jsonb_text_path(path, ARRAY[value])", which holds for
 * every document that might give that text.  It is an SQL function so that the path and the
 * values can be parameters.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "common/jsonapi.h"
#include "nodes/pg_list.h"
#include "utils/builtins.h"
#include "utils/json.h"

#include "pg/keys/array.h"

/* Past any of these limits, bf_jsonb_text_path() returns a jsonpath that every document meets. */
#define MAX_STEPS 100
#define MAX_COMPARISONS 1000
#define MAX_NUMBER_LENGTH 1000
#define MAX_PATH_BYTES 2000
#define MAX_VALUE_BYTES 1000000 /* total size of the values, times the number of paths */

#define ANY_DOCUMENT "exists($)"

PG_FUNCTION_INFO_V1(bf_jsonb_text_path);

static char *
quoted(const char *string)
{
	StringInfoData result;

	initStringInfo(&result);
	escape_json(&result, string);
	return result.data;
}

static size_t
total_bytes(const BfKeyArray *texts)
{
	size_t bytes = 0;

	for (size_t i = 0; i < texts->nvalues; i++)
		bytes += VARSIZE_ANY_EXHDR(DatumGetPointer(texts->values[i]));
	return bytes;
}

/*
 * Return the jsonpaths to which the steps may lead, or NIL if they are too many or too long.  A
 * step that is an integer may be an object's key or an array's index.
 */
static List *
paths_of(const BfKeyArray *steps)
{
	List *paths = list_make1("$");

	if (total_bytes(steps) > MAX_PATH_BYTES)
		return NIL;
	for (size_t i = 0; i < steps->nvalues; i++)
	{
		char *step = TextDatumGetCString(steps->values[i]);
		List *longer = NIL;
		ListCell *cell;
		char *end;

		if (i == MAX_STEPS || list_length(paths) > MAX_COMPARISONS)
			return NIL;
		(void) strtol(step, &end, 10);
		foreach (cell, paths)
		{
			longer = lappend(longer, psprintf("%s.%s", (char *) lfirst(cell), quoted(step)));
			if (end != step && *end == '\0')
				longer = lappend(longer, psprintf("%s[*]", (char *) lfirst(cell)));
		}
		paths = longer;
	}
	return paths;
}

/*
 * Return the JSON scalars whose text may be one of the values, or NIL if a value may be the
 * text of an object or array.  The server never prints a number with an exponent.
 */
static List *
scalars_of(const BfKeyArray *values)
{
	List *scalars = NIL;

	for (size_t i = 0; i < values->nvalues; i++)
	{
		char *value = TextDatumGetCString(values->values[i]);
		int len = (int) strlen(value);
		bool is_number = IsValidJsonNumber(value, len) && strpbrk(value, "eE") == NULL;

		if (i == MAX_COMPARISONS || (is_number && len > MAX_NUMBER_LENGTH) ||
			(value[0] == '{' && value[len - 1] == '}') ||
			(value[0] == '[' && value[len - 1] == ']'))
			return NIL;
		scalars = lappend(scalars, quoted(value));
		if (is_number || strcmp(value, "true") == 0 || strcmp(value, "false") == 0)
			scalars = lappend(scalars, value);
	}
	return scalars;
}

/*
 * Given the steps of a path and some text values, return a jsonpath predicate that is true of
 * every document in which #>> finds one of those values at that path.  Returns NULL if no
 * document can match, because a step is NULL or all the values are.
 */
Datum
bf_jsonb_text_path(PG_FUNCTION_ARGS)
{
	BfKeyArray steps = bf_key_array(PG_GETARG_DATUM(0));
	BfKeyArray values = bf_key_array(PG_GETARG_DATUM(1));
	List *paths = paths_of(&steps);
	List *scalars = NIL;
	StringInfoData result;
	ListCell *path;
	ListCell *scalar;

	if (steps.nvalues < steps.nelements || values.nvalues == 0)
		PG_RETURN_NULL();
	if (paths != NIL && total_bytes(&values) <= MAX_VALUE_BYTES / (size_t) list_length(paths))
		scalars = scalars_of(&values);
	if (scalars == NIL || list_length(paths) * list_length(scalars) > MAX_COMPARISONS)
		return DirectFunctionCall1(jsonpath_in, CStringGetDatum(ANY_DOCUMENT));

	initStringInfo(&result);
	foreach (path, paths)
		foreach (scalar, scalars)
			appendStringInfo(&result, "%s%s == %s", result.len > 0 ? " || " : "",
							 (char *) lfirst(path), (char *) lfirst(scalar));
	return DirectFunctionCall1(jsonpath_in, CStringGetDatum(result.data));
}
