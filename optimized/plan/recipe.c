#include "plan/recipe.h"

#include "isa/isa.h"

/* Past the caches, writing memory without reading it first is faster. */
enum { STREAMING_BYTES = 32 << 20 };
/* A single stage's stretch: the most that one NaN makes it do twice, within the second cache. */
enum { CHUNK = 1 << 16 };

static bool is_moderate(float value) {
    return value >= 0x1p-100F && value <= 0x1p100F;
}

static bool is_zero_or_far_from_it(float value) {
    return value == 0 || __builtin_fabsf(value) >= 0x1p-100F;
}

/* With moderate factors, a subnormal input or product is too small to change any rounding, every
 * dequantized value is normal, and the differences from ONE's limits are normal or 0. */
static bool survives_flushing(const exactq_desc *desc) {
    const flow requantize = exactq_dialect_info(desc->dialect)->requantize;
    const bool is_requantize = desc->op == EXACTQ_REQUANTIZE;
    if (desc->op == EXACTQ_RESCALE || desc->in == EXACTQ_F64 ||
        (is_requantize && requantize != FLOW_ONNX && requantize != FLOW_TVM_F32))
        return true;
    for (size_t i = 0; i < desc->param_count; i++) {
        if (!is_moderate(is_requantize ? desc->scale[i] / desc->out_scale : scale_of(desc, i)))
            return false;
        if (desc->nudged_min && !(is_zero_or_far_from_it(desc->nudged_min[i]) &&
                                  is_zero_or_far_from_it(desc->nudged_max[i])))
            return false;
    }
    return true;
}

static void add_op(const exactq_desc *desc, recipe *r) {
    const flow requantize = exactq_dialect_info(desc->dialect)->requantize;
    if (desc->op == EXACTQ_QUANTIZE)
        exactq_plan_quantize(desc, r);
    else if (desc->op == EXACTQ_DEQUANTIZE)
        exactq_plan_dequantize(desc, r);
    else if (desc->op == EXACTQ_RESCALE || requantize == FLOW_SPLIT || requantize == FLOW_CVT)
        exactq_plan_fixed_point(desc, r);
    else
        exactq_plan_float_requantize(desc, r);
}

void exactq_make_recipe(const exactq_desc *desc, size_t elements, recipe *r) {
    const type_info *in = exactq_type_info(desc->in);
    const type_info *out = exactq_type_info(desc->out);
    *r = (recipe){.elements = elements, .in_bits = in->bits, .out_bits = out->bits};
    r->isa = exactq_resolve_isa(desc->isa);
    r->kernels = exactq_kernels_of(r->isa);
    if (r->kernels->flushes_subnormals && !survives_flushing(desc))
        r->kernels = &exactq_scalar_kernels;

    r->constants.min = desc->clamp ? desc->out_min : out->min;
    r->constants.max = desc->clamp ? desc->out_max : out->max;
    r->constants.out_zero_point = desc->out_zero_point;
    r->constants.in_sign_bit = in->bits < 32 ? -in->min : 0;
    r->constants.per_nibble = in->bits == 2 || out->bits == 2 ? 2 : 1;

    if (in->bits <= 4)
        add_stage(r, STAGE_unpack4);
    if (in->bits == 2)
        add_stage(r, STAGE_unpack2);
    const size_t unpackers = r->stage_count;
    add_op(desc, r);

    /* Words take a stage for it, as a test in their kernels' loops measured 6% slower. */
    r->streams = (out->bits == 32 || out->bits == 8) &&
                 elements >= STREAMING_BYTES / (out->bits / 8) && r->kernels->stages[STAGE_stream];
    if (r->streams && out->bits == 32)
        add_stage(r, STAGE_stream);

    /* Packers and unpackers deal in bytes. Any two other stages have words between them. */
    const size_t tile = r->stage_count - unpackers == 1 ? TILE_BYTES : TILE_BYTES / 4;
    if (out->bits == 2)
        add_stage(r, STAGE_pack2);
    if (out->bits <= 4)
        add_stage(r, STAGE_pack4);
    r->stretch = r->stage_count == 1 ? CHUNK : tile;
}
