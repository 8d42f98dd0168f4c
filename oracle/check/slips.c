#include "check/slips.h"

#include "check/layers/layers.h"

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
    [SLIP_WRAPS] = {"wraps around where it should saturate", OTHER, 0},
    [SLIP_NO_W_ZERO_POINT] = {"ignores the zero point of w", TO_DEFAULT, REF_BIT(REF_W_ZERO_POINT)},
    [SLIP_NO_BETA] = {"ignores beta", TO_DEFAULT, REF_BIT(REF_BETA)},
    [SLIP_EARLY_CLAMP] = {"clamps before it adds the output's zero point", OTHER, 0},
    [SLIP_PADS_WITH_0] = {"takes the padding for inputs of 0", OTHER, 0},
    [SLIP_INTERLEAVED_MULTIPLIER] = {"reads input channel c % channels, not c / multiplier", OTHER,
                                     0}};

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

/* Makes the padding part of the image. */
static void pad_with_0(ref_call *layer) {
    const sliding rows = layer_sliding(layer, 0), columns = layer_sliding(layer, 1);
    ref_call padded = *layer;
    padded.shape.dims[1] += rows.before + rows.after;
    padded.shape.dims[2] += columns.before + columns.after;
    padded.padding = (ref_list){0};
    padded = call_like(&padded);
    const size_t *dims = padded.shape.dims, width = columns.length * dims[3];
    for (size_t i = 0; i < layer->x.count; i++) {
        const size_t row =
            i / width / rows.length * dims[1] + rows.before + i / width % rows.length;
        ref_put(&padded.x, (row * dims[2] + columns.before) * dims[3] + i % width,
                ref_get(&layer->x, i));
    }
    call_free(layer);
    *layer = padded;
}

/* Gives each output channel an input channel of its own. */
static void interleave(ref_call *layer) {
    ref_call wide = *layer;
    const size_t depth = layer->shape.dims[3], channels = ref_channel_count(layer);
    wide.shape.dims[3] = channels;
    wide = call_like(&wide);
    for (size_t i = 0; i < wide.x.count; i++)
        ref_put(&wide.x, i, ref_get(&layer->x, i / channels * depth + i % depth));
    call_free(layer);
    *layer = wide;
}

/* The layer that a kernel with this mistake computes. */
static ref_call mistaken_layer(slip which, const ref_call *call) {
    ref_call layer = call_copy(call);
    for (ref_field slot = 0; slot < REF_X; slot++) {
        for (size_t i = 0; ref_set_has(slips[which].slots, slot) && i < call->slots[slot].count;
             i++)
            ref_assign(&layer, slot, i,
                       slips[which].how == TO_DEFAULT ? ref_default(call, slot)
                                                      : ref_value(call, slot, 0));
        if (which == SLIP_EARLY_CLAMP && ref_field_of(slot)->role == REF_ROLE_CLAMP &&
            ref_is_given(call, slot))
            ref_assign(&layer, slot, 0,
                       ref_round_to(call->out,
                                    ref_value(call, slot, 0) + ref_get(&call->out_zero_point, 0)));
    }
    if (which == SLIP_PADS_WITH_0 && call->padding.count)
        pad_with_0(&layer);
    if (which == SLIP_INTERLEAVED_MULTIPLIER && call->op == REF_DEPTHWISE_CONV2D)
        interleave(&layer);
    return layer;
}

bool slip_gives(slip which, const ref_call *call, const ref_result *given) {
    if (ref_is_layer(call->op)) {
        ref_call layer = mistaken_layer(which, call);
        ref_result result = ref_accepts(&layer) ? result_of(&layer) : (ref_result){0};
        const bool gives = result.y.data && result_compare(&result, given, true).count == 0;
        result_free(&result);
        call_free(&layer);
        return gives;
    }
    double y = 0;
    for (size_t i = 0; i < call->x.count; i++)
        if (slip_output(which, call, i, &y) && !same_value(y, ref_get(&given->y, i)))
            return false;
    return true;
}
