/* Keeps a call's data within the bounds that a kernel declares or a flag sets. */
#include "generate/aim.h"

#include <math.h>

enum { AIMED_TRIES = 4 };

/* The value of the tensor's type, inside the bounds, that is nearest to `value`. */
static double nearest_inside(ref_type type, double value, ref_interval bounds) {
    if (ref_type_of(type)->is_integer)
        return confine(value, (ref_interval){ceil(bounds.min), floor(bounds.max)});
    const double exact = confine(isnan(value) ? 0 : value, bounds);
    const double rounded = round_to(type, exact);
    if (ref_contains(bounds, rounded))
        return rounded;
    return step_by(type, rounded, fabs(rounded) > fabs(exact) ? -1 : 1);
}

/* Another aimed value is worth more than one more copy of a bound, so this mostly looks for one. */
static bool aim_again(rng *random, const generator_options *options, ref_call *call, size_t index) {
    for (int tries = rng_percent(random, 90) ? AIMED_TRIES : 0; tries > 0; tries--) {
        generate_element(random, call, index);
        const ref_terms terms = ref_element_terms(call, index);
        if (ref_contains(options->within.fields[REF_X].bounds, terms.x) &&
            (!options->inside_domain || ref_element_in_domain(call, &terms)))
            return true;
    }
    return false;
}

void generate_within_bounds(rng *random, const generator_options *options, ref_call *call) {
    for (ref_field slot = REF_X; slot <= REF_W; slot++) {
        const ref_interval bounds = options->within.fields[slot].bounds;
        const ref_tensor *values = &call->slots[slot];
        for (size_t i = 0; i < values->count && (isfinite(bounds.min) || isfinite(bounds.max));
             i++) {
            const double value = ref_get(values, i);
            if (!ref_contains(bounds, value) &&
                !(ref_is_elementwise(call->op) && aim_again(random, options, call, i)))
                ref_put(values, i, nearest_inside(values->type, value, bounds));
        }
    }
}
