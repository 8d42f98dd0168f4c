/* Finds the dialects and recipes that a target follows. */
#ifndef ORACLE_CHECK_IDENTIFY_IDENTIFY_H
#define ORACLE_CHECK_IDENTIFY_IDENTIFY_H

#include "check/case_source.h"
#include "check/identify/candidates.h"

/* A case must name a dialect, but an unknown kernel must not be told which one it is held to. This
 * target hands each call to `inner`, which it takes over, under `label`. If that is NULL, it picks
 * a named dialect that accepts the call. A refusal counts as a skip. */
target *target_relabel(target *inner, const ref_variant *label);

enum { MOST_RUNTIMES = 32 };

typedef struct identification {
    target *judged; /* from target_relabel */
    size_t cases;
    case_source source; /* its variant is ignored */
    candidates dialects;
    size_t failed_calls; /* crashes, hangs and broken rules */
    message first_failure;
    const candidate *nearest;    /* if none matches: by the inputs that all the domains have */
    ref_set uses[MOST_RUNTIMES]; /* each runtime's dialects for the answered calls, by index */
} identification;

/* False, with the cause, if the target is broken or nothing was compared. */
bool identify(identification *self, message *error);

/* The names of the runtimes that use a matching dialect for each answered call that they take. */
json_t *matching_runtimes(const identification *done);

/* Looks for a call of any types on which two active candidates differ, and gives its kind. */
bool find_separating_kind(ref_op op, candidates list, size_t *kind);

/* Fills `x` of a valid element-wise call so that it tells dialects and recipes apart. Returns an
 * array with an array of names for each group of named dialects that it does not. */
json_t *probe_fill(ref_call *call, uint64_t seed);

#endif
