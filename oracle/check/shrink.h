/* Makes a finding as small and plain as it can be. */
#ifndef ORACLE_CHECK_SHRINK_H
#define ORACLE_CHECK_SHRINK_H

#include "check/trial.h"
#include "generate/generate.h"

/* Replaces `finding` by one of the same kind that `options` also allow. False if `seconds` ran out
 * first; otherwise the outcome is repeatable. */
bool shrink(target *judged, const generator_options *options, trial *finding, double seconds);

/* The rest is shared by its passes. */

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
