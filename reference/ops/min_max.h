#ifndef REFERENCE_OPS_MIN_MAX_H
#define REFERENCE_OPS_MIN_MAX_H

#include "formulas.h"

/* Sets `min` and `max` to the range of the channel's elements. */
void ref_find_range(const ref_call *call, size_t channel, ref_terms *terms);

#endif
