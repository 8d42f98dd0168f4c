/* The formulas of quantize that dynamic_quantize ends with. */
#ifndef REFERENCE_OPS_QUANTIZE_H
#define REFERENCE_OPS_QUANTIZE_H

#include "formulas.h"

number ref_quantize_onnx(const operands *e);
number ref_quantize_pytorch(const operands *e);
number ref_quantize_tflite(const operands *e);
number ref_quantize_reciprocal_away(const operands *e);
number ref_quantize_one(const operands *e);

#endif
