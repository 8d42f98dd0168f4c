#include "model/model.h"

#include "check/explain.h"

#include <math.h>
#include <stdlib.h>

/* A case of more bytes of data would not fit a line that `replay` reads. */
enum { MOST_CASE_BYTES = 1 << 23 };

/* The parts of a step to which is_rounding_of_real finds a real result. */
enum { PARTS = 1024 };

static size_t count_differing(model_layer *layer, const ref_result *theirs, bool may_stop) {
    ref_result ours = layer_allocate_result(layer);
    layer_evaluate(layer, &ours, may_stop ? &theirs->y : NULL);
    const size_t count = result_compare(&ours, theirs, true).count;
    result_free(&ours);
    return count;
}

json_t *layer_matches(model_layer *layer, const ref_result *theirs) {
    const ref_op_info *op = ref_op_of(layer->call.op);
    json_t *names = json_array();
    for (const ref_variant *next = op->variants; next < op->variants + op->variant_count; next++)
        if (layer_use(layer, next) && count_differing(layer, theirs, true) == 0)
            json_array_append_new(names, json_string(next->dialect));
    return names;
}

static size_t place_in(const json_t *names, ref_op op, const ref_variant *variant) {
    size_t place = 0;
    while (place < json_array_size(names) &&
           ref_variant_named(op, json_string_value(json_array_get(names, place))) != variant)
        place++;
    return place;
}

static void use_nearest(model_layer *layer, const ref_result *theirs, const json_t *preferred) {
    const ref_op_info *op = ref_op_of(layer->call.op);
    const ref_variant *nearest = NULL;
    size_t fewest = SIZE_MAX, best_place = 0;
    for (const ref_variant *next = op->variants; next < op->variants + op->variant_count; next++) {
        if (!layer_use(layer, next))
            continue;
        const size_t count = count_differing(layer, theirs, false);
        const size_t place = place_in(preferred, layer->call.op, next);
        if (count < fewest || (count == fewest && place < best_place)) {
            nearest = next;
            fewest = count;
            best_place = place;
        }
    }
    layer_use(layer, nearest);
}

/* Whether one output is within half a step, and two parts, of the real result. The formula gives
 * that result itself, when it is asked for steps that are PARTS times finer. */
static bool is_rounding_of_real(const ref_call *call, size_t index, double y) {
    const ref_terms terms = ref_element_terms(call, index);
    ref_terms fine = terms;
    fine.out_scale /= PARTS;
    fine.out_zero_point = 0;
    fine.out_min = (terms.out_min - terms.out_zero_point) * PARTS;
    fine.out_max = (terms.out_max - terms.out_zero_point) * PARTS;
    return fabs(ref_y(call, &fine, NULL) - (y - terms.out_zero_point) * PARTS) <= PARTS / 2.0 + 2;
}

/* Whether a runtime that computes in float could differ from the onnx dialect in this way. */
static bool float_could_give(model_layer *layer, const ref_tensor *theirs) {
    const ref_call *call = &layer->call;
    const ref_variant *onnx = ref_variant_named(call->op, "onnx");
    if (!ref_is_given(call, REF_OUT_SCALE) || call->op == REF_MAX_POOL2D ||
        layer->accumulates_only || !layer_use(layer, onnx ? onnx : ref_op_of(call->op)->variants))
        return false;
    ref_result ours = layer_allocate_result(layer);
    layer_evaluate(layer, &ours, NULL);
    /* The integer softmax rounds 1 / out_scale down, so its own values are no such roundings. */
    const bool ours_could = call->op != REF_SOFTMAX;
    bool could = true;
    for (size_t i = 0; could && i < theirs->count; i++)
        could = (ours_could && ref_get(&ours.y, i) == ref_get(theirs, i)) ||
                is_rounding_of_real(call, i, ref_get(theirs, i));
    result_free(&ours);
    return could;
}

static double largest_difference(const ref_tensor *ours, const ref_tensor *theirs) {
    double largest = 0;
    for (size_t i = 0; i < ours->count; i++) {
        const double gap = fabs(ref_get(ours, i) - ref_get(theirs, i));
        largest = isfinite(gap) ? fmax(largest, gap) : largest;
    }
    return largest;
}

/* No op has an output of sums. At scales of 1, a bias that cancels the right sum of one output
 * brings its error into the range of a byte. */
static ref_result show_sums_in_bytes(model_layer *layer, const ref_tensor *theirs, size_t wrong) {
    ref_call *call = &layer->call;
    const size_t channel = ref_channel_of(call, wrong);
    const ref_terms terms = ref_element_terms(call, wrong);
    const double offset = -(terms.sum + terms.bias), zero = call->out == REF_U8 ? 128 : 0;
    layer->accumulates_only = false;
    ref_put(&call->bias, channel, terms.bias + offset);
    ref_put(&call->out_zero_point, 0, zero);
    const ref_result bytes = result_allocate(call);
    for (size_t i = 0; i < theirs->count; i++)
        ref_put(&bytes.y, i,
                ref_get(theirs, i) + zero + (ref_channel_of(call, i) == channel ? offset : 0));
    return bytes;
}

static json_t *explanation(const ref_call *call, const ref_result *ours, const ref_result *theirs) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        out_of_memory();
    explain_difference(out, call, ours, theirs, false);
    if (fclose(out) != 0)
        out_of_memory();
    json_t *value = json_string(text);
    free(text);
    return value;
}

static void add_case(json_t *reply, model_layer *layer, const ref_result *theirs, size_t wrong) {
    const ref_call *call = &layer->call;
    ref_result shown = layer->accumulates_only ? show_sums_in_bytes(layer, &theirs->y, wrong)
                                               : result_copy(theirs);
    ref_result ours = layer_allocate_result(layer);
    layer_evaluate(layer, &ours, NULL);
    json_object_set_new(reply, "explanation", explanation(call, &ours, &shown));
    test_case item = {.call = *call, .has_expect = true, .expect = ours};
    for (ref_field slot = 0; slot < REF_SLOT_COUNT; slot++)
        if (ours.slots[slot].data && shown.slots[slot].data)
            item.expect.slots[slot] = shown.slots[slot];
    const size_t bytes =
        ref_bytes(call->in, call->x.count) + call->w.count + ref_bytes(call->out, ours.y.count);
    if (bytes <= MOST_CASE_BYTES)
        json_object_set_new(reply, "case", case_to_json(&item));
    result_free(&ours);
    result_free(&shown);
}

json_t *layer_mismatch(model_layer *layer, const ref_result *theirs, const json_t *preferred,
                       bool with_case) {
    const bool may_be_float = float_could_give(layer, &theirs->y);
    use_nearest(layer, theirs, preferred);
    ref_result ours = layer_allocate_result(layer);
    layer_evaluate(layer, &ours, NULL);
    const difference first = result_compare(&ours, theirs, true);
    json_t *reply =
        json_pack("{s:s, s:I, s:o, s:s, s:I, s:b}", "nearest", layer->call.variant->dialect,
                  "differing", (json_int_t)first.count, "largest_difference",
                  value_to_json(ours.y.type, largest_difference(&ours.y, &theirs->y)), "field",
                  ref_field_of(first.field)->name, "element", (json_int_t)first.index,
                  "float_could_give", may_be_float && first.field == REF_Y);
    result_free(&ours);
    if (with_case && first.count > 0)
        add_case(reply, layer, theirs, first.index);
    return reply;
}
