/* Making a pipeline shorter, where long runs of elements share their parameters. */
#ifndef EXACTQ_PLAN_DIRECT_H
#define EXACTQ_PLAN_DIRECT_H

#include "plan/pipeline.h"

/* A direct kernel is called once for each run, which this length repays. */
enum { DIRECT_RUN = 512 };

/* Whether a direct kernel is the faster. A tensor of one batch gains nothing from it. */
static inline bool has_long_runs(const job *j) {
    return j->shape.run >= (j->desc.param_count == 1 ? MAX_BATCH + 1 : DIRECT_RUN);
}

/* Adds a kernel of kernels/direct.h, which is to do the arithmetic of the stage `core`. */
void exactq_add_direct(const job *j, stage kernel, stage core, pipeline *p);

#endif
