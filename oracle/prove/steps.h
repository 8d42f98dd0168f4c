/* Where a function of the input changes. Each call here has one set of parameters. */
#ifndef ORACLE_PROVE_STEPS_H
#define ORACLE_PROVE_STEPS_H

#include "prove/keys.h"
#include "prove/sweep/job.h"

typedef struct step_list {
    step *steps; /* the caller frees it */
    size_t count;
} step_list;

typedef uint32_t key_function(const ref_call *call, uint32_t key);

/* The bits of MPFR's output. */
uint32_t reference_output(const ref_call *call, uint32_t key);

/* The steps over one piece: by bisection for wide inputs, and by trying each narrow one. */
step_list find_steps(key_function *function, const ref_call *call, key_range piece);

/* Whether the outputs are too many to list as steps, so that an exact_model must give them. */
bool needs_model(const ref_call *call);
exact_model model_of(const ref_call *call);

#endif
