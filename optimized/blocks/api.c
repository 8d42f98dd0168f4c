/* The calls on block formats. Nothing else in the library refers to this folder, so a program that
 * makes none of them links none of it. */
#include "blocks/formats.h"
#include "isa/fp_mode.h"
#include "isa/isa.h"
#include "plan/validate.h"

#define BLOCK_KERNELS_OF(NAME, name) [EXACTQ_ISA_##NAME] = &exactq_##name##_block_kernels,

/* For an ISA that is available. */
static const block_kernel_set *block_kernels_of(exactq_isa isa) {
    static const block_kernel_set *const sets[] = {EACH_BUILT_ISA(BLOCK_KERNELS_OF)};
    return sets[exactq_resolve_isa(isa)];
}

/* A newer header's descriptor is longer. It is taken if the fields that we lack are all 0. */
static bool has_known_fields(const exactq_block_desc *desc) {
    enum { MAX_DESC_SIZE = 1024 };
    if (desc->size < sizeof *desc || desc->size > MAX_DESC_SIZE)
        return false;
    uint8_t unknown = 0;
    for (size_t i = sizeof *desc; i < desc->size; i++)
        unknown |= ((const uint8_t *)desc)[i];
    return unknown == 0;
}

static bool is_in_set(uint32_t set, unsigned member) {
    return member < 32 && (set >> member & 1) != 0;
}

/* Checks what every call reads, and fills in all of `call` but its buffers. */
static exactq_status describe(const exactq_block_desc *desc, block_call *call) {
    if (!desc)
        return EXACTQ_ERROR_NULL;
    if (!has_known_fields(desc))
        return EXACTQ_ERROR_DESC_SIZE;
    if (!exactq_isa_available(desc->isa))
        return EXACTQ_ERROR_ISA;
    const format_info *format = exactq_format_info(desc->format);
    const block_dialect *dialect = exactq_block_dialect(desc->dialect);
    if (dialect->formats == 0)
        return EXACTQ_ERROR_DIALECT;
    if (!is_in_set(dialect->formats, desc->format))
        return EXACTQ_ERROR_FORMAT;
    if (desc->count % format->length != 0 || desc->count > SIZE_MAX / sizeof(float))
        return EXACTQ_ERROR_COUNT;
    *call = (block_call){.layout = dialect->is_ggml ? &format->in_ggml : &format->with_scales_apart,
                         .rules = dialect->rules,
                         .type = EXACTQ_F32,
                         .tensor_scale = desc->tensor_scale,
                         .blocks = desc->count / format->length};
    return EXACTQ_OK;
}

static exactq_status describe_quantizing(const exactq_block_desc *desc, block_call *call) {
    const exactq_status status = describe(desc, call);
    if (status != EXACTQ_OK)
        return status;
    if (exactq_format_info(desc->format)->only_dequantizes)
        return EXACTQ_ERROR_FORMAT;
    call->type = desc->in;
    return is_in_set(exactq_block_dialect(desc->dialect)->types, desc->in) ? EXACTQ_OK
                                                                           : EXACTQ_ERROR_TYPES;
}

/* This tests bits, because it runs in the caller's floating-point mode. */
static bool has_valid_tensor_scale(const exactq_block_desc *desc) {
    const uint32_t bits = (uint32_t)bits_of_f32(desc->tensor_scale);
    return desc->format == EXACTQ_NVFP4 ? bits - 1 < F32_INFINITY - 1 : bits == 0;
}

