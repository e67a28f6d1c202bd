/*
 * plan_data.c
 *		Pack a node's data into a list of integers, and unpack it again.
 *
 * One function for each struct serves both directions, so they cannot disagree.
 */
#include "postgres.h"

#include "pg/prefilter/plan_data.h"

typedef struct Codec
{
	bool packing;
	List *integers;
	int next; /* when unpacking, the position of the next integer */
} Codec;

/* When packing, append the value and return it.  When unpacking, return the next integer. */
static int
transfer(Codec *codec, int value)
{
	if (!codec->packing)
		return list_nth_int(codec->integers, codec->next++);
	codec->integers = lappend_int(codec->integers, value);
	return value;
}

#define FIELD(field) ((field) = (__typeof__(field)) transfer(codec, (int) (field)))

static void
transfer_keys(Codec *codec, BfKeyColumns *keys)
{
	FIELD(keys->count);
	Assert(keys->count > 0 && keys->count <= BF_MAX_KEYS);
	for (int i = 0; i < keys->count; i++)
	{
		FIELD(keys->column[i].position);
		FIELD(keys->column[i].index_position);
		FIELD(keys->column[i].type);
		FIELD(keys->column[i].collation);
		FIELD(keys->column[i].hash_function);
		FIELD(keys->column[i].conversion);
		FIELD(keys->column[i].conversion_collation);
	}
}

static void
transfer_filter_use(Codec *codec, BfFilterUse *use)
{
	FIELD(use->id);
	FIELD(use->handle);
	transfer_keys(codec, &use->keys);
	FIELD(use->untested);
	FIELD(use->comes_last);
	FIELD(use->never_pauses);
	FIELD(use->is_uncounted);
	FIELD(use->ordered_key);
	FIELD(use->index);
	FIELD(use->index_column);
	FIELD(use->range_function);
}

static void
transfer_scan(Codec *codec, BfScanData *data)
{
	int nbatchable = transfer(codec, list_length(data->batchable));
	int nfilters = transfer(codec, list_length(data->filters));

	for (int i = 0; i < nbatchable; i++)
	{
		if (!codec->packing)
			data->batchable = lappend_int(data->batchable, 0);
		FIELD(lfirst_int(list_nth_cell(data->batchable, i)));
	}
	for (int i = 0; i < nfilters; i++)
	{
		if (!codec->packing)
			data->filters = lappend(data->filters, palloc0(sizeof(BfFilterUse)));
		transfer_filter_use(codec, list_nth(data->filters, i));
	}
	FIELD(data->hides_rows);
	FIELD(data->compiles_late);
}

static void
transfer_build(Codec *codec, BfBuildData *data)
{
	FIELD(data->id);
	FIELD(data->handle);
	FIELD(data->expected_rows);
	transfer_keys(codec, &data->keys);
	FIELD(data->key_set);
	FIELD(data->ordered_key);
	FIELD(data->budget.timing);
	FIELD(data->budget.rows_to_wait);
	FIELD(data->budget.pages);
	FIELD(data->budget.most_rows);
	FIELD(data->budget.most_spilled_pages);
	FIELD(data->is_side);
	FIELD(data->is_second_scan);
	FIELD(data->keeps_rows);
	FIELD(data->widens_locks);
	FIELD(data->is_shared);
	FIELD(data->needs_keys);
	FIELD(data->is_uncounted);
	FIELD(data->most_sent_rows);
	FIELD(data->first_parameter);
}

/* Store a scan's data in its custom_private. */
void
bf_pack_scan_data(CustomScan *plan, const BfScanData *data)
{
	Codec codec = {.packing = true};
	BfScanData copy = *data;

	transfer_scan(&codec, &copy);
	plan->custom_private = codec.integers;
}

/* Read back what bf_pack_scan_data() stored.  The lists are newly allocated. */
BfScanData
bf_unpack_scan_data(const CustomScan *plan)
{
	Codec codec = {.integers = plan->custom_private};
	BfScanData data = {0};

	transfer_scan(&codec, &data);
	Assert(codec.next == list_length(codec.integers));
	return data;
}

/* Store the data of a BloomBuild, BloomShare or BloomSend in its custom_private. */
void
bf_pack_build_data(CustomScan *plan, const BfBuildData *data)
{
	Codec codec = {.packing = true};
	BfBuildData copy = *data;

	transfer_build(&codec, &copy);
	plan->custom_private = codec.integers;
}

/* Read back what bf_pack_build_data() stored. */
BfBuildData
bf_unpack_build_data(const CustomScan *plan)
{
	Codec codec = {.integers = plan->custom_private};
	BfBuildData data = {0};

	transfer_build(&codec, &data);
	Assert(codec.next == list_length(codec.integers));
	return data;
}

/* Store a BloomSkip's data in its custom_private. */
void
bf_pack_skip_data(CustomScan *plan, const BfSkipData *data)
{
	Codec codec = {.packing = true};
	BfFilterUse copy = data->use;

	transfer_filter_use(&codec, &copy);
	plan->custom_private = list_make3(codec.integers, data->scans, data->constraints);
}

/* Read back what bf_pack_skip_data() stored.  The lists are the plan's own. */
BfSkipData
bf_unpack_skip_data(const CustomScan *plan)
{
	Codec codec = {.integers = linitial(plan->custom_private)};
	BfSkipData data = {.scans = lsecond(plan->custom_private),
					   .constraints = lthird(plan->custom_private)};

	transfer_filter_use(&codec, &data.use);
	Assert(codec.next == list_length(codec.integers));
	return data;
}
