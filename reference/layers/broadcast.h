/* Two operands whose shapes are broadcast as in NumPy, for add, sub and mul. */
#ifndef REFERENCE_LAYERS_BROADCAST_H
#define REFERENCE_LAYERS_BROADCAST_H

#include "layers/layers.h"

extern const ref_layer ref_broadcast_layer;

/* A dimension, counted from the last, which is 1. Beyond the rank they are all 1. */
static inline size_t size_from_back(const ref_shape *shape, size_t back) {
    return back <= shape->rank ? shape->dims[shape->rank - back] : 1;
}

static inline number second_difference(const operands *e) {
    return step(e, "e = w - zw", from_double(e->terms->w - e->terms->w_zero_point));
}

#define TWO_OPERANDS                                                                               \
    .takes = {TAKES_ONE_SCALE_EACH_SIDE, TAKES_W(REF_LIST_OF_ONE)}, LAYER(ref_broadcast_layer)

#endif
