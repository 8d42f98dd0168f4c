/* block_quantize and block_dequantize: their records and their refusals. */
#include "blocks/blocks.h"

ref_set ref_formats_of(ref_op op, const ref_variant *variant) {
    ref_set formats = 0;
    for (ref_block_format format = 0; ref_has_blocks(op) && format < REF_FORMAT_COUNT; format++) {
        const block_formula *formula = &variant->extras->blocks->formats[format];
        if (op == REF_BLOCK_QUANTIZE ? formula->scale != NULL : formula->value != NULL)
            formats |= REF_BIT(format);
    }
    return formats;
}

bool ref_has_bytes(const ref_variant *variant) {
    return variant->extras->blocks->has_bytes;
}

bool ref_format_has(const ref_call *call, ref_field field) {
    if (field == REF_TENSOR_SCALE)
        return call->format ? call->format == REF_NVFP4
                            : ref_set_has(ref_formats_of(call->op, call->variant), REF_NVFP4);
    const ref_field elements = call->op == REF_BLOCK_QUANTIZE ? REF_Y : REF_X;
    if (field == elements || field == REF_SCALE)
        return !ref_has_bytes(call->variant);
    return field != REF_BYTES || ref_has_bytes(call->variant);
}

ref_refusal ref_check_block_attributes(const ref_call *call) {
    if ((unsigned)call->format >= REF_FORMAT_COUNT ||
        !ref_set_has(ref_formats_of(call->op, call->variant), call->format))
        return unless(false, REF_FORMAT, "this op does not have it in this dialect");
    const ref_shape *shape = &call->shape;
    return unless(shape->rank > 0 &&
                      shape->dims[shape->rank - 1] % ref_block_format_of(call->format)->length == 0,
                  REF_SHAPE, "the last dimension must be a multiple of the format's block");
}

static ref_refusal check_stored_block(const ref_call *call, size_t index) {
    if (ref_has_bytes(call->variant))
        return (ref_refusal){0};
    if (!ref_is_block_scale(call->format, ref_get(&call->scale, index)))
        return (ref_refusal){call->format == REF_NVFP4
                                 ? "must be NaN, or a value of E4M3 that is not negative"
                                 : "must be NaN, or a power of two from 2^-127 to 2^127",
                             REF_SCALE, index, true};
    const size_t length = ref_block_format_of(call->format)->length;
    for (size_t i = index * length; call->x.data && i < (index + 1) * length; i++)
        if (!ref_is_element(call->format, ref_get(&call->x, i)))
            return (ref_refusal){"must be a value of the format's elements", REF_X, i, true};
    return (ref_refusal){0};
}

static ref_interval tame_tensor_scales(const ref_call *call, ref_field slot) {
    (void)call;
    return slot == REF_TENSOR_SCALE ? (ref_interval){0x1p-120, INFINITY} : ANY_VALUE;
}

/* Each format's formula holds the conditions, so these only put them into words. */
#define DOMAIN(name, text) static const ref_domain name = {text, tame_tensor_scales, ref_always}
#define TAME_PEAK "x is finite, and a is 0 or at least 2^-120"
#define TAME_WIDTH TAME_PEAK "; in q4_1 and q5_1 that holds for f32(max - m), which is finite"
#define ABOVE_LEAST_SCALE "x is finite, and a = 0 or e > -127"
#define TAME_TENSOR                                                                                \
    "; in nvfp4, x is finite and t >= 2^-120, and a computed t does not fall back to 1"

DOMAIN(ggml_domain, TAME_WIDTH "; in mxfp4, a = 0 or 2^-125 <= a < 2^127");
DOMAIN(fma_domain, TAME_WIDTH);
DOMAIN(q8_domain, TAME_PEAK);
DOMAIN(finite_domain, "x is finite");
DOMAIN(torchao_domain, ABOVE_LEAST_SCALE TAME_TENSOR);
DOMAIN(torchao_mx_domain, ABOVE_LEAST_SCALE);
DOMAIN(modelopt_domain, "x is finite" TAME_TENSOR);
DOMAIN(ggml_stored_domain, "all but mxfp4's scale byte 255");
DOMAIN(torchao_stored_domain, "in nvfp4, t >= 2^-120");
DOMAIN(modelopt_stored_domain, "in MX, the scale is not NaN; in nvfp4, t >= 2^-120");

