/* Running a pipeline over a range of a tensor. */
#ifndef EXACTQ_PLAN_EXECUTE_H
#define EXACTQ_PLAN_EXECUTE_H

#include "plan/table.h"

/* A pipeline, and the tensors that it works on. */
typedef struct execution {
    const pipeline *pipeline;
    const geometry *shape;
    const char *x;
    char *y;
    size_t first; /* the element at `x` and `y`, from which ranges count */
} execution;

/* These run the elements of `range`. Element `origin` is the one at `start` in the table. The last
 * calls whichever of the other two fits the tensors. */
void exactq_execute_dense(const execution *e, const table_position *start, size_t origin,
                          span range);
void exactq_execute_strided(const execution *e, const table_position *start, size_t origin,
                            span range);
void exactq_execute(const execution *e, const table_position *start, size_t origin, span range);

/* Runs the elements that take sets first..first+count-1 of a group, at most a WINDOW of them.
 * They are the job's sets from `index` on. */
void exactq_execute_window(const execution *e, size_t group, size_t first, size_t count,
                           const job *j, size_t index);

/* Checks `w`, and runs the elements of `range` of a binary op. */
exactq_status exactq_execute_binary(const execution *e, const void *w, span range);

/* Leaves the neighbours in a shared byte as they are. */
void exactq_copy_elements(char *to, size_t to_index, const char *from, size_t from_index,
                          size_t count, unsigned bits);

/* A unit is the fewest elements that the kernels take: a batch, or two for 2-bit types. */
static inline size_t unit_of(const pipeline *p) {
    return p->kernels->batch * p->constants.per_nibble;
}

/* Makes the output visible to other threads as ordinary stores would be. */
static inline void finish_execution(const execution *e) {
    if (e->pipeline->streams)
        e->pipeline->kernels->fence();
}

#endif
