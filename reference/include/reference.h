/* Each op and dialect in GNU MPFR. It shares no code, table or index arithmetic with libexactq,
 * and allocates no tensor. */
#ifndef EXACTQ_REFERENCE_H
#define EXACTQ_REFERENCE_H

#include "reference/blocks.h"
#include "reference/catalog.h"
#include "reference/recipes.h"
#include "reference/runtimes.h"

/* Refusals ----------------------------------------------------------------------------------- */

ref_refusal ref_check(const ref_call *call);

/* The same for the attributes alone. It reads no slot. */
ref_refusal ref_check_attributes(const ref_call *call);

static inline bool ref_accepts(const ref_call *call) {
    return ref_check(call).reason == NULL;
}

ref_limits ref_limits_of(const ref_call *call, ref_field slot);

/* Results ------------------------------------------------------------------------------------ */

/* Evaluates a call that is accepted. `result` has room for each slot that the call gives. */
void ref_evaluate(const ref_call *call, const ref_result *result);

/* In a few places an upstream leaves the answer open. Where `theirs` has one that is as right as
 * ours, this writes it into `ours`. */
void ref_concede(const ref_call *call, const ref_result *ours, const ref_result *theirs);

/* The terms of one channel, and those of one output of an element-wise op or a layer. */
ref_terms ref_channel_terms(const ref_call *call, size_t channel);
ref_terms ref_element_terms(const ref_call *call, size_t element);

/* One output element, and one channel's terms with the parameters that the op derives added to
 * them. Neither reads a value from the call's slots. `trace` may be NULL. */
double ref_y(const ref_call *call, const ref_terms *terms, const ref_trace *trace);
ref_terms ref_parameters(const ref_call *call, const ref_terms *terms, const ref_trace *trace);

/* Whether that element lies beyond the output's range or clamp, or dialect one's nudged limits. */
bool ref_saturates(const ref_call *call, const ref_terms *terms);

/* Domains ------------------------------------------------------------------------------------ */

/* Whether the dialect's upstream promises a result: for a whole call, for one element, and for a
 * channel's parameters with the most harmless input. */
bool ref_call_in_domain(const ref_call *call);
bool ref_element_in_domain(const ref_call *call, const ref_terms *terms);
bool ref_channel_in_domain(const ref_call *call, const ref_terms *terms);

/* The values that a parameter may have in the domain, whatever the others are. For a signed scale,
 * they are magnitudes. */
ref_interval ref_domain_bounds(const ref_call *call, ref_field slot);

/* The input that stands for the real number 0. */
double ref_neutral_input(const ref_call *call, const ref_terms *terms);

/* About what rescale or requantize multiplies by. It is for aiming and for bounds, not results. */
double ref_rough_ratio(const ref_call *call, const ref_terms *terms);

#endif
