/* Windows that slide over an NHWC tensor, for convolutions and pools. */
#ifndef REFERENCE_LAYERS_WINDOWS_H
#define REFERENCE_LAYERS_WINDOWS_H

#include "layers/layers.h"

/* The taps of a window along one axis that lie in the input, and not in its padding. Tap `first`
 * lies at `start`, and each of the `count - 1` after it lies `step` further on. */
typedef struct taps {
    size_t first, count, start, step;
} taps;

typedef struct window {
    size_t image, channel; /* of the output */
    taps rows, columns;
} window;

/* Refuses windows that do not fit, and too much work if each tap reads `depth` elements. */
ref_refusal ref_check_windows(const ref_call *call, size_t depth);

ref_shape ref_windows_shape(const ref_call *call);
window ref_window_of(const ref_call *call, size_t output);

/* The index in `x` of channel 0 at one of the window's taps, counted from its first. */
static inline size_t pixel_of(const ref_call *call, const window *at, size_t row, size_t column) {
    const size_t *dims = call->shape.dims;
    const size_t y = at->rows.start + row * at->rows.step;
    const size_t x = at->columns.start + column * at->columns.step;
    return ((at->image * dims[1] + y) * dims[2] + x) * dims[3];
}

#endif
