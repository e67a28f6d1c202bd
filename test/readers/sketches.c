/*
 * sketches.c
 *		The readers of count-min and top-k sketches.
 *
 * Besides text and binary input there is the stored form, of which only the
 * header is checked.  Using it may fail, but must stay within its bytes.
 */
#include "sketches.h"

#include "core/base/key_hash.h"
#include "core/base/text.h"

#define NKEYS 8

BfKey
topk_key(BfKind kind, uint64_t number, uint8_t scratch[16])
{
	if (kind == BF_KIND_NUMBER)
		return bf_topk_key(BF_KEY_INT8, (BfKey){.integer = (int64_t) number - 3}, scratch);
	bf_store64(scratch, kind == BF_KIND_TEXT && number % 17 > 8 ? 0 : number);
	bf_store64(scratch + 8, number);
	if (kind == BF_KIND_UUID)
		return (BfKey){.bytes = scratch, .len = 16};
	return (BfKey){.bytes = scratch, .len = number < 17 ? number : 12 + number % 5};
}

static BfHash
cms_hash(uint64_t number)
{
	BfHash hash;

	bf_hash_one(BF_KEY_INT8, &(BfKey){.integer = (int64_t) number}, &hash);
	return hash;
}

void
add_to_cms(BfSketch *sketch, uint64_t number, uint64_t weight)
{
	BfHash hash = cms_hash(number);

	if (sketch->header.kind == BF_KIND_NONE)
		sketch->header.kind = BF_KIND_NUMBER;
	MUST(bf_sketch_add_to_total, &sketch->header, weight);
	bf_cms_increment(sketch, &hash, weight);
	bf_sketch_store_header(sketch);
}

uint64_t
count_in_cms(const BfSketch *sketch, uint64_t number)
{
	BfHash hash = cms_hash(number);

	return bf_cms_estimate(sketch, &hash, NULL, NULL);
}

BfSketch
sample_sketch(const BfSketchType *type, unsigned number)
{
	static const BfKind kinds[] = {BF_KIND_TEXT, BF_KIND_NUMBER, BF_KIND_UUID};
	BfSketchHeader header = {0};
	BfSketch sketch;
	BfTopkBuilder builder;
	uint8_t scratch[16];

	if (number == 0)
		return bf_sketch_create(type, &header, 0, resize);
	if (type == &bf_cms_type)
	{
		MUST(bf_cms_plan_exact, &header, (int32_t) number, (int32_t) (1 + number % 3));
		sketch = bf_cms_allocate(&header, resize);
		for (uint64_t i = 1; i < number; i++)
			add_to_cms(&sketch, i, i * i);
		return sketch;
	}

	MUST(bf_topk_plan, &header, 2, 4);
	bf_topk_builder_init(&builder, &header, resize);
	builder.header.kind = number > 1 ? kinds[number % 3] : BF_KIND_NONE;
	for (uint64_t i = 0; i < 2 * (number - 1); i++)
		MUST(bf_topk_builder_add, &builder, topk_key(builder.header.kind, i % 13, scratch),
			 1 + i % 4);
	MUST(bf_topk_builder_to_sketch, &builder, &sketch, resize);
	return sketch;
}

Bytes
serialized_sketch(const BfSketch *sketch)
{
	Bytes bytes = {resize(NULL, sketch->size + BF_CHECKSUM_SIZE), sketch->size + BF_CHECKSUM_SIZE};

	bf_serialize(sketch->data, sketch->size, bytes.data);
	return bytes;
}

/* Is there room in the total to merge a sketch with itself, and add a few keys? */
static bool
can_double(const BfSketch *sketch)
{
	return sketch->header.total < INT64_MAX / 2 - NKEYS;
}

static void
use_cms(const BfSketch *sketch, bool valid)
{
	BfSketch changed = *sketch;

	CHECK(count_in_cms(sketch, 1) <= sketch->header.total);
	CHECK(bf_cms_max_error(&sketch->header) <= sketch->header.total);
	if (!bf_sketch_has_shape(&sketch->header) || !can_double(sketch))
		return;

	changed.data = copy_bytes(sketch->data, sketch->size).data;
	MUST(bf_cms_merge_into, &changed, sketch);
	for (uint64_t i = 0; i < NKEYS; i++)
		add_to_cms(&changed, i, 1);
	if (valid)
	{
		CHECK(count_in_cms(&changed, 1) > 2 * count_in_cms(sketch, 1));
		MUST(bf_cms_type.frame.validate, changed.data, changed.size);
	}
}

