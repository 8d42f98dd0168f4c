/* Running a recipe over a stretch of a tensor. */
#ifndef EXACTQ_PLAN_EXECUTE_H
#define EXACTQ_PLAN_EXECUTE_H

#include "plan/table.h"

/* A recipe, and the whole tensors that it works on. */
typedef struct job {
    const recipe *recipe;
    const geometry *shape;
    const char *x;
    char *y;
} job;

/* Runs the elements of `range`. Element `origin` is the one that the cursor's table starts with. */
void exactq_execute(const job *j, const cursor *start, size_t origin, span range);

/* Runs the elements that take sets first..first+count-1 of a group, at most a WINDOW of them.
 * They are the descriptor's sets from `index` on. */
void exactq_execute_window(const job *j, size_t group, size_t first, size_t count,
                           const exactq_desc *desc, size_t index);

/* Makes the output visible to other threads as ordinary stores would be. */
static inline void finish_job(const job *j) {
    if (j->recipe->streams)
        j->recipe->kernels->fence();
}

#endif
