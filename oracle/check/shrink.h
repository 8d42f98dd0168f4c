/* Makes a finding as small and plain as it can be. */
#ifndef ORACLE_CHECK_SHRINK_H
#define ORACLE_CHECK_SHRINK_H

#include "check/trial.h"
#include "generate/generate.h"

/* Replaces `finding` by one of the same kind that `options` also allow. False if `seconds` ran out
 * first; otherwise the outcome is repeatable. */
bool shrink(target *judged, const generator_options *options, trial *finding, double seconds);

/* Whether a call is valid, and keeps to the options' support, domain and fixed parameters. */
bool options_allow(const generator_options *options, const ref_call *call);

#endif
