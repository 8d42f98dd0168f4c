/* The numbers by which a region is bounded. They only choose what to excuse, and judge nothing. */
#include "known/known.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

const char *trait_name(size_t trait) {
    static const char *const names[TRAIT_COUNT] = {[TRAIT_SUM] = "sum",
                                                   [TRAIT_UNROUNDED] = "unrounded",
                                                   [TRAIT_MAGNITUDE] = "magnitude",
                                                   [TRAIT_FROM_TIE] = "from_tie",
                                                   [TRAIT_IS_NAN] = "is_nan",
                                                   [TRAIT_FROM_END] = "from_end",
                                                   [TRAIT_CHANNELS] = "channels",
                                                   [TRAIT_OFF_BY] = "off_by"};
    return trait < TRAIT_SUM ? ref_field_of((ref_field)trait)->name : names[trait];
}

/* About the output before it is rounded, and before its zero point is added. */
static double unrounded(const ref_call *call, const ref_terms *terms) {
    const double x = terms->x - terms->zero_point, w = terms->w - terms->w_zero_point;
    if (call->op == REF_QUANTIZE)
        return terms->x / terms->scale;
    if (call->op == REF_DEQUANTIZE)
        return x * terms->scale;
    if (call->op == REF_RESCALE || call->op == REF_REQUANTIZE)
        return (x + terms->bias) * ref_rough_ratio(call, terms);
    if (call->op == REF_ADD || call->op == REF_SUB)
        return (x * terms->scale + (call->op == REF_ADD ? w : -w) * terms->w_scale) /
               terms->out_scale;
    if (call->op != REF_MUL && !ref_has_weights(call->op))
        return NAN;
    return (call->op == REF_MUL ? x * w : terms->sum + terms->bias) * terms->scale *
           terms->w_scale / terms->out_scale;
}

/* Where a value stands among those of its type. */
static double rank_of(const ref_tensor *y, size_t index) {
    const ref_type_info *type = ref_type_of(y->type);
    if (type->is_integer)
        return ref_get(y, index);
    const uint64_t sign = UINT64_C(1) << (type->bits - 1);
    const uint64_t bits = ref_load_bits(y->type, y->data, index);
    return bits & sign ? -(double)(bits - sign) : (double)bits;
}

/* How many elements with the same parameters follow this one without a break. */
static size_t from_end(const ref_call *call, size_t output) {
    const ref_shape shape = ref_output_shape(call);
    const size_t first = ref_has_weights(call->op)        ? shape.rank - 1
                         : call->layout == REF_PER_TENSOR ? 0
                                                          : ref_axis_of(call) + 1;
    size_t run = 1;
    for (size_t i = first; i < shape.rank; i++)
        run *= shape.dims[i];
    return run - 1 - output % run;
}

traits traits_of(const trial *done, size_t output) {
    const ref_call *call = &done->call;
    const ref_terms terms = ref_element_terms(call, output);
    traits result;
    memcpy(result.of, terms.slots, TRAIT_SUM * sizeof *result.of);
    const double value = unrounded(call, &terms);
    result.of[TRAIT_SUM] = terms.sum;
    result.of[TRAIT_UNROUNDED] = value;
    result.of[TRAIT_MAGNITUDE] = fabs(value);
    result.of[TRAIT_FROM_TIE] =
        ref_type_of(call->out)->is_integer ? fabs(value - floor(value) - 0.5) : NAN;
    result.of[TRAIT_IS_NAN] = isnan(terms.x) != 0;
    result.of[TRAIT_FROM_END] = (double)from_end(call, output);
    result.of[TRAIT_CHANNELS] = ref_is_per_tensor(call) ? 1 : (double)ref_channel_count(call);
    result.of[TRAIT_OFF_BY] =
        done->outcome == OUTCOME_ANSWERED
            ? fabs(rank_of(&done->actual.y, output) - rank_of(&done->expected.y, output))
            : NAN;
    return result;
}

bool region_holds(const region *where, const traits *output) {
    for (size_t trait = 0; trait < TRAIT_COUNT; trait++)
        if (where->is_bounded[trait] && !ref_contains(where->bounds[trait], output->of[trait]))
            return false;
    return true;
}

static const char *after_numbers(const char *text) {
    while (isdigit((unsigned char)*text) || *text == '-')
        text += strspn(text, "-0123456789abcdefx");
    return text;
}

bool is_same_failure(const char *known, const char *why) {
    for (;; known++, why++) {
        known = after_numbers(known);
        why = after_numbers(why);
        if (!*known || *known != *why)
            return !*known;
    }
}
