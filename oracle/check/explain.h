/* Tells a person why two results differ. */
#ifndef ORACLE_CHECK_EXPLAIN_H
#define ORACLE_CHECK_EXPLAIN_H

#include "case/case.h"

#include <stdio.h>

/* The printf format that starts each line of an explanation. */
#define EXPLAIN_LABEL "  %-16s"

/* A line with a value and its bits, and the function of a ref_trace whose context is a FILE. */
void explain_value(FILE *out, const char *label, ref_type type, double value);
void explain_step(void *out, const char *formula, const char *value);

/* One output that came out as `actual`: its place, input and parameters, each step of the formula,
 * and both answers. The call's `x` and its other channels are not
 * read, so they may be streamed. */
void explain_element(FILE *out, const ref_call *call, size_t index, const ref_terms *terms,
                     double actual);

/* The first difference between two results of any op, and how many there are. */
void explain_difference(FILE *out, const ref_call *call, const ref_result *expected,
                        const ref_result *actual, bool third_party);

#endif
