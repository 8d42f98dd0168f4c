#include "model/model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void note_factor(void *context, const char *formula, const char *value) {
    split_factor *factor = context;
    if (strcmp(formula, "m") == 0)
        factor->multiplier = strtod(value, NULL);
    if (strcmp(formula, "shift") == 0)
        factor->shift = strtod(value, NULL);
}

/* Each formula names these two steps alike, so no op's ratio is worked out a second time here. */
split_factor layer_factor(const model_layer *layer, size_t channel) {
    const ref_call *call = &layer->call;
    split_factor factor = {-1, 0};
    if (ref_is_given(call, REF_OUT_SCALE) && !layer->accumulates_only) {
        const ref_terms terms = ref_element_terms(call, channel);
        ref_y(call, &terms, &(ref_trace){note_factor, &factor});
    }
    return factor;
}

double layer_weight(const model_layer *layer, size_t channel, size_t place) {
    const ref_call *call = &layer->call;
    const size_t channels = ref_channel_count(call);
    return ref_get(&call->w, call->op == REF_DEPTHWISE_CONV2D
                                 ? place * channels + channel
                                 : channel * (call->w.count / channels) + place);
}

ref_interval layer_accumulators(const model_layer *layer, size_t channel) {
    const ref_call *call = &layer->call;
    const ref_terms terms = ref_channel_terms(call, channel);
    const ref_interval x = ref_range_of(call->in);
    ref_interval reach = {terms.bias, terms.bias};
    for (size_t place = 0, count = call->w.count / ref_channel_count(call); place < count;
         place++) {
        const double e = layer_weight(layer, channel, place) - terms.w_zero_point;
        const double low = (x.min - terms.zero_point) * e, high = (x.max - terms.zero_point) * e;
        reach.min += fmin(low, high);
        reach.max += fmax(low, high);
    }
    return reach;
}

static void append(json_t *object, const char *key, ref_type type, double value) {
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_array());
    json_array_append_new(json_object_get(object, key), value_to_json(type, value));
}

json_t *layer_parameters(const model_layer *layer) {
    const ref_call *call = &layer->call;
    const bool has_weights = ref_has_weights(call->op);
    json_t *found = json_object();
    for (ref_field slot = REF_OUT_MIN; slot <= REF_OUT_MAX && ref_is_given(call, slot); slot++)
        json_object_set_new(found, ref_field_of(slot)->name,
                            value_to_json(REF_I32, ref_value(call, slot, 0)));
    for (size_t channel = 0; channel < (has_weights ? ref_channel_count(call) : 1); channel++) {
        const split_factor factor = layer_factor(layer, channel);
        if (factor.multiplier >= 0) {
            append(found, "multiplier", REF_I32, factor.multiplier);
            append(found, "shift", REF_I32, factor.shift);
        }
        if (has_weights) {
            const ref_terms terms = ref_channel_terms(call, channel);
            const ref_interval reach = layer_accumulators(layer, channel);
            append(found, "accumulator_scale", REF_F32,
                   ref_round_to(REF_F32, terms.scale * terms.w_scale));
            append(found, "accumulator_min", REF_I64, reach.min);
            append(found, "accumulator_max", REF_I64, reach.max);
        }
    }
    return found;
}
