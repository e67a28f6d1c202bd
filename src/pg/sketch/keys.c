/*
 * keys.c
 *		Check the keys and weights that a sketch is given.
 *
 * A sketch holds one kind of key, as a filter does.  A key of another kind is
 * an error rather than a count of 0, since it may well equal one that was added.
 */
#include "postgres.h"

#include "pg/base/compat.h"

#include "utils/builtins.h"

#include "core/sketch/topk.h"
#include "pg/keys/call.h"
#include "pg/sketch/keys.h"

/*
 * Set up a call site's state.  Call this only for a key that is not NULL: a NULL
 * may have any type.
 */
BfSketchKeys *
bf_sketch_keys_create(const BfSketchType *type, FunctionCallInfo fcinfo)
{
	FmgrInfo *call = fcinfo->flinfo;
	BfSketchKeys *keys = MemoryContextAlloc(call->fn_mcxt, sizeof(BfSketchKeys));
	BfKeyReader *reader = &keys->reader;
	Oid collation =
		AggCheckCallContext(fcinfo, NULL) ? bf_aggregate_key_collation(fcinfo) : PG_GET_COLLATION();

	keys->holder = (BfKeyHolder){type->frame.name, "sketch"};
	bf_key_reader_init(reader, &keys->holder, bf_key_argument_type(fcinfo), collation,
					   call->fn_mcxt);
	if (type == &bf_topk_type &&
		(reader->form == BF_FORM_UNSUPPORTED || !bf_topk_takes(reader->type)))
		ereport(ERROR, (errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
						errmsg("type %s is not supported as a top-k sketch key",
							   format_type_be(reader->typid)),
						errdetail("A top-k sketch takes text, integers and uuid."),
						errhint("%s", bf_key_hint(reader, "Use key::text."))));
	bf_key_require_supported(reader);
	keys->kind = bf_canonical_kind(reader->type);
	keys->site = bf_cache_site_for_call(call);
	call->fn_extra = keys;
	return keys;
}

/* Give a header the kind of the key just read, or raise an error if it already has another kind. */
void
bf_sketch_adopt_kind(const BfSketchKeys *keys, BfSketchHeader *header)
{
	Assert(header->kind != keys->kind || header->row_signature != keys->reader.row_signature);
	if (header->kind == keys->kind)
		bf_key_refuse_fields(&keys->holder);
	if (header->kind != BF_KIND_NONE)
		bf_key_refuse_kind(&keys->reader, header->kind);
	header->kind = keys->kind;
	header->row_signature = keys->reader.row_signature;
}

/* Raise the error for a negative weight. */
void
bf_sketch_refuse_weight(int64 weight)
{
	ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("weight must not be negative"),
					errdetail("The weight is %lld.", (long long) weight)));
}
