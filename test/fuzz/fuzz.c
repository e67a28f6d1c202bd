/*
 * fuzz.c
 *		The libFuzzer target for each reader.
 *
 * Usage: READER=name fuzz CORPUS [libFuzzer's options]
 *
 * Without READER, it lists the names.
 */
#include <stdio.h>
#include <stdlib.h>

#include "../readers/readers.h"
#include "core/base/cpu.h"

extern int LLVMFuzzerInitialize(const int *argc, char ***argv);
extern int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const Reader *reader;

/* Start the corpus off with valid input. */
int
LLVMFuzzerInitialize(const int *argc, char ***argv)
{
	const char *name = getenv("READER");

	for (size_t i = 0; (reader = reader_number(i)) != NULL; i++)
	{
		if (name == NULL)
			puts(reader->name);
		else if (strcmp(name, reader->name) == 0)
			break;
	}
	if (name == NULL)
		exit(0);
	CHECK(reader != NULL && *argc > 1);
	bf_cpu_detect();

	for (unsigned number = 0; number < NSAMPLES; number++)
	{
		Bytes sample = reader->sample(reader, number);
		char path[4096];
		FILE *file;

		/* Given an input to repeat, and not a directory, there is nothing to do. */
		snprintf(path, sizeof(path), "%s/sample-%u", (*argv)[1], number);
		if ((file = fopen(path, "wb")) == NULL)
			break;
		CHECK(fwrite(sample.data, 1, sample.size, file) == sample.size && fclose(file) == 0);
	}
	free_all();
	return 0;
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	try_reader(reader, data, size);
	return 0;
}
