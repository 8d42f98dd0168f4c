/* Finds the dialects that a target follows. */
#ifndef ORACLE_CHECK_IDENTIFY_IDENTIFY_H
#define ORACLE_CHECK_IDENTIFY_IDENTIFY_H

#include "check/case_source.h"
#include "check/identify/scores.h"

typedef struct identification {
    target *judged; /* from target_relabel */
    size_t cases;
    case_source source; /* its dialect is ignored */

    dialect_set matches;
    dialect_scores tally; /* of every answer */
    size_t failed_calls;  /* crashes, hangs and broken rules */
    message first_failure;
    /* If none matches: the nearest, by a tally on inputs that all the domains have. */
    ref_dialect nearest;
    dialect_scores closeness;
    /* For each dialect that was wrong, the first call that showed it. */
    ref_call counterexamples[REF_DIALECT_COUNT];
} identification;

/* False, with the cause, if the target is broken or nothing was compared. */
bool identify(identification *self, message *error);
void identification_free(identification *self);

/* Looks for a call of any types on which two of `among` differ. The caller frees it. */
bool find_separating_call(ref_op op, dialect_set among, ref_call *call);

#endif
