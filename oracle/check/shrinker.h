/* What the passes of shrinking share. */
#ifndef ORACLE_CHECK_SHRINKER_H
#define ORACLE_CHECK_SHRINKER_H

#include "check/quantities.h"
#include "check/shrink.h"

enum { SMALL_CASE = 16 }; /* elements */

typedef struct shrinker {
    target *judged;
    const generator_options *options;
    trial *best;
    rng random;
    double deadline;
    int breakages;
    bool stopped;
} shrinker;

/* Takes over `candidate`, and makes it the best if it shows the fault too. */
bool shrinker_try(shrinker *self, ref_call candidate);

/* Each returns whether it made progress. */
bool shrink_shape(shrinker *self);
bool shrink_values(shrinker *self);

#endif
