#include "model/model.h"

#include "case/names.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_xnnpack(const ref_variant *variant) {
    return strncmp(variant->dialect, "xnnpack", strlen("xnnpack")) == 0;
}

/* TFLite takes an activation's end v to rha(f32(v / so)) + zo, and XNNPACK to
 * rne(f32(f32(v / so) + zo)). Each is a dialect of quantize. */
static double quantize_limit(const ref_call *layer, double limit) {
    static const int xnnpack[REF_STEP_COUNT] = {REF_BY_DIVIDING, REF_TIES_EVEN, REF_ZERO_BEFORE};
    const ref_call call = {.op = REF_QUANTIZE,
                           .variant = is_xnnpack(layer->variant)
                                          ? ref_recipe_with(REF_QUANTIZE, xnnpack)
                                          : ref_variant_named(REF_QUANTIZE, "tflite"),
                           .in = REF_F32,
                           .out = layer->out};
    ref_terms terms = ref_channel_terms(&call, 0);
    terms.x = limit;
    terms.scale = ref_get(&layer->out_scale, 0);
    terms.zero_point = ref_get(&layer->out_zero_point, 0);
    return ref_y(&call, &terms, NULL);
}

bool layer_use(model_layer *layer, const ref_variant *variant) {
    ref_call *call = &layer->call;
    if (!variant)
        return false;
    call->variant = variant;
    if (layer->has_activation) {
        ref_put(&call->out_min, 0, quantize_limit(call, layer->activation.min));
        ref_put(&call->out_max, 0, quantize_limit(call, layer->activation.max));
    }
    return ref_accepts(call);
}

/* The delegate checks the ratios of these ops' scales, and leaves the node to LiteRT's own kernels
 * if XNNPACK would refuse them. */
static bool is_left_by_delegate(const ref_call *call) {
    const ref_set checked =
        REF_BIT(REF_ADD) | REF_BIT(REF_SUB) | REF_BIT(REF_MUL) | REF_BIT(REF_REQUANTIZE);
    if (!is_xnnpack(call->variant) || !ref_set_has(checked, call->op))
        return false;
    const ref_terms terms = ref_channel_terms(call, 0);
    return !ref_accepts(call) || !ref_channel_in_domain(call, &terms);
}

bool layer_use_runtime(model_layer *layer, const ref_runtime *runtime) {
    const ref_variant *variant = ref_runtime_variant(runtime, &layer->call);
    const bool is_accepted = layer_use(layer, variant);
    if (variant && is_left_by_delegate(&layer->call))
        return layer_use(layer, ref_runtime_variant(runtime->otherwise, &layer->call));
    return is_accepted;
}

/* The cause of a failure is that of the first dialect, which is the op's commonest. */
static bool read_in_any_dialect(json_t *object, ref_call *call, message *error) {
    const char *name = json_string_value(json_object_get(object, "op"));
    ref_op op = REF_OP_COUNT;
    if (!op_from_name(name ? name : "", &op, error))
        return false;
    if (!ref_op_gives(op, REF_Y))
        return message_fail(error, "op: %s gives no tensor", name);
    const ref_op_info *info = ref_op_of(op);
    for (size_t i = 0; i < info->variant_count; i++) {
        json_object_set_new(object, "dialect", json_string(info->variants[i].dialect));
        if (call_from_json(object, call, i == 0 ? error : &(message){""}))
            return true;
    }
    return false;
}

static bool read_data(ref_call *call, const char *data, size_t size, message *error) {
    const size_t x_size = ref_bytes(call->in, ref_element_count(call));
    const size_t w_size =
        call->w_type ? ref_bytes(call->w_type, ref_shape_size(&call->w_shape)) : 0;
    if (size != x_size + w_size)
        return message_fail(error, "x and w need %zu bytes, but have %zu", x_size + w_size, size);
    call_add(call, REF_X);
    memcpy(call->x.data, data, x_size);
    if (call->w_type) {
        call_add(call, REF_W);
        memcpy(call->w.data, data + x_size, w_size);
    }
    return true;
}

static double limit_or(const json_t *limit, double otherwise) {
    return json_is_number(limit) ? json_number_value(limit) : otherwise;
}

bool layer_read(const json_t *request, const char *data, size_t size, model_layer *layer,
                message *error) {
    const json_t *activation = json_object_get(request, "activation");
    ref_call *call = &layer->call;
    *layer = (model_layer){.has_activation = json_is_array(activation),
                           .activation = {limit_or(json_array_get(activation, 0), -INFINITY),
                                          limit_or(json_array_get(activation, 1), INFINITY)},
                           .accumulates_only =
                               json_is_true(json_object_get(request, "accumulates_only"))};
    bool valid = read_in_any_dialect(json_object_get(request, "case"), call, error) &&
                 read_data(call, data, size, error) && call_check(call, 0, error);
    if (valid && ref_output_count(call) == 0)
        valid = message_fail(error, "shape: the output is empty");
    if (valid && layer->has_activation && !ref_is_given(call, REF_OUT_SCALE))
        valid = message_fail(error, "activation: the op has no out_scale");
    if (valid && layer->accumulates_only && !ref_has_weights(call->op))
        valid = message_fail(error, "accumulates_only: the op has no weights");
    if (valid && layer->has_activation && !ref_is_given(call, REF_OUT_MIN))
        call_add(call, REF_OUT_MIN);
    if (!valid)
        layer_free(layer);
    return valid;
}

void layer_free(model_layer *layer) {
    call_free(&layer->call);
    free(layer->sums);
    *layer = (model_layer){0};
}
