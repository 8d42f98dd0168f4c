/* Finds the cause of a wrong answer. Many hypotheses give any one value, so one is named only if it
 * fits all the answers seen: before the finding, while it was shrunk, and to some fresh calls. */
#ifndef ORACLE_CHECK_DIAGNOSIS_H
#define ORACLE_CHECK_DIAGNOSIS_H

#include "check/history.h"

/* Does what history_isolate does, and has its result. `causes` gets the lines of an explanation,
 * which are none if nothing fits. */
bool isolate_and_diagnose(call_history *earlier, target *judged, const generator_options *options,
                          trial *finding, double shrink_seconds, message *causes);

#endif
