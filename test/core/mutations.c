/*
 * mutations.c
 *		Every reader, on its samples and on seeded changes to them.
 */
#include "../readers/readers.h"
#include "tests.h"

#define MAX_SAMPLE_SIZE 4096

TEST(changed_input_is_refused_or_usable)
{
	static const uint8_t edges[] = {0, 1, 2, 8, 0x3f, 0x40, 0x7f, 0x80, 0xff, '0', 'f', ' '};

	for (size_t i = 0; reader_number(i / NSAMPLES) != NULL; i++)
	{
		const Reader *reader = reader_number(i / NSAMPLES);
		Bytes sample = reader->sample(reader, (unsigned) (i % NSAMPLES));
		uint8_t original[MAX_SAMPLE_SIZE];
		uint8_t changed[MAX_SAMPLE_SIZE];
		int refused = 0;

		CHECK(sample.size <= MAX_SAMPLE_SIZE);
		memcpy(original, sample.data, sample.size);
		CHECK(try_reader(reader, original, sample.size));
		for (int round = 0; round < 100; round++)
		{
			memcpy(changed, original, sample.size);
			for (uint64_t n = 1 + random_below(3); n > 0; n--)
				changed[random_below(1 + random_below(sample.size))] =
					edges[random_below(sizeof(edges))];
			refused += !try_reader(reader, changed, sample.size);
		}
		CHECK(refused > 0);
	}
}
