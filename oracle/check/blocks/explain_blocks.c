#include "check/blocks/blocks.h"
#include "check/explain.h"

#include <math.h>

/* The first thing in which two blocks differ. A wrong scale makes the elements wrong, and they in
 * turn the sums, so that is the order. */
typedef struct wrong_part {
    message name;
    size_t element; /* or SIZE_MAX */
    ref_type type;
    double expected, actual;
} wrong_part;

size_t block_of_difference(const ref_call *call, difference found) {
    if (found.field == REF_BYTES)
        return found.index / ref_block_format_of(call->format)->bytes;
    return found.field == REF_Y ? ref_channel_of(call, found.index) : found.index;
}

static bool has_integer_codes(const ref_call *call) {
    return ref_has_bytes(call->variant) && call->format != REF_MXFP4;
}

/* ggml's 2^128 needs an f64. */
static ref_type scale_type_of(const ref_call *call, double scale) {
    if (has_integer_codes(call))
        return call->format == REF_Q8_K ? REF_F32 : REF_F16;
    return call->format == REF_NVFP4 ? REF_F8E4M3FN : scale == 0x1p128 ? REF_F64 : REF_F32;
}

static ref_type element_type_of(const ref_call *call) {
    if (has_integer_codes(call))
        return ref_block_format_of(call->format)->element_bits == 8 ? REF_I8 : REF_U8;
    return call->format == REF_MXFP4 || call->format == REF_NVFP4 ? REF_F4E2M1
           : call->format == REF_MXFP8_E4M3                       ? REF_F8E4M3FN
           : call->format == REF_MXFP8_E5M2                       ? REF_F8E5M2
                                                                  : REF_F32;
}

static wrong_part whole_part(const char *name, ref_type type, double expected, double actual) {
    wrong_part part = {.element = SIZE_MAX, .type = type, .expected = expected, .actual = actual};
    message_set(&part.name, "%s", name);
    return part;
}

/* Its type is 0 if the blocks hold the same numbers. */
static wrong_part find_wrong_part(const ref_call *call, const ref_block *right,
                                  const ref_block *given) {
    const size_t length = ref_block_format_of(call->format)->length;
    if (!same_value(right->scale, given->scale))
        return whole_part("the scale", scale_type_of(call, given->scale), right->scale,
                          given->scale);
    if (!same_value(right->min, given->min))
        return whole_part("the minimum m; the scale is right", REF_F16, right->min, given->min);
    size_t first = 0, count = 0;
    for (size_t i = length; i-- > 0;) {
        if (!same_value(right->elements[i], given->elements[i])) {
            first = i;
            count++;
        }
    }
    wrong_part part = {
        {""}, first, element_type_of(call), right->elements[first], given->elements[first]};
    message_set(&part.name, count > 1 ? "element %zu, and %zu more" : "element %zu", first,
                count - 1);
    message_set(&part.name, "%s; the scale is right", part.name.text);
    if (count)
        return part;
    if (!same_value(right->sum, given->sum))
        return whole_part("the sum s; the scale and the elements are right", REF_F16, right->sum,
                          given->sum);
    for (size_t i = 0; i < REF_MOST_GROUPS; i++) {
        part = whole_part("", REF_I16, right->group_sums[i], given->group_sums[i]);
        message_set(&part.name, "the sum of group %zu; the scale and the elements are right", i);
        if (part.expected != part.actual)
            return part;
    }
    return whole_part("the bits of a NaN", REF_NO_TYPE, 0, 0);
}

static void print_steps(FILE *out, const ref_call *call, size_t block, size_t element) {
    fprintf(out, "  steps of %s\n", call->variant->dialect);
    ref_trace_block(call, block, element, &(ref_trace){explain_step, out});
}

