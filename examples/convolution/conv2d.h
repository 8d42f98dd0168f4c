#ifndef CONV2D_H
#define CONV2D_H

#include <stddef.h>
#include <stdint.h>

typedef struct conv2d_layer {
    const size_t *x_shape, *w_shape, *y_shape; /* NHWC, OHWI and NHWC */
    int stride_down, stride_across, pad_top, pad_left;
    float x_scale, y_scale;
    const float *w_scale; /* one for each output channel */
    const int32_t *bias;  /* likewise */
    int32_t x_zero_point, y_zero_point;
} conv2d_layer;

/* Convolves with symmetric weights, and requantizes through a float as ONNX Runtime does. */
void conv2d_i8(const conv2d_layer *layer, const int8_t *x, const int8_t *w, int8_t *y);

#endif
