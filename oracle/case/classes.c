#include "case/classes.h"

#include "case/support.h"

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
        "tie",         "low",          "high",       "nan",         "infinity",
        "subnormal",   "power_of_two", "left_shift", "right_shift", "overflow",
        "per_tensor",  "innermost",    "short_rows", "long_rows",   "blocks",
        "same_shape",  "one_value",    "one_row",    "zero_block",  "equal_extremes",
        "whole_group", "part_of_group"};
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
    return x != 0 && !ref_type_of(type)->is_integer && fabs(x) < ref_normal_range_of(type).min;
}

static uint32_t classes_of_result(const ref_call *call, const ref_terms *terms) {
    const ref_type_info *out = ref_type_of(call->out);
    steps_seen seen = {.multiplier = terms->multiplier, .shift = terms->shift};
    const double y = ref_y(call, terms, &(ref_trace){see_step, &seen});
    const bool saturates = ref_saturates(call, terms);
    const double middle = (terms->out_min + terms->out_max) / 2;
    return bit_if(out->is_integer ? seen.half : is_midway(call->out, seen.last), CLASS_TIE) |
           bit_if(is_subnormal(call->out, y), CLASS_SUBNORMAL) |
           bit_if(saturates, seen.last < middle ? CLASS_LOW : CLASS_HIGH) |
           bit_if(seen.multiplier == 1 << 30, CLASS_POWER_OF_TWO) |
           bit_if(seen.shift > 0, CLASS_LEFT_SHIFT) | bit_if(seen.shift < 0, CLASS_RIGHT_SHIFT) |
           bit_if(seen.beyond_int32, CLASS_OVERFLOW);
}

static input_class layout_of(const ref_call *call) {
    const broadcast kind = broadcast_of(call);
    if (call->w.data)
        return kind == BROADCAST_NONE    ? CLASS_SAME_SHAPE
               : kind == BROADCAST_VALUE ? CLASS_ONE_VALUE
                                         : CLASS_ONE_ROW;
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
    if (ref_has_blocks(call->op))
        return classes_of_blocks(call);
    const size_t count = ref_element_count(call);
    const bool is_layer = ref_is_layer(call->op);
    /* A layer has weights or a window in place of a layout, unless it has two operands. */
    const bool has_layout = !is_layer || (call->w.data && !ref_op_takes(call->op, REF_BIAS));
    const size_t outputs = is_layer ? ref_output_count(call) : count;
    uint32_t found = count > 0 && has_layout ? 1U << layout_of(call) : 0;
    for (size_t i = 0; i < count && i < ELEMENTS_LOOKED_AT; i++) {
        const double x = ref_get(&call->x, i);
        found |= bit_if(isnan(x), CLASS_NAN) | bit_if(isinf(x), CLASS_INFINITY) |
                 bit_if(is_subnormal(call->in, x), CLASS_SUBNORMAL);
        if (i < outputs && (is_layer || ref_is_elementwise(call->op))) {
            const ref_terms terms = ref_element_terms(call, i);
            found |= classes_of_result(call, &terms);
        }
    }
    return found;
}
