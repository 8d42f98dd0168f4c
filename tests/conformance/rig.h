/* Puts seeded, aimed calls to every ISA that can run here, and fails on any bit that is not the
 * reference's. If EXACTQ_VALUE_COVERAGE names a file, it counts there what each kernel met. */
#ifndef TESTS_CONFORMANCE_RIG_H
#define TESTS_CONFORMANCE_RIG_H

#include "generate/rng.h"
#include "reference.h"

#define SET(name) REF_BIT(REF_##name)

/* Some calls of one op. A set of types that is left as 0 allows them all. */
typedef struct family {
    const char *name; /* of the test; it also seeds the calls */
    ref_op op;
    const char *dialects[6]; /* with none, all that the op has */
    ref_set in_types, out_types;
    size_t calls;                      /* for each dialect, besides a few for each pair of types */
    size_t max_elements;               /* 0: the generator's own limit */
    bool inside_domain;                /* ordinary parameters, which the fast kernels take */
    bool pads_rows;                    /* in every call, and not just in some */
    bool (*wanted)(const ref_call *);  /* NULL, or which generated calls count */
    void (*adjust)(rng *, ref_call *); /* NULL, or sets parameters that the generator seldom does */
    /* A block op makes `calls` for each format, and then some of more than a group of blocks. This
     * puts in those the blocks that every kernel must meet. */
    void (*add_blocks)(rng *, ref_call *);
} family;

/* cmocka's group set-up and teardown. */
int rig_open(void **state);
int rig_close(void **state);

void conform(void *state, family calls);

#endif
