/* The aimed generator: valid calls that sit on ties, limits and thresholds. */
#ifndef ORACLE_GENERATE_GENERATE_H
#define ORACLE_GENERATE_GENERATE_H

#include "case/case.h"
#include "generate/rng.h"
#include "target/modifiers.h"
#include "target/support.h"

/* Parameters that the user fixed. A list of one value serves every channel; longer ones set the
 * channel count. An empty list is left to the generator. */
typedef struct fixed_list {
    size_t count;
    const double *values;
} fixed_list;

typedef struct fixed_params {
    fixed_list scale, zero_point, out_scale, out_zero_point, multiplier, shift;
    fixed_list axis, block, out_min, out_max;
} fixed_params;

typedef struct generator_options {
    ref_op op;
    ref_dialect dialect;
    support within;
    bool inside_domain; /* only where the dialect's upstream promises a result */
    fixed_params fixed;
} generator_options;

/* Makes a call that the reference accepts; false, with the cause, if the options leave none. */
bool generate_call(rng *random, const generator_options *options, ref_call *call, message *error);

/* Draws every parameter of an allocated call afresh, and keeps its types, shape and `x`. The
 * reference may refuse the outcome. */
void generate_params(rng *random, const generator_options *options, ref_call *call);

/* Fills `x` of an allocated call with values aimed at its own parameters. */
void generate_values(rng *random, bool inside_domain, ref_call *call);

/* Aims one element of a valid call, inside the domain or not. */
void generate_element(rng *random, ref_call *call, size_t index);

modifiers generate_modifiers(rng *random);

/* Whether the dialect's upstream promises a result: for one input, and for a whole call. Clamps
 * and blocks are left to `support`. */
bool domain_has_element(const ref_call *call, const ref_params *params, double x);
bool domain_has_call(const ref_call *call);

#endif
