/* From the reference's terms to libexactq's, and back. */
#ifndef ORACLE_TARGET_TRANSLATE_H
#define ORACLE_TARGET_TRANSLATE_H

#include "target/target.h"
#include "worker/job.h"

/* The library's name for a dialect, or 0 if it has none. */
exactq_dialect library_dialect(const ref_variant *variant);

/* The library does such an op with exactq_lookup, and the reference fills the table. */
bool is_lookup(ref_op op);

/* What the library has kernels for. */
bool library_has(ref_op op, const ref_variant *variant);
support library_support(void);

/* Describes a call that the reference accepts. The result borrows `x` and `w`, and owns its other
 * arrays until bound_call_free. */
exactq_call bind_call(const ref_call *call, exactq_isa isa);
void bound_call_free(exactq_call *bound);

/* The set borrows from `adapter`. */
support support_from_adapter(const exactq_adapter *adapter);

/* A target that runs jobs, in this process or in a worker. */
typedef struct job_target job_target;

struct job_target {
    target base;
    exactq_isa isa;
    void (*execute)(job_target *self, const job *task, answer *reply);
};

/* Sets all of `base` that follows from `execute`. */
void job_target_init(job_target *self, const char *name, exactq_isa isa);

#endif
