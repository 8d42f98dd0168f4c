/* This kernel has a fault on purpose, for the guide to find. */
#include "conv2d.h"

#include <math.h>
#include <stdbool.h>

/* The sum over one window of an image, whose first pixel is at `top` and `left`. */
static int64_t accumulate(const conv2d_layer *layer, const int8_t *image, const int8_t *filter,
                          long top, long left) {
    const long height = (long)layer->x_shape[1], width = (long)layer->x_shape[2];
    const long depth = (long)layer->x_shape[3];
    int64_t sum = 0;
    for (long row = top; row < top + (long)layer->w_shape[1]; row++) {
        for (long column = left; column < left + (long)layer->w_shape[2]; column++) {
            const bool is_inside = row >= 0 && row < height && column >= 0 && column < width;
            for (long i = 0; i < depth; i++) {
                int32_t value = 0;
                if (is_inside)
                    value = (int32_t)image[(row * width + column) * depth + i];
                sum += (int64_t)(value - layer->x_zero_point) * *filter++;
            }
        }
    }
    return sum;
}

static int8_t requantize(const conv2d_layer *layer, int64_t sum, size_t channel) {
    const float ratio = layer->x_scale * layer->w_scale[channel] / layer->y_scale;
    const float level = rintf((float)(sum + layer->bias[channel]) * ratio);
    return (int8_t)fminf(fmaxf(level + (float)layer->y_zero_point, INT8_MIN), INT8_MAX);
}

void conv2d_i8(const conv2d_layer *layer, const int8_t *x, const int8_t *w, int8_t *y) {
    const size_t *in = layer->x_shape, *out = layer->y_shape;
    const size_t filter_size = layer->w_shape[1] * layer->w_shape[2] * layer->w_shape[3];
    for (size_t image = 0; image < out[0]; image++, x += in[1] * in[2] * in[3]) {
        for (size_t pixel = 0; pixel < out[1] * out[2]; pixel++) {
            const long top = (long)(pixel / out[2]) * layer->stride_down - layer->pad_top;
            const long left = (long)(pixel % out[2]) * layer->stride_across - layer->pad_left;
            for (size_t i = 0; i < out[3]; i++)
                *y++ = requantize(layer, accumulate(layer, x, w + i * filter_size, top, left), i);
        }
    }
}
