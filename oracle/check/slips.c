#include "check/slips.h"

#include <math.h>

typedef enum change { OTHER, TO_DEFAULT, TO_FIRST_CHANNEL } change;

static const struct {
    const char *meaning;
    change how;
    ref_set slots;
} slips[SLIP_COUNT] = {
    [SLIP_SCALE_SIGN] = {"ignores the scale's sign", OTHER, 0},
    [SLIP_NO_ZERO_POINT] = {"ignores the zero point", TO_DEFAULT, REF_BIT(REF_ZERO_POINT)},
    [SLIP_NO_OUT_ZERO_POINT] = {"ignores the output's zero point", TO_DEFAULT,
                                REF_BIT(REF_OUT_ZERO_POINT)},
    [SLIP_NO_BIAS] = {"ignores the bias", TO_DEFAULT, REF_BIT(REF_BIAS)},
    [SLIP_NO_W_SCALE] = {"ignores the weights' scale", TO_DEFAULT, REF_BIT(REF_W_SCALE)},
    [SLIP_NO_CLAMP] = {"ignores the clamp", TO_DEFAULT,
                       REF_BIT(REF_OUT_MIN) | REF_BIT(REF_OUT_MAX)},
    [SLIP_FIRST_SCALE] = {"uses the first channel's scale for all", TO_FIRST_CHANNEL,
                          REF_BIT(REF_SCALE) | REF_BIT(REF_W_SCALE)},
    [SLIP_FIRST_ZERO_POINT] = {"uses the first channel's zero point for all", TO_FIRST_CHANNEL,
                               REF_BIT(REF_ZERO_POINT)},
    [SLIP_FIRST_BIAS] = {"uses the first channel's bias for all", TO_FIRST_CHANNEL,
                         REF_BIT(REF_BIAS)},
    [SLIP_FIRST_SHIFT] = {"uses the first channel's shift for all", TO_FIRST_CHANNEL,
                          REF_BIT(REF_SHIFT)},
    [SLIP_NARROW_RANGE] = {"saturates one above the least value of the type", OTHER, 0},
    [SLIP_FLUSHED_INPUT] = {"flushes subnormal inputs to zero", OTHER, 0},
    [SLIP_FLUSHED_OUTPUT] = {"flushes subnormal results to zero", OTHER, 0},
    [SLIP_WRAPS] = {"wraps around where it should saturate", OTHER, 0}};

const char *slip_meaning(slip which) {
    return slips[which].meaning;
}

static double flushed(ref_type type, double value) {
    const bool is_subnormal =
        !ref_type_of(type)->is_integer && fabs(value) < ref_normal_range_of(type).min;
    return is_subnormal ? copysign(0, value) : value;
}

/* Beyond i32, conversions differ from one CPU to the next. */
static bool wrapped(const ref_call *call, ref_terms terms, double *y) {
    const ref_interval range = ref_range_of(call->out);
    const double period = range.max - range.min + 1;
    terms.out_min = INT32_MIN;
    terms.out_max = INT32_MAX;
    const double wide = ref_y(call, &terms, NULL);
    *y = wide - period * floor((wide - range.min) / period);
    return fabs(wide) < 0x1p30;
}

bool slip_output(slip which, const ref_call *call, size_t element, double *y) {
    const ref_type_info *out = ref_type_of(call->out);
    ref_terms terms = ref_element_terms(call, element);
    for (ref_field slot = 0; slot < REF_X; slot++)
        if (ref_set_has(slips[which].slots, slot) && ref_is_given(call, slot))
            terms.slots[slot] =
                slips[which].how == TO_DEFAULT ? ref_default(call, slot) : ref_value(call, slot, 0);
    if (which == SLIP_WRAPS && out->is_integer)
        return wrapped(call, terms, y);
    if (which == SLIP_SCALE_SIGN)
        terms.scale = fabs(terms.scale);
    if (which == SLIP_NARROW_RANGE && out->min < 0)
        terms.out_min = fmin(fmax(terms.out_min, out->min + 1), terms.out_max);
    if (which == SLIP_FLUSHED_INPUT)
        terms.x = flushed(call->in, terms.x);
    *y = ref_y(call, &terms, NULL);
    if (which == SLIP_FLUSHED_OUTPUT)
        *y = flushed(call->out, *y);
    return true;
}
