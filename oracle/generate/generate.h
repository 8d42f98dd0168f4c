/* The aimed generator: valid calls that sit on ties, limits and thresholds. */
#ifndef ORACLE_GENERATE_GENERATE_H
#define ORACLE_GENERATE_GENERATE_H

#include "case/case.h"
#include "case/support.h"
#include "generate/rng.h"

typedef struct generator_options {
    ref_op op;
    const ref_variant *variant;
    support within;
    bool inside_domain;         /* only where the dialect's upstream promises a result */
    const ref_runtime *runtime; /* only calls for which it uses the variant; or NULL */
} generator_options;

/* Makes a call that the reference accepts; false, with the cause, if the options leave none. */
bool generate_call(rng *random, const generator_options *options, ref_call *call, message *error);

/* Whether a call is valid, and one that the options could give. */
bool options_allow(const generator_options *options, const ref_call *call);

/* Draws every parameter of an allocated call afresh, and keeps its types, shape and `x`. The
 * reference may refuse the outcome. */
void generate_params(rng *random, const generator_options *options, ref_call *call);

/* Fills the data of an allocated call with values aimed at its own parameters. */
void generate_values(rng *random, bool inside_domain, ref_call *call);

/* Replaces the values of `x` and `w` that lie outside the options' bounds. */
void generate_within_bounds(rng *random, const generator_options *options, ref_call *call);

/* Moves a layer's bias or a scale, so that the values that it has land on ties. */
void generate_solution(rng *random, const generator_options *options, ref_call *call);

/* Aims one element of a valid call, inside the domain or not. */
void generate_element(rng *random, ref_call *call, size_t index);

modifiers generate_modifiers(rng *random);

#endif
