/* Long tensors on a schedule, so that no seed goes without them. Each is made from a call that the
 * target has just answered, and is long in one way: in all, or before, along or after the axis. */
#ifndef ORACLE_CHECK_STRETCH_H
#define ORACLE_CHECK_STRETCH_H

#include "generate/generate.h"

typedef struct stretcher {
    size_t turn;   /* stretches that were due so far */
    size_t waited; /* answered calls since the last */
} stretcher;

/* To be given each answered call. True if a long one is due, and was made from it. */
bool stretch_next(stretcher *self, rng *random, const generator_options *options,
                  const ref_call *answered, ref_call *stretched);

#endif
