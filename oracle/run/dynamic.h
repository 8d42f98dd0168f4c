/* dynamic_quantize of a tensor that may not fit in memory: first choose, then quantize. */
#ifndef ORACLE_RUN_DYNAMIC_H
#define ORACLE_RUN_DYNAMIC_H

#include "npy/npy.h"
#include "target/target.h"

/* Allocates `result` and has the target fill it. Anything but an answer is an error. */
bool run_on_target(target *runner, const ref_call *call, ref_result *result, message *error);

/* Reads `x` through and rewinds it. Gives the parameters that the target chose, and also `y` if it
 * was given the whole tensor in one call. */
bool dynamic_choose(target *runner, const ref_call *call, npy_reader *x, ref_result *chosen,
                    message *error);

/* The quantize call that gives the same `y`. Free it with call_free. */
ref_call dynamic_as_quantize(const ref_call *call, const ref_result *chosen);

#endif
