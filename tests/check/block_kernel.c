/* libexactq's block kernels behind an adapter, as a user's would be. FAULT names one mistake. */
#include "../fault.h"

#include <exactq/adapter.h>

static bool quantize(const exactq_call *call, exactq_block_desc desc) {
    const uint8_t last_scale = desc.scale_count ? call->scales[desc.scale_count - 1] : 0;
    if (desc.format == EXACTQ_NVFP4 && desc.tensor_scale == 0) {
        exactq_block_desc searched = desc;
        searched.count -= HAS(searches_too_little) && desc.count > 16 ? 16 : 0;
        if (exactq_block_tensor_scale(&searched, call->x, &desc.tensor_scale) != EXACTQ_OK)
            return false;
        if (!HAS(keeps_its_choice))
            call->chosen->scale = desc.tensor_scale;
    }
    if (HAS(ties_to_even) && desc.format == EXACTQ_Q8_0)
        desc.dialect = EXACTQ_GGML_NEON;
    if (exactq_block_quantize(&desc, call->x, call->y, call->scales) != EXACTQ_OK)
        return false;
    if (HAS(skips_last_scale) && desc.scale_count)
        call->scales[desc.scale_count - 1] = last_scale;
    if (HAS(writes_past_scales) && desc.scale_count)
        call->scales[desc.scale_count] = 0;
    return true;
}

static bool run(const exactq_call *call) {
    const exactq_block_desc *desc = &call->blocks;
    const void *bytes = call->op == EXACTQ_BLOCK_QUANTIZE ? call->y : call->x;
    /* ggml's blocks are structs with an f16 in them. */
    if (desc->count != call->count || (desc->format == EXACTQ_Q8_0 && (uintptr_t)bytes % 2))
        return false;
    if (call->op == EXACTQ_BLOCK_QUANTIZE)
        return quantize(call, *desc);
    if (exactq_block_dequantize(desc, call->x, call->scales, call->y) != EXACTQ_OK)
        return false;
    if (HAS(changes_scales) && desc->scale_count)
        call->scales[0] ^= 1;
    return true;
}

const exactq_adapter exactq_kernel = {
    .version = EXACTQ_ADAPTER_VERSION,
    .run = run,
    .ops = EXACTQ_BIT(EXACTQ_BLOCK_QUANTIZE) | EXACTQ_BIT(EXACTQ_BLOCK_DEQUANTIZE),
    .in_types = EXACTQ_BIT(EXACTQ_F32) | EXACTQ_BIT(EXACTQ_BF16),
#ifdef CHOOSES
    .takes = EXACTQ_TAKES_NO_TENSOR_SCALE,
#endif
    .formats = EXACTQ_BIT(EXACTQ_Q8_0) | EXACTQ_BIT(EXACTQ_MXFP6_E3M2) | EXACTQ_BIT(EXACTQ_NVFP4),
};
