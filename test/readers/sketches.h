/*
 * sketches.h
 *		Small sketches of made-up keys, for the readers and the core's tests.
 */
#ifndef BF_TEST_SKETCHES_H
#define BF_TEST_SKETCHES_H

#include "core/sketch/cms.h"
#include "core/sketch/ranking.h"
#include "readers.h"

/* Keys are numbered, and of whatever kind the header has.  Text is from 0 to 16 bytes long. */
extern BfKey topk_key(BfKind kind, uint64_t number, uint8_t scratch[16]);
extern void add_to_cms(BfSketch *sketch, uint64_t number, uint64_t weight);
extern uint64_t count_in_cms(const BfSketch *sketch, uint64_t number);

/* One of NSAMPLES.  Number 0 is the empty sketch, and number 1 has a shape but no keys. */
extern BfSketch sample_sketch(const BfSketchType *type, unsigned number);
extern Bytes serialized_sketch(const BfSketch *sketch);

#endif
