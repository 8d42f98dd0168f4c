/* Runs a dialect's formulas over the blocks of a call. */
#include "blocks/blocks.h"

enum { Q8_K_GROUP = 16 };

static const block_formula *formula_of(const ref_call *call) {
    return &call->variant->extras->blocks->formats[call->format];
}

static size_t length_of(const ref_call *call) {
    return ref_block_format_of(call->format)->length;
}

static bool computes_tensor_scale(const ref_call *call) {
    return call->format == REF_NVFP4 && !call->tensor_scale.data;
}

static double largest_finite_magnitude(const ref_tensor *x) {
    double largest = 0;
    for (size_t i = 0; i < x->count; i++)
        if (isfinite(ref_get(x, i)))
            largest = fmax(largest, fabs(ref_get(x, i)));
    return largest;
}

/* 2688 is the largest scale, 448, times the largest element, 6. */
static number tensor_quotient(const ref_call *call) {
    return f32(divide(from_double(largest_finite_magnitude(&call->x)), integer(2688)));
}

double ref_tensor_scale(const ref_call *call) {
    if (!computes_tensor_scale(call))
        return ref_value_or_default(call, REF_TENSOR_SCALE);
    const number t = tensor_quotient(call);
    return is_zero(t) ? 1 : to_double(t);
}

static block_terms terms_under(const ref_call *call, double tensor_scale, const ref_trace *trace) {
    return (block_terms){.format = call->format, .trace = trace, .t = from_double(tensor_scale)};
}

static number x_at(const ref_call *call, size_t block, size_t element) {
    return from_double(ref_get(&call->x, block * length_of(call) + element));
}

/* Comparing doubles is exact. A comparison with a NaN is false, which skips it. */
static void find_extremes(const ref_call *call, size_t index, block_terms *b) {
    double peak = 0, least = NAN, greatest = NAN;
    b->has_nan = false;
    b->is_finite = true;
    for (size_t i = 0; i < length_of(call); i++) {
        const double x = ref_get(&call->x, index * length_of(call) + i);
        peak = fabs(x) > fabs(peak) ? x : peak;
        least = x < least || isnan(least) ? x : least;
        greatest = x > greatest || isnan(greatest) ? x : greatest;
        b->has_nan |= isnan(x) != 0;
        b->is_finite &= isfinite(x) != 0;
    }
    b->a = from_double(fabs(peak));
    b->p = from_double(peak);
    b->min = from_double(isnan(least) ? 0 : least);
    b->max = from_double(isnan(greatest) ? 0 : greatest);
}

static void derive_scale(const ref_call *call, size_t index, block_terms *b) {
    find_extremes(call, index, b);
    formula_of(call)->scale(b);
}

/* q8_1 stores f32(d * the sum of the codes), and q8_K the sum of each group. */
static void add_sums(const ref_call *call, const block_terms *b, ref_block *block) {
    long sum = 0;
    for (size_t i = 0; i < length_of(call); i++) {
        sum += (long)block->elements[i];
        block->group_sums[i / Q8_K_GROUP] += block->elements[i];
    }
    block->sum = to_double(f32(multiply(b->scale, integer(sum))));
}

static void quantize_block(const ref_call *call, size_t index, block_terms *b,
                           const ref_result *result) {
    derive_scale(call, index, b);
    ref_block block = {.scale = to_double(b->scale), .min = to_double(b->min)};
    for (size_t i = 0; i < length_of(call); i++)
        block.elements[i] = to_double(formula_of(call)->element(b, x_at(call, index, i)));
    if (call->format == REF_Q8_1 || call->format == REF_Q8_K)
        add_sums(call, b, &block);
    ref_store_block(call, result->slots, index, &block);
}

static void dequantize_block(const ref_call *call, size_t index, const block_terms *b,
                             const ref_result *result) {
    ref_block block;
    ref_load_block(call, call->slots, index, &block);
    for (size_t i = 0; i < length_of(call); i++)
        ref_store(REF_F32, result->y.data, index * length_of(call) + i,
                  to_double(f32(formula_of(call)->value(b, &block, i))));
}

void ref_evaluate_blocks(const ref_call *call, const ref_result *result) {
    const double tensor_scale = ref_tensor_scale(call);
    block_terms b = terms_under(call, tensor_scale, NULL);
    if (ref_gives(call, REF_TENSOR_SCALE))
        ref_put(&result->tensor_scale, 0, tensor_scale);
    for (size_t i = 0, count = ref_channel_count(call); i < count; i++) {
        if (call->op == REF_BLOCK_QUANTIZE)
            quantize_block(call, i, &b, result);
        else
            dequantize_block(call, i, &b, result);
    }
}

void ref_trace_block(const ref_call *call, size_t index, size_t element, const ref_trace *trace) {
    block_terms b = terms_under(call, ref_tensor_scale(call), trace);
    if (call->format == REF_NVFP4)
        block_step(&b, computes_tensor_scale(call) ? "t = f32(A / 2688), or 1" : "t", b.t);
    if (call->op == REF_BLOCK_DEQUANTIZE) {
        ref_block block;
        ref_load_block(call, call->slots, index, &block);
        formula_of(call)->value(&b, &block, element);
        return;
    }
    find_extremes(call, index, &b);
    block_step(&b, "p, the first x of the largest magnitude a", b.p);
    formula_of(call)->scale(&b);
    if (element < length_of(call))
        formula_of(call)->element(&b, x_at(call, index, element));
}

bool ref_any_stored_block(const block_terms *b, const ref_block *stored) {
    (void)b;
    (void)stored;
    return true;
}

bool ref_block_in_domain(const ref_call *call, size_t index, double tensor_scale) {
    block_terms b = terms_under(call, tensor_scale, NULL);
    if (call->op == REF_BLOCK_DEQUANTIZE) {
        ref_block block;
        ref_load_block(call, call->slots, index, &block);
        return formula_of(call)->holds_stored(&b, &block);
    }
    derive_scale(call, index, &b);
    return b.is_finite && formula_of(call)->holds(&b);
}

/* The 1 that stands in for a computed tensor scale of 0 is exactq's own. */
bool ref_blocks_in_domain(const ref_call *call) {
    if (computes_tensor_scale(call) && is_zero(tensor_quotient(call)))
        return false;
    const double tensor_scale = ref_tensor_scale(call);
    for (size_t i = 0, count = ref_channel_count(call); i < count; i++)
        if (!ref_block_in_domain(call, i, tensor_scale))
            return false;
    return true;
}