static exactq_status take_buffers(const exactq_block_desc *desc, const void *values,
                                  const void *bytes, const uint8_t *scales, block_call *call) {
    if (desc->byte_count != call->blocks * call->layout->bytes)
        return EXACTQ_ERROR_BYTE_COUNT;
    if (desc->scale_count != call->blocks * call->layout->scale_bytes)
        return EXACTQ_ERROR_SCALE_COUNT;
    if (!has_valid_tensor_scale(desc))
        return EXACTQ_ERROR_TENSOR_SCALE;
    if (desc->count == 0)
        return EXACTQ_OK;
    if (!values || !bytes || (desc->scale_count != 0 && !scales))
        return EXACTQ_ERROR_NULL;
    const size_t size = desc->count * value_bytes(call->type);
    if (!are_apart(values, size, bytes, desc->byte_count))
        return EXACTQ_ERROR_OVERLAP;
    if (desc->scale_count != 0 && (!are_apart(values, size, scales, desc->scale_count) ||
                                   !are_apart(bytes, desc->byte_count, scales, desc->scale_count)))
        return EXACTQ_ERROR_OVERLAP;
    call->values = (char *)values;
    call->bytes = (uint8_t *)bytes;
    call->scales = (uint8_t *)scales;
    return EXACTQ_OK;
}

static void run(block_fn *kernel, const block_call *call) {
    if (call->blocks == 0)
        return;
    const fp_mode callers = fp_enter();
    kernel(call);
    fp_leave(callers);
}

exactq_status exactq_block_sizes(const exactq_block_desc *desc, size_t *byte_count,
                                 size_t *scale_count) {
    block_call call;
    const exactq_status status = describe(desc, &call);
    if (status != EXACTQ_OK)
        return status;
    if (!byte_count || !scale_count)
        return EXACTQ_ERROR_NULL;
    *byte_count = call.blocks * call.layout->bytes;
    *scale_count = call.blocks * call.layout->scale_bytes;
    return EXACTQ_OK;
}

exactq_status exactq_block_quantize(const exactq_block_desc *desc, const void *x, void *bytes,
                                    uint8_t *scales) {
    block_call call;
    exactq_status status = describe_quantizing(desc, &call);
    if (status == EXACTQ_OK)
        status = take_buffers(desc, x, bytes, scales, &call);
    if (status == EXACTQ_OK)
        run(block_kernels_of(desc->isa)->quantize, &call);
    return status;
}

/* Their codes lie between that of -0, which is 0x80, and that of a NaN, 0xff. */
static bool has_negative_e4m3(const uint8_t *codes, size_t count) {
    uint8_t least = UINT8_MAX;
    for (size_t i = 0; i < count; i++) {
        const uint8_t past_zero = (uint8_t)(codes[i] - 0x81);
        least = past_zero < least ? past_zero : least;
    }
    return least < 0xff - 0x81;
}

exactq_status exactq_block_dequantize(const exactq_block_desc *desc, const void *bytes,
                                      const uint8_t *scales, float *y) {
    block_call call;
    exactq_status status = describe(desc, &call);
    if (status == EXACTQ_OK)
        status = take_buffers(desc, y, bytes, scales, &call);
    if (status != EXACTQ_OK)
        return status;
    if (desc->format == EXACTQ_NVFP4 && has_negative_e4m3(scales, desc->scale_count))
        return EXACTQ_ERROR_NEGATIVE_SCALE;
    run(block_kernels_of(desc->isa)->dequantize, &call);
    return EXACTQ_OK;
}

exactq_status exactq_block_tensor_scale(const exactq_block_desc *desc, const void *x,
                                        float *tensor_scale) {
    block_call call;
    const exactq_status status = describe_quantizing(desc, &call);
    if (status != EXACTQ_OK)
        return status;
    if (desc->format != EXACTQ_NVFP4)
        return EXACTQ_ERROR_TENSOR_SCALE;
    if (!tensor_scale || (!x && desc->count != 0))
        return EXACTQ_ERROR_NULL;
    call.values = (char *)x;
    const fp_mode callers = fp_enter();
    /* The largest element, 6, times the largest scale, 448. */
    const float scale = block_kernels_of(desc->isa)->largest_finite(&call) / 2688;
    *tensor_scale = scale == 0 ? 1 : scale;
    fp_leave(callers);
    return EXACTQ_OK;
}
