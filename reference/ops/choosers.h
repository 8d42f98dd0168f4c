/* The formulas that choose parameters, and those with which dynamic_quantize then quantizes. */
#ifndef REFERENCE_OPS_CHOOSERS_H
#define REFERENCE_OPS_CHOOSERS_H

#include "formulas.h"

typedef ref_terms chooser(const operands *e);
chooser ref_choose_onnx, ref_choose_onnx_quantizer, ref_choose_pytorch, ref_choose_observer,
    ref_choose_tflite, ref_choose_hybrid, ref_choose_absmax, ref_choose_one, ref_choose_one_floored;

typedef number quantizer(const operands *e);
quantizer ref_pytorch_y, ref_tflite_y, ref_hybrid_y, ref_absmax_y;

/* Whether onnx means DynamicQuantizeLinear here, and not ONNX Runtime's offline quantizer. */
bool ref_is_dynamic_quantize_linear(const ref_call *call);

#endif
