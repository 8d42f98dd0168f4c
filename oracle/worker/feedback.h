/* What an instrumented worker saw during its last call, for a fuzzer to steer by. */
#ifndef ORACLE_WORKER_FEEDBACK_H
#define ORACLE_WORKER_FEEDBACK_H

#include <stddef.h>
#include <stdint.h>

typedef struct feedback {
    /* The edges that ran, each as its counter's index << 8 | its count. */
    const uint32_t *edges;
    size_t edge_count;
    /* Operands of comparisons that were unequal, in pairs: one pair from each place in the code.
     * Where one of the two is a constant, it comes first. */
    const uint64_t *operands;
    size_t pair_count;
} feedback;

#endif
