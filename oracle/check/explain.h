/* Tells a person why two results differ. */
#ifndef ORACLE_CHECK_EXPLAIN_H
#define ORACLE_CHECK_EXPLAIN_H

#include "case/case.h"

#include <stdio.h>

/* The printf format that starts each line of an explanation. */
#define EXPLAIN_LABEL "  %-16s"

/* One element of quantize, dequantize, rescale or requantize that came out as `actual`: its place,
 * parameters and input, each step of the formula, both answers, and the dialects that give
 * `actual`. It reads neither `call->x` nor `call->params`, so the tensor may be streamed. */
void explain_element(FILE *out, const ref_call *call, size_t index, const ref_params *params,
                     double x, double actual);

/* The first difference between two results of any op, and how many there are. */
void explain_difference(FILE *out, const ref_call *call, const ref_result *expected,
                        const ref_result *actual, bool any_nan);

#endif
