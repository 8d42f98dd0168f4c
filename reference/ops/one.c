#include "ops/one.h"

static ref_type quantized_type(const ref_call *call) {
    return ref_zero_point_type(call, REF_ZERO_POINT);
}

static void limit(const ref_call *call, ref_field slot, ref_limits *limits) {
    if (slot == REF_ZERO_POINT && quantized_type(call) != REF_U8)
        *limits = (ref_limits){{0, 0}, "must be 0 for the symmetric types of dialect one"};
}

const ref_extras ref_one_extras = {.fields = REF_BIT(REF_NUDGED_MIN) | REF_BIT(REF_NUDGED_MAX) |
                                             REF_BIT(REF_SYMMETRIC),
                                   .symmetric_types = TYPE(I8) | TYPE(I16),
                                   .limit = limit};

bool ref_has_nudged_limits(const ref_call *call) {
    return ref_takes(call, REF_NUDGED_MIN) || ref_gives(call, REF_NUDGED_MIN);
}

range ref_nudged_limits(const operands *e, ref_type type) {
    const number hi = from_double(ref_type_of(type)->max);
    if (type != REF_U8) {
        const number nmax = step(e, "nmax = f32(hi * s)", f32(multiply(hi, e->s)));
        return (range){negate(nmax), nmax};
    }
    if (ref_is_given(e->call, REF_NUDGED_MIN) || ref_gives(e->call, REF_NUDGED_MIN))
        return (range){from_double(e->terms->nudged_min), from_double(e->terms->nudged_max)};
    const number below = subtract(integer(0), e->z);
    const number above = subtract(hi, e->z);
    const number nmin = step(e, "nmin = f32(-z * s)", f32(multiply(below, e->s)));
    const number nmax = step(e, "nmax = f32((255 - z) * s)", f32(multiply(above, e->s)));
    return (range){nmin, nmax};
}

/* The chooser's limits differ from the derived ones by rounding alone. */
bool ref_one_holds(const ref_call *call, const ref_terms *terms) {
    if (!ref_is_given(call, REF_NUDGED_MIN) || quantized_type(call) != REF_U8)
        return true;
    const double slack = fmax(terms->scale * 0x1p-12, 0x1p-140);
    return fabs(terms->nudged_min + terms->zero_point * terms->scale) <= slack &&
           fabs(terms->nudged_max - (255 - terms->zero_point) * terms->scale) <= slack;
}