/* The dialects of this format that give the same block, under the same tensor scale. */
static void print_dialects_that_give(FILE *out, const ref_call *call, size_t block,
                                     const ref_result *actual) {
    const ref_op_info *op = ref_op_of(call->op);
    ref_call single = call_of_blocks(call, 1);
    call_copy_block(&single, 0, call, block);
    if (ref_takes(call, REF_TENSOR_SCALE) && !ref_is_given(call, REF_TENSOR_SCALE)) {
        call_add(&single, REF_TENSOR_SCALE);
        ref_put(&single.tensor_scale, 0, ref_tensor_scale(call));
    }
    const ref_result given = result_block(call, actual, block);
    message names = {""};
    for (const ref_variant *other = op->variants; other < op->variants + op->variant_count;
         other++) {
        const ref_call view = call_in_dialect(&single, other);
        if (other == call->variant || !ref_accepts(&view))
            continue;
        ref_result theirs = result_of(&view);
        if (result_judge(&view, &theirs, &given, true).count == 0)
            message_set(&names, "%s%s%s", names.text, *names.text ? ", " : "", other->dialect);
        result_free(&theirs);
    }
    fprintf(out, EXPLAIN_LABEL "%s\n", "same block in",
            *names.text ? names.text : "no other dialect");
    call_free(&single);
}

static void explain_quantized(FILE *out, const ref_call *call, size_t block,
                              const ref_result *expected, const ref_result *actual) {
    ref_block right, given;
    ref_load_block(call, expected->slots, block, &right);
    ref_load_block(call, actual->slots, block, &given);
    const wrong_part part = find_wrong_part(call, &right, &given);
    fprintf(out, EXPLAIN_LABEL "%s\n", "wrong part", part.name.text);
    if (part.element != SIZE_MAX)
        explain_value(
            out, "x", call->in,
            ref_get(&call->x, block * ref_block_format_of(call->format)->length + part.element));
    print_steps(out, call, block, part.element);
    if (part.type) {
        explain_value(out, "expected", part.type, part.expected);
        explain_value(out, "actual", part.type, part.actual);
    }
}

static void explain_dequantized(FILE *out, const ref_call *call, size_t index,
                                const ref_result *expected, const ref_result *actual) {
    const size_t block = ref_channel_of(call, index);
    const size_t element = index % ref_block_format_of(call->format)->length;
    ref_block stored;
    ref_load_block(call, call->slots, block, &stored);
    fprintf(out, EXPLAIN_LABEL "element %zu\n", "wrong part", element);
    explain_value(out, "scale", scale_type_of(call, stored.scale), stored.scale);
    if (stored.min != 0)
        explain_value(out, "m", REF_F16, stored.min);
    explain_value(out, "q", element_type_of(call), stored.elements[element]);
    print_steps(out, call, block, element);
    explain_value(out, "expected", REF_F32, ref_get(&expected->y, index));
    explain_value(out, "actual", REF_F32, ref_get(&actual->y, index));
    if (isnan(ref_get(&expected->y, index)) && isnan(ref_get(&actual->y, index)))
        fprintf(out, EXPLAIN_LABEL "the bits of the NaN differ\n", "cause");
}

void explain_blocks(FILE *out, const ref_call *call, const ref_result *expected,
                    const ref_result *actual, bool third_party) {
    const ref_tensor *right_t = &expected->tensor_scale, *given_t = &actual->tensor_scale;
    if (right_t->data && !same_value(ref_get(right_t, 0), ref_get(given_t, 0))) {
        fprintf(out, EXPLAIN_LABEL "the tensor's scale, which is %s\n", "wrong part",
                ref_is_given(call, REF_TENSOR_SCALE)
                    ? "the one that was given"
                    : "f32(A / 2688) for its largest finite magnitude A");
        explain_value(out, "expected", REF_F32, ref_get(right_t, 0));
        explain_value(out, "actual", REF_F32, ref_get(given_t, 0));
        return;
    }
    ref_result conceded = result_copy(expected);
    if (third_party)
        ref_concede(call, &conceded, actual);
    const difference first = result_compare(&conceded, actual, third_party);
    const size_t block = block_of_difference(call, first);
    fprintf(out, EXPLAIN_LABEL "%s\n", "format", ref_block_format_of(call->format)->name);
    if (ref_channel_count(call) > 1)
        fprintf(out, EXPLAIN_LABEL "%zu, of %zu\n", "block", block, ref_channel_count(call));
    if (call->op == REF_BLOCK_QUANTIZE)
        explain_quantized(out, call, block, &conceded, actual);
    else
        explain_dequantized(out, call, first.index, &conceded, actual);
    print_dialects_that_give(out, call, block, actual);
    result_free(&conceded);
}
