#include "classes.h"

#include "case/case.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ELEMENTS_LOOKED_AT = 24 };

/* What the steps of one element's formula showed. */
typedef struct steps_seen {
    double last, multiplier, shift;
    bool half, beyond_int32;
} steps_seen;

const char *class_name(input_class which) {
    static const char *const names[CLASS_COUNT] = {
        "tie",        "low",          "high",       "nan",         "infinity",
        "subnormal",  "power_of_two", "left_shift", "right_shift", "overflow",
        "per_tensor", "innermost",    "short_rows", "long_rows",   "blocks"};
    return names[which];
}

static uint32_t bit_if(bool present, input_class which) {
    return (uint32_t)present << which;
}

/* The reference calls the value that it rounds to an integer v, the difference d, and what it
 * stores y. */
static void see_step(void *context, const char *formula, const char *text) {
    steps_seen *seen = context;
    if (strncmp(formula, "y, ", 3) == 0)
        return;
    const char *point = strchr(text, '.');
    seen->last = strtod(text, NULL);
    if (strcmp(formula, "m") == 0)
        seen->multiplier = seen->last;
    if (strcmp(formula, "shift") == 0)
        seen->shift = seen->last;
    if (strncmp(formula, "v = ", 4) == 0)
        seen->half = point && strcmp(point, ".5") == 0;
    if (strncmp(formula, "v = ", 4) == 0 || strncmp(formula, "d = ", 4) == 0)
        seen->beyond_int32 |= seen->last < INT32_MIN || seen->last > INT32_MAX;
}

static bool is_midway(ref_type type, double value) {
    return isfinite(value) && fabs(value) < ref_type_of(type)->max &&
           ref_round_to(type, nextafter(value, INFINITY)) !=
               ref_round_to(type, nextafter(value, -INFINITY));
}

static bool is_subnormal(ref_type type, double x) {
    static const int least_normal_exponent[REF_TYPE_COUNT] = {
        [REF_F64] = -1022,   [REF_F32] = -126,      [REF_F16] = -14,    [REF_BF16] = -126,
        [REF_F8E4M3FN] = -6, [REF_F8E4M3FNUZ] = -7, [REF_F8E5M2] = -14, [REF_F8E5M2FNUZ] = -15};
    return x != 0 && !ref_type_of(type)->is_integer &&
           fabs(x) < ldexp(1, least_normal_exponent[type]);
}

static uint32_t classes_of_result(const ref_call *call, const ref_params *params, double x) {
    const ref_type_info *out = ref_type_of(call->out);
    steps_seen seen = {.multiplier = params->multiplier, .shift = params->shift};
    const double y = ref_element(call, params, x, &(ref_trace){see_step, &seen});
    const bool saturates = ref_saturates(call, params, x);
    const double middle =
        (call->has_clamp ? (double)call->out_min + call->out_max : out->min + out->max) / 2;
    return bit_if(out->is_integer ? seen.half : is_midway(call->out, seen.last), CLASS_TIE) |
           bit_if(is_subnormal(call->out, y), CLASS_SUBNORMAL) |
           bit_if(saturates, seen.last < middle ? CLASS_LOW : CLASS_HIGH) |
           bit_if(seen.multiplier == 1 << 30, CLASS_POWER_OF_TWO) |
           bit_if(seen.shift > 0, CLASS_LEFT_SHIFT) | bit_if(seen.shift < 0, CLASS_RIGHT_SHIFT) |
           bit_if(seen.beyond_int32, CLASS_OVERFLOW);
}

static input_class layout_of(const ref_call *call) {
    if (ref_channel_count(call) == 1)
        return CLASS_PER_TENSOR;
    if (call->block > 0)
        return CLASS_BLOCKS;
    size_t run = 1;
    while (run < LONGEST_STEP && ref_channel_of(call, run) == 0)
        run++;
    return run == 1 ? CLASS_INNERMOST : run < LONGEST_STEP ? CLASS_SHORT_ROWS : CLASS_LONG_ROWS;
}

uint32_t classes_of(const ref_call *call) {
    const size_t count = op_takes_tensor(call->op) ? ref_element_count(call) : 0;
    uint32_t found = count > 0 ? 1U << layout_of(call) : 0;
    for (size_t i = 0; i < count && i < ELEMENTS_LOOKED_AT; i++) {
        const double x = ref_load(call->in, call->x, i);
        found |= bit_if(isnan(x), CLASS_NAN) | bit_if(isinf(x), CLASS_INFINITY) |
                 bit_if(is_subnormal(call->in, x), CLASS_SUBNORMAL);
        if (op_takes_params(call->op))
            found |= classes_of_result(call, &call->params[ref_channel_of(call, i)], x);
    }
    return found;
}
