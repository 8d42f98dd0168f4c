/* Common mistakes in element-wise kernels and layers that are no matter of rounding. */
#ifndef ORACLE_CHECK_SLIPS_H
#define ORACLE_CHECK_SLIPS_H

#include "case/call.h"

typedef enum slip {
    SLIP_SCALE_SIGN,
    SLIP_NO_ZERO_POINT,
    SLIP_NO_OUT_ZERO_POINT,
    SLIP_NO_BIAS,
    SLIP_NO_W_SCALE,
    SLIP_NO_CLAMP,
    SLIP_FIRST_SCALE,
    SLIP_FIRST_ZERO_POINT,
    SLIP_FIRST_BIAS,
    SLIP_FIRST_SHIFT,
    SLIP_NARROW_RANGE,
    SLIP_FLUSHED_INPUT,
    SLIP_FLUSHED_OUTPUT,
    SLIP_WRAPS,
    SLIP_NO_W_ZERO_POINT,
    SLIP_NO_BETA,
    SLIP_EARLY_CLAMP,
    SLIP_PADS_WITH_0,
    SLIP_INTERLEAVED_MULTIPLIER,
    SLIP_COUNT
} slip;

const char *slip_meaning(slip which); /* a phrase that follows "it" */

/* What a kernel with that mistake gives for an element. False if that cannot be told. */
bool slip_output(slip which, const ref_call *call, size_t element, double *y);

/* Whether a kernel with that mistake gives this result. */
bool slip_gives(slip which, const ref_call *call, const ref_result *given);

#endif
