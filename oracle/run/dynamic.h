/* dynamic_quantize of a tensor that does not fit in memory: first choose, then quantize. */
#ifndef ORACLE_RUN_DYNAMIC_H
#define ORACLE_RUN_DYNAMIC_H

#include "npy/npy.h"

/* Reads `x` through and rewinds it. Gives the parameters that `call` reports, with no `y`. */
bool dynamic_choose(const ref_call *call, npy_reader *x, ref_result *chosen, message *error);

/* The quantize call that gives the same `y`. Free it with call_free. */
ref_call dynamic_as_quantize(const ref_call *call, const ref_result *chosen);

#endif
