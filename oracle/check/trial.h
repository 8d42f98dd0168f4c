/* One call put to a target, and how its answer compares with the reference's. */
#ifndef ORACLE_CHECK_TRIAL_H
#define ORACLE_CHECK_TRIAL_H

#include "target/target.h"

typedef struct trial {
    ref_call call;
    modifiers how;
    outcome outcome;
    message why; /* unless answered */
    ref_result expected, actual;
    difference difference; /* if answered */
} trial;

/* Takes over `call`, which the reference must accept. `how` may be NULL. */
trial trial_run(target *judged, ref_call call, const modifiers *how);
trial trial_copy(const trial *item);
void trial_free(trial *item);

/* A wrong answer, a crash or hang, or the refusal of a valid case. */
bool trial_is_finding(const trial *item);

/* The size that shrinking lowers. */
static inline size_t data_size(const ref_call *call) {
    return ref_element_count(call) + call->w.count;
}

/* The first wrong element; without one, the last element, or 0. */
size_t trial_focus(const trial *item);

#endif
