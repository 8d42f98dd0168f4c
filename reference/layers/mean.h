/* What average_pool2d shares with mean. */
#ifndef REFERENCE_LAYERS_MEAN_H
#define REFERENCE_LAYERS_MEAN_H

#include "layers/layers.h"

number ref_mean_onnx(const operands *e);
bool ref_mean_onnx_holds(const ref_call *call, const ref_terms *terms);

#endif
