/* Which calls a harness makes. */
#ifndef FUZZ_ENGINE_SCOPE_H
#define FUZZ_ENGINE_SCOPE_H

#include "generate/generate.h"

typedef struct scope {
    support within;
    bool inside_domain;
} scope;

bool scope_includes(const scope *calls, const ref_call *call);

/* A dialect of the op that is in scope; REF_DIALECT_COUNT if there is none. */
ref_dialect scope_dialect(rng *random, const scope *calls, ref_op op);

generator_options scope_options(const scope *calls, ref_op op, ref_dialect dialect);

/* An aimed call of any op and dialect in scope; false, with the cause, if none can be made. */
bool scope_generate(rng *random, const scope *calls, ref_call *call, message *error);

#endif
