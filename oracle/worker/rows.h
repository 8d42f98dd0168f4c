/* Padded rows, as a way of calling libexactq. The rest of the worker sees only dense tensors: these
 * functions spread them out just before a call, and gather the output just after it. */
#ifndef ORACLE_WORKER_ROWS_H
#define ORACLE_WORKER_ROWS_H

#include "worker/stage.h"

/* Sets the descriptor's row strides from the modifiers, where the op, types and shape allow it. */
void rows_describe(job *task);

/* Without strides, these do nothing. Changed padding is a failure. */
tensors rows_spread(stage *self, tensors dense);
void rows_gather(stage *self, tensors padded, tensors dense);

#endif
