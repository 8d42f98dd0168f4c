/* Compiles every kernel over the primitives included before it, and lists them as KERNEL_SET. */
#ifndef EXACTQ_KERNELS_KERNEL_SET_H
#define EXACTQ_KERNELS_KERNEL_SET_H

/* Each group builds on those above it. */
#include "kernels/loop.h"

#include "kernels/across_lanes.h"
#include "kernels/arithmetic.h"
#include "kernels/fused.h"
#include "kernels/rounding_shifts.h"

#include "kernels/types.h"

#include "kernels/dequantize.h"
#include "kernels/fixed_point.h"
#include "kernels/lookup.h"
#include "kernels/parameters.h"
#include "kernels/quantize.h"
#include "kernels/range.h"
#include "kernels/rows.h"

#include "kernels/binary.h"
#include "kernels/float_requantize.h"
#include "kernels/offset.h"

#include "kernels/direct.h"

#include "kernels/direct_dequantize.h"
#include "kernels/direct_quantize.h"
#include "kernels/direct_rescale.h"
#include "kernels/small.h"

#define STAGE_FUNCTION(name) stage_##name,
#define BINARY_FUNCTION(name) binary_##name,
#define KERNEL_SET                                                                                 \
    {                                                                                              \
        .batch = BATCH,                                                                            \
        .flushes_subnormals = FLUSHES_SUBNORMALS,                                                  \
        .stages = {EXACTQ_STAGES(STAGE_FUNCTION)},                                                 \
        .binary = {EXACTQ_BINARY_KERNELS(BINARY_FUNCTION)},                                        \
        .look_up = look_up_all,                                                                    \
        .fence = finish_streaming,                                                                 \
        .copy_rows = copy_rows,                                                                    \
        .range_of_run = range_of_run,                                                              \
        .reach_of_rows = reach_of_rows,                                                            \
        .are_within = are_within,                                                                  \
        .invert_scales = invert_scales,                                                            \
        .split_reciprocals = SPLIT_RECIPROCALS,                                                    \
        .choose_tflite = choose_tflite,                                                            \
        .range_of_columns = range_of_columns,                                                      \
    }

#endif