static void
use_topk(const BfSketch *sketch, bool valid)
{
	BfTopkBuilder builder;
	BfSketch changed;
	BfError error;
	uint8_t scratch[16];
	uint32_t *slots =
		(uint32_t *) resize(NULL, bf_topk_directory_slots(&sketch->header) * sizeof(uint32_t));
	bool has_directory = bf_topk_make_directory(sketch, slots, &error);

	for (uint32_t rank = 0; rank < sketch->header.nheld; rank++)
	{
		BfTopkEntry entry;
		uint32_t found;
		uint64_t count;
		bool read = bf_topk_entry(sketch, rank, &entry, &error) &&
					bf_topk_find(sketch, entry.key, &found, &count, &error);

		CHECK(!valid || (read && found == rank && count == entry.count));
		read = read && has_directory &&
			   bf_topk_find_by_directory(sketch, slots, bf_fetch_in_place, sketch->data, entry.key,
										 &found, &count, &error);
		CHECK(!valid || (read && found == rank && count == entry.count));
	}
	if (!bf_sketch_has_shape(&sketch->header))
		return;

	bf_topk_builder_init(&builder, &sketch->header, resize);
	if (!bf_topk_builder_absorb(&builder, sketch, &error))
	{
		CHECK(!valid);
		return;
	}
	MUST(bf_topk_builder_to_sketch, &builder, &changed, resize);
	CHECK(same_bytes(serialized_sketch(sketch), serialized_sketch(&changed)));
	if (!can_double(sketch) || sketch->header.kind == BF_KIND_NONE)
		return;

	for (uint64_t i = 0; i < NKEYS; i++)
		MUST(bf_topk_builder_add, &builder, topk_key(sketch->header.kind, i, scratch), 1);
	MUST(bf_topk_builder_absorb, &builder, sketch);
	MUST(bf_topk_builder_to_sketch, &builder, &changed, resize);
	MUST(bf_topk_type.frame.validate, changed.data, changed.size);
}

/* A reader is named for its type and its form. */
static const BfSketchType *
type_of(const Reader *reader)
{
	return strstr(reader->name, "cms") != NULL ? &bf_cms_type : &bf_topk_type;
}

static bool
reads(const Reader *reader, const char *form)
{
	return strstr(reader->name, form) != NULL;
}

static bool
read_sketch(const Reader *reader, Bytes bytes, BfError *error)
{
	const BfSketchType *type = type_of(reader);
	BfSketch sketch;

	if (reads(reader, "text"))
		bytes.data =
			bf_parse_text(&type->frame, with_text_checksum(bytes), &bytes.size, resize, error);
	else if (reads(reader, "binary"))
	{
		bytes.data =
			bf_deserialize(&type->frame, with_checksum(bytes).data, bytes.size, resize, error);
		bytes.size -= BF_CHECKSUM_SIZE;
	}
	if (bytes.data == NULL || !bf_sketch_open(type, &sketch, bytes.data, bytes.size, error))
		return false;
	(type == &bf_cms_type ? use_cms : use_topk)(&sketch, !reads(reader, "stored"));
	return true;
}

static Bytes
sample(const Reader *reader, unsigned number)
{
	BfSketch sketch = sample_sketch(type_of(reader), number);
	Bytes text;

	if (reads(reader, "stored"))
		return (Bytes){sketch.data, sketch.size};
	if (reads(reader, "binary"))
		return serialized_sketch(&sketch);
	text = (Bytes){resize(NULL, bf_text_size(sketch.size)), bf_text_size(sketch.size) - 1};
	bf_format_text(sketch.data, sketch.size, (char *) text.data);
	return text;
}

__attribute__((constructor)) static void
register_readers(void)
{
	static const char *const names[] = {"cms-text",	 "cms-binary",	"cms-stored",
										"topk-text", "topk-binary", "topk-stored"};

	for (size_t i = 0; i < BF_LENGTHOF(names); i++)
		register_reader((Reader){names[i], sample, read_sketch});
}
