/* A step is where a function of the input changes, and a plateau is what lies between two steps.
 * The function may rise or fall. Each call here has one set of parameters. */
#ifndef ORACLE_PROVE_STEPS_H
#define ORACLE_PROVE_STEPS_H

#include "case/case.h"
#include "prove/keys.h"
#include "prove/sweep/sweep.h"

typedef struct plateau_list {
    plateau *items; /* the caller frees it */
    size_t count;
} plateau_list;

typedef uint32_t key_function(const ref_call *call, uint32_t key);

/* The bits of MPFR's output. */
uint32_t reference_output(const ref_call *call, uint32_t key);

/* The plateaus of one piece: by bisection for wide inputs, and by trying each narrow one. */
plateau_list find_plateaus(key_function *function, const ref_call *call, key_range piece);

enum { MOST_STEPS = 256, MOST_STEP_SIDES = 2 * MOST_STEPS + 4 * MAX_PIECES };

/* Lists the keys on each side of the reference's steps in a range, or of MOST_STEPS spread ones if
 * there are more, and two keys at each end of each piece. Returns how many. */
size_t find_step_sides(const ref_call *call, key_range keys, uint32_t sides[MOST_STEP_SIDES]);

/* Whether the outputs are too many to list as steps, so that an exact_model must give them. */
bool needs_model(const ref_call *call);
exact_model model_of(const ref_call *call);

/* Compares the model with MPFR beside its steps and at even intervals, and adds the number of
 * inputs to `compared`. A difference is a fault in exactq. */
bool model_matches_mpfr(const ref_call *call, const exact_model *model, key_range keys,
                        uint64_t *compared, message *error);

#endif
