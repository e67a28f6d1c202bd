/*
 * sent_values.h
 *		Build the bloomfilter values that carry a join's keys to a remote server.
 */
#ifndef BF_SENT_VALUES_H
#define BF_SENT_VALUES_H

#include "pg/prefilter/plan_data.h"

typedef struct BfSentValues BfSentValues;

extern BfSentValues *bf_sent_values_start(const BfBuildData *data, MemoryContext context);
extern void bf_sent_values_add(BfSentValues *sent, const Datum *keys);
extern const Datum *bf_sent_values_finish(BfSentValues *sent);
extern void bf_sent_values_free(BfSentValues *sent);

#endif
