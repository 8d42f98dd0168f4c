/* Everything that a person needs to know about a finding. */
#ifndef ORACLE_CHECK_FINDING_H
#define ORACLE_CHECK_FINDING_H

#include "check/history.h"

#include <stdio.h>

/* What happened, in a few words. */
const char *finding_kind(const trial *finding);

/* Explains it, with the causes from isolate_and_diagnose. A few more calls, within `options`, tell
 * whether position matters. */
void finding_explain(FILE *out, target *judged, const generator_options *options,
                     const trial *finding, const call_history *earlier, const message *causes);

/* Takes what target_run said of a call that was answered. */
void explain_vector_lengths(FILE *out, const message *why);

#endif
