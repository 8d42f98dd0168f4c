/* What scripts/bench calls: the things that can be timed, the timer, and the reference. */
#ifndef BENCH_NATIVE_CONTENDER_H
#define BENCH_NATIVE_CONTENDER_H

#include "job.h"

#include <pthreadpool.h>

typedef struct contender contender;

/* Each kind of contender starts its own struct with this one. */
struct contender {
    void (*call)(contender *self);
    void (*release)(contender *self); /* may be NULL */
    const job *work;
    const void *x;
    void *y;
    pthreadpool_t pool; /* NULL for one thread */
};

/* Copies `base` to the start of `bytes` of zeroed memory. */
void *contender_create(const contender *base, size_t bytes);
void contender_close(contender *self);

/* Nanoseconds a call, over `calls` calls in a row. */
double contender_time(contender *self, size_t calls);

/* Prepares a contender, outside the timed part. One that this machine cannot run is not built. */
typedef contender *opener(const job *work, const void *x, void *y, pthreadpool_t pool);

opener open_run, open_planning, open_apply, open_quantize;
opener open_limit, open_limit_streaming, open_plain, open_plain_native;
opener open_xnnpack, open_xnnpack_layer, open_gemmlowp;

/* The kernel behind open_run, and the memory that a job's plan needs. */
const char *run_kernel(contender *self);
size_t plan_bytes(const job *work);

bool library_takes(exactq_op op, exactq_dialect dialect, exactq_type in, exactq_type out);

/* Writes the reference's result to `y`, or returns why it is refused. `x` has no padding. */
const char *reference_result(const job *work, void *x, void *y);

/* The reference's result for each byte, for JOB_LOOKUP. */
void reference_table(const job *work, unsigned char table[256]);

/* Ends the process with `problem` as the reason: nothing can be timed after it. */
void give_up(const char *problem) __attribute__((noreturn));

#endif
