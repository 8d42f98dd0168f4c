/* Which calls a harness makes. */
#ifndef FUZZ_ENGINE_CALL_FILTER_H
#define FUZZ_ENGINE_CALL_FILTER_H

#include "generate/generate.h"

typedef struct call_filter {
    support within;
    bool inside_domain;
} call_filter;

bool call_filter_includes(const call_filter *calls, const ref_call *call);

/* A dialect of the op that the filter allows; REF_DIALECT_COUNT if there is none. */
ref_dialect call_filter_dialect(rng *random, const call_filter *calls, ref_op op);

generator_options call_filter_options(const call_filter *calls, ref_op op, ref_dialect dialect);

/* An aimed call of any op and dialect that the filter allows; false, with the cause, if none can be
 * made. */
bool call_filter_generate(rng *random, const call_filter *calls, ref_call *call, message *error);

#endif
