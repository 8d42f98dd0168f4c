/* The shapes and sums of the layers with weights. */
#ifndef REFERENCE_LAYERS_ACCUMULATORS_H
#define REFERENCE_LAYERS_ACCUMULATORS_H

#include "layers/layers.h"

extern const ref_layer ref_fully_connected_layer, ref_conv2d_layer, ref_depthwise_layer;

#endif