#define WITH(rules)                                                                                \
    &(const ref_extras) {                                                                          \
        .blocks = &(rules)                                                                         \
    }
#define GGML "ggml 0.21.0 (d99724f), src/"
#define TORCHAO "torchao 0.18.0, prototype/mx_formats/"
#define TORCHAO_INPUTS (TYPE(F32) | TYPE(BF16))

/* The columns are the dialect, its rules, its inputs, the formula and domain of each op, and the
 * upstream. */
#define DIALECTS(ROW)                                                                              \
    ROW("ggml", ref_ggml, TYPE(F32),                                                               \
        "q8_0, q8_1: d = f32(a / 127), rha(f32(x * inv(d))), and s = f32(d * the codes' sum). "    \
        "q4_0, q5_0: d = f32(p / (-N / 2)), trunc(f32(f32(x * inv(d)) + (N + 1) / 2)). "           \
        "q4_1, q5_1: m = min, d = f32(f32(max - m) / (N - 1)), "                                   \
        "trunc(f32(f32(f32(x - m) * inv(d)) + 1/2)). "                                             \
        "q8_K: r = f32(-127 / p), d = f32(1 / r), rne(f32(x * r)). "                               \
        "mxfp4: e = floor(lg(a)) - 2, and x / 2^e with ties towards 0, and no -0",                 \
        ggml_domain,                                                                               \
        "q8_0, q8_1, q8_K: f32(d * q). q4_0, q5_0: f32(d * (q - N / 2)). "                         \
        "q4_1, q5_1: f32(d * q + m). q4_K, q5_K: f32(d * S * q - m * M). "                         \
        "q6_K: f32(d * S * (q - 32)). mxfp4: f32(2^e * q), where -0 is read as +0",                \
        ggml_stored_domain, GGML "ggml-quants.c, built without fused multiply-adds")               \
    ROW("ggml-fma", ref_ggml_fma, TYPE(F32),                                                       \
        "as ggml, but the product with inv(d) or r is not rounded", fma_domain, "as ggml",         \
        ref_whole_domain, GGML "ggml-quants.c, as gcc builds it for a CPU with FMA")               \
    ROW("ggml-neon", ref_ggml_neon, TYPE(F32), "as ggml, but rne(f32(x * inv(d)))", q8_domain,     \
        "as ggml", ref_whole_domain, GGML "ggml-cpu/arch/arm/quants.c")                            \
    ROW("ggml-avx2", ref_ggml_avx2, TYPE(F32),                                                     \
        "as ggml, but rne(f32(x * f32(127 / a))), or 0 if a = 0", q8_domain, "as ggml",            \
        ref_whole_domain, GGML "ggml-cpu/arch/x86/quants.c")                                       \
    ROW("ocp", ref_ocp, ONNX_FLOATS,                                                               \
        "e = floor(log2 a) - E, and f32(x / 2^e) rounded to the elements' type, with ties to "     \
        "even, saturating; mxint8 has no -0, and stops at +-127/64",                               \
        finite_domain, "f32(q * 2^e)", ref_whole_domain,                                           \
        "OCP's MX as gfloat 0.5.2 has it on f64 input, in block.py")                               \
    ROW("nvidia", ref_nvidia, ONNX_FLOATS, "as ocp, but e = ceil(log2 f32(a / L))", finite_domain, \
        "as ocp", ref_whole_domain, "cuDNN's recipe, over the host conversions of CUDA 13.5")      \
    ROW("torchao", ref_torchao, TORCHAO_INPUTS,                                                    \
        "MX: as ocp. nvfp4: s is max(f32(f32(a / 6) / t), 2^-6) in E4M3, and an element is "       \
        "f32(x * f32(f32(1 / t) / s)) in E2M1",                                                    \
        torchao_domain, "MX: as ocp. nvfp4: f32(q * f32(s * t))", torchao_stored_domain,           \
        TORCHAO "mx_tensor.py with FLOOR, and nvfp4_tensor.py")                                    \
    ROW("torchao-ceil", ref_torchao_ceil, TORCHAO_INPUTS, "as ocp, but e = ceil(log2 a) - E",      \
        torchao_mx_domain, "as ocp", ref_whole_domain, TORCHAO "mx_tensor.py with CEIL")           \
    ROW("torchao-even", ref_torchao_even, TORCHAO_INPUTS,                                          \
        "as ocp, with a first rounded to the elements' precision, ties up", torchao_mx_domain,     \
        "as ocp", ref_whole_domain, TORCHAO "mx_tensor.py with EVEN")                              \
    ROW("torchao-rceil", ref_torchao_rceil, TORCHAO_INPUTS,                                        \
        "as ocp, but e = ceil(lg(f32(a / L)))", torchao_mx_domain, "as ocp", ref_whole_domain,     \
        TORCHAO "mx_tensor.py with RCEIL")                                                         \
    ROW("modelopt", ref_modelopt, ONNX_FLOATS,                                                     \
        "MX: as torchao-rceil, but in mxfp4 ties go towards 0, and a quotient of 0 gives -0. "     \
        "nvfp4: with u = f32(a / f32(6 * t)), s is max(u, 2^-9) in E4M3, or 1 unless u > 0; an "   \
        "element is f32(x / f32(s * t)) in E2M1, where a quotient of -0 gives +0",                 \
        modelopt_domain, "as torchao, but nvfp4 reads -0 as +0", modelopt_stored_domain,           \
        "nvidia-modelopt 0.49.0 on the CPU, torch/quantization/qtensor/")

