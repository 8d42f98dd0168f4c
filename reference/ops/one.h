/* What quantize, dequantize and the choosers share in dialect one. */
#ifndef REFERENCE_OPS_ONE_H
#define REFERENCE_OPS_ONE_H

#include "formulas.h"

extern const ref_extras ref_one_extras;

bool ref_has_nudged_limits(const ref_call *call);

/* The real numbers that the ends of the quantized `type` stand for. */
range ref_nudged_limits(const operands *e, ref_type type);

/* Whether any limits that were given are ones that ONE's chooser could give. */
bool ref_one_holds(const ref_call *call, const ref_terms *terms);

#endif
