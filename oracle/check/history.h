/* A kernel may keep state, so that its fault shows only after certain other calls, or only now and
 * then. A saved finding must hold those calls too, or it would replay as a pass. */
#ifndef ORACLE_CHECK_HISTORY_H
#define ORACLE_CHECK_HISTORY_H

#include "check/trial.h"
#include "generate/generate.h"

/* The calls that a target's process has answered: the first, and a few thousand of the latest. */
typedef struct call_history {
    test_case *calls;
    size_t count;
    bool is_flaky; /* the last finding did not recur, even after the same calls */
} call_history;

void history_add(call_history *self, const trial *answered);
void history_clear(call_history *self);

/* Leaves only the calls that make the finding recur in a new process of a target that restarts. */
void history_trim(call_history *self, target *judged, const trial *finding);

/* The same for any target. If the finding needs none, it is shrunk, with the result of `shrink`. */
bool history_isolate(call_history *self, target *judged, const generator_options *options,
                     trial *finding, double shrink_seconds);

#endif
