/* The formulas, for calls that are not refused. docs/dialects.md states them in the same terms. */
#ifndef REFERENCE_FORMULAS_H
#define REFERENCE_FORMULAS_H

#include "number.h"

/* One element, and all that its result depends on. */
typedef struct operands {
    const ref_call *call;
    const ref_params *params;
    const ref_trace *trace;
    number x, s, z;
} operands;

/* Names one step of a formula for the trace. */
static inline number step(const operands *e, const char *formula, number value) {
    ref_report(e->trace, formula, view(&value));
    return value;
}

/* These stop short of the output type: the caller clamps, and deals with a NaN. */
number ref_quantize(const operands *e);
number ref_dequantize(const operands *e);
number ref_rescale(const operands *e);
number ref_requantize(const operands *e);

/* What dialect one holds x to, for a quantized `type`. */
range ref_nudged_limits(const operands *e, ref_type type);

ref_params ref_split(ref_dialect dialect, number real);

range ref_channel_range(const ref_call *call, size_t channel);
ref_params ref_choose(ref_dialect dialect, ref_type out, range values);

/* The index in the tensor of a channel's nth element. Not for blocks. */
size_t ref_element_of_channel(const ref_call *call, size_t channel, size_t nth);

#endif
