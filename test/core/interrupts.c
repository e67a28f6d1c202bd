/*
 * interrupts.c
 *		Long loops give the caller a chance to cancel them.
 */
#include "core/filter/shrink.h"
#include "tests.h"

static uint64_t polls;

static void
count_poll(void)
{
	polls++;
}

static const uint8_t *
fetch(void *value, size_t offset, size_t len)
{
	return ((const BfFilter *) value)->data + offset;
}

/* A layer can take milliseconds for a batch, so each must be a chance. */
TEST(a_long_chain_can_be_interrupted)
{
	BfFilter filter = new_filter(scheme_named("redis"), 500, 1e-9, 1);
	BfHash absent = hash_of(&filter.header, 1000000);
	bool found;

	add_keys(&filter, 0, 9900);
	CHECK(filter.header.nlayers == 20);
	bf_interrupt_hook = count_poll;

	polls = 0;
	bf_filter_test(&filter, &absent, 1, &found);
	CHECK(!found && polls >= 19);

	polls = 0;
	CHECK(!bf_filter_test_by_fetch(&filter, &absent, fetch, &filter) && polls >= 19);

	polls = 0;
	MUST(bf_filter_add, &filter, &absent, 1, resize);
	CHECK(polls >= 19);
	bf_interrupt_hook = NULL;
}

/* Even a fold into one block polls on its way through the filter. */
TEST(shrinking_can_be_interrupted)
{
	BfFilter filter = new_filter(bf_default_scheme, 1e7, 0.01, 0);
	BfFilter shrunk;

	bf_interrupt_hook = count_poll;
	polls = 0;
	MUST(bf_filter_shrink_to, &shrunk, &filter, 512, resize);
	CHECK(polls >= filter.size / BF_POLL_BYTES);
	bf_interrupt_hook = NULL;
}
