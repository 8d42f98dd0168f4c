/* Which dialect each runtime uses for each op of a model. */
#ifndef EXACTQ_REFERENCE_RUNTIMES_H
#define EXACTQ_REFERENCE_RUNTIMES_H

#include "reference/catalog.h"

/* A rule applies to a call of one of its ops if the op has the dialect, the dialect takes the
 * call's types, and the condition holds. */
typedef struct ref_rule {
    ref_set ops;
    const char *dialect;
    bool (*condition)(const ref_call *call); /* or NULL */
} ref_rule;

typedef struct ref_runtime {
    const char *name, *summary;
    const ref_rule *rules; /* the first that applies wins; they end with one that has no ops */
    const struct ref_runtime *otherwise; /* for the calls that are left; or NULL */
} ref_runtime;

/* NULL past the last. */
const ref_runtime *ref_runtime_at(size_t index);

/* NULL if the runtime has no dialect for the call. This reads only its op and attributes. A type
 * that is left out stands for the usual one, which is i8 in a layer. */
const ref_variant *ref_runtime_variant(const ref_runtime *runtime, const ref_call *call);

#endif
