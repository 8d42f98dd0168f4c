#include "conv2d.h"

#include <exactq/adapter.h>

static bool run(const exactq_call *call) {
    const exactq_desc *desc = &call->desc;
    const conv2d_layer layer = {
        .x_shape = desc->shape,
        .w_shape = desc->w_shape,
        .y_shape = call->y_shape,
        .stride_down = call->stride[0],
        .stride_across = call->stride[1],
        .pad_top = call->padding[0],
        .pad_left = call->padding[2],
        .x_scale = desc->scale[0],
        .y_scale = desc->out_scale,
        .w_scale = desc->w_scale,
        .bias = desc->bias,
        .x_zero_point = desc->zero_point[0],
        .y_zero_point = desc->out_zero_point,
    };
    conv2d_i8(&layer, call->x, call->w, call->y);
    return true;
}

const exactq_adapter exactq_kernel = {
    .version = EXACTQ_ADAPTER_VERSION,
    .run = run,
    .ops = EXACTQ_BIT(EXACTQ_CONV2D),
    .dialects = EXACTQ_BIT(EXACTQ_ONNX),
    .in_types = EXACTQ_BIT(EXACTQ_I8),
    .w_types = EXACTQ_BIT(EXACTQ_I8),
    .out_types = EXACTQ_BIT(EXACTQ_I8),
    .takes = EXACTQ_TAKES_PER_CHANNEL | EXACTQ_TAKES_STRIDE | EXACTQ_TAKES_PADDING,
    .w_zero_point = EXACTQ_BETWEEN(0, 0),
};
