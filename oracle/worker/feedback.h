/* What an instrumented worker saw during its last call, for a fuzzer to steer by. */
#ifndef ORACLE_WORKER_FEEDBACK_H
#define ORACLE_WORKER_FEEDBACK_H

#include <stddef.h>
#include <stdint.h>

/* A check of UBSan's that failed. */
typedef struct undefined_event {
    char text[255];      /* its kind and its line */
    uint8_t is_harmless; /* the standard leaves it open, but gcc and clang do what one expects */
} undefined_event;

typedef struct feedback {
    /* The edges that ran, each as its counter's index << 8 | its count. */
    const uint32_t *edges;
    size_t edge_count;
    /* Operands of comparisons that were unequal, in pairs: one pair from each place in the code.
     * Where one of the two is a constant, it comes first. */
    const uint64_t *operands;
    size_t pair_count;
    const undefined_event *undefined; /* one for each place, in a user's kernel */
    size_t undefined_count;
} feedback;

#endif
