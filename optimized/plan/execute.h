/* Running a pipeline over a range of a tensor. */
#ifndef EXACTQ_PLAN_EXECUTE_H
#define EXACTQ_PLAN_EXECUTE_H

#include "plan/table.h"

/* A pipeline, and the whole tensors that it works on. */
typedef struct execution {
    const pipeline *pipeline;
    const geometry *shape;
    const char *x;
    char *y;
} execution;

/* Runs the elements of `range`. Element `origin` is the one at `start` in the table. */
void exactq_execute(const execution *e, const table_position *start, size_t origin, span range);

/* Runs the elements that take sets first..first+count-1 of a group, at most a WINDOW of them.
 * They are the job's sets from `index` on. */
void exactq_execute_window(const execution *e, size_t group, size_t first, size_t count,
                           const job *j, size_t index);

/* Makes the output visible to other threads as ordinary stores would be. */
static inline void finish_execution(const execution *e) {
    if (e->pipeline->streams)
        e->pipeline->kernels->fence();
}

#endif