#define QUANTIZE(name, rules, inputs, formula, domain, stored_formula, stored_domain, upstream)    \
    {name, {{inputs, 0}}, {formula, NULL, NULL}, &(domain), WITH(rules), upstream},
#define DEQUANTIZE(name, rules, inputs, formula, domain, stored_formula, stored_domain, upstream)  \
    {name, {{0}}, {stored_formula, NULL, NULL}, &(stored_domain), WITH(rules), upstream},

static const ref_variant quantize_variants[] = {DIALECTS(QUANTIZE)};
static const ref_variant dequantize_variants[] = {DIALECTS(DEQUANTIZE)};

#define TAKES_BLOCKS [REF_FORMAT] = {.need = REF_REQUIRED}, [REF_SHAPE] = {.need = REF_REQUIRED}
#define STORED_BLOCKS(elements)                                                                    \
    [REF_BYTES] = {REF_BY_FORMAT, REF_EACH_BYTE}, [elements] = {REF_BY_FORMAT, REF_EACH_ELEMENT},  \
    [REF_SCALE] = {REF_BY_FORMAT, REF_EACH_BLOCK}, [REF_TENSOR_SCALE] = {.need = REF_BY_FORMAT}

const ref_op_info ref_block_quantize_op = {
    .name = "block_quantize",
    .summary = "Quantizes each block along the last dimension with a scale that comes from the "
               "block itself. ggml's dialects give bytes, and the others y and scale.",
    VARIANTS(quantize_variants),
    .takes =
        {TAKES_BLOCKS, [REF_IN] = {.need = REF_REQUIRED},
         [REF_X] = {REF_REQUIRED, REF_EACH_ELEMENT}, [REF_TENSOR_SCALE] = {.need = REF_OPTIONAL}},
    .gives = {STORED_BLOCKS(REF_Y)},
    .quantizes = true,
    .scale_type = ref_scale_is_f32,
    .concede = ref_concede_stored_nans,
};

const ref_op_info ref_block_dequantize_op = {
    .name = "block_dequantize",
    .summary =
        "Turns blocks back into f32. ggml's dialects take bytes, and the others x and scale.",
    VARIANTS(dequantize_variants),
    .takes = {TAKES_BLOCKS, STORED_BLOCKS(REF_X)},
    .gives = {GIVES_Y},
    .scale_type = ref_scale_is_f32,
    .check = check_stored_block,
};
