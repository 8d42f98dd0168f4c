/* What average_pool2d shares with mean. */
#ifndef REFERENCE_LAYERS_MEAN_H
#define REFERENCE_LAYERS_MEAN_H

#include "layers/layers.h"

number ref_mean_onnx(const operands *e);

#endif
