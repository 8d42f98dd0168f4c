/* Compiles the block kernels over the primitives included before it, as BLOCK_KERNEL_SET. */
#ifndef EXACTQ_BLOCKS_KERNEL_SET_H
#define EXACTQ_BLOCKS_KERNEL_SET_H

/* Each group builds on those above it. */
#include "blocks/kernels.h"
#include "kernels/loop.h"

#include "kernels/across_lanes.h"
#include "kernels/arithmetic.h"
#include "kernels/fused.h"

#include "blocks/primitives.h"

#include "blocks/rare.h"

#include "blocks/small_floats.h"

#include "blocks/groups.h"

#include "blocks/exponents.h"

#include "blocks/dequantize.h"
#include "blocks/inputs.h"
#include "blocks/quantize_ggml.h"
#include "blocks/quantize_mx.h"

#define QUANTIZER(name) [LAYOUT_##name] = quantize_##name,
#define DEQUANTIZER(name) [LAYOUT_##name] = dequantize_##name,

static void quantize_any(const block_call *call) {
    static quantize_fn *const kernels[LAYOUT_COUNT] = {EXACTQ_QUANTIZED_LAYOUTS(QUANTIZER)};
    quantize_in_groups(call, kernels[call->layout->id]);
}

static void dequantize_any(const block_call *call) {
    static block_fn *const kernels[LAYOUT_COUNT] = {EXACTQ_LAYOUTS(DEQUANTIZER)};
    kernels[call->layout->id](call);
}

#define BLOCK_KERNEL_SET {quantize_any, dequantize_any, largest_finite}

#endif
