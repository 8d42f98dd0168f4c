/* Finds the dialects that a target follows. */
#ifndef ORACLE_CHECK_IDENTIFY_IDENTIFY_H
#define ORACLE_CHECK_IDENTIFY_IDENTIFY_H

#include "check/identify/lineup.h"
#include "check/supply.h"

typedef struct inquiry {
    target *judged; /* from target_relabel */
    size_t cases;
    supply supply; /* its dialect is ignored */

    dialect_set matches;
    lineup tally;
    /* If none matches: the nearest, by a tally on inputs that all the domains have. */
    ref_dialect nearest;
    lineup closeness;
    /* For each dialect that was wrong, the first call that showed it. */
    ref_call counterexamples[REF_DIALECT_COUNT];
} inquiry;

/* False, with the cause, if the target is broken or nothing was compared. */
bool identify(inquiry *self, message *error);
void inquiry_free(inquiry *self);

/* Looks for a call of any types on which two of `among` differ. The caller frees it. */
bool find_separating_call(ref_op op, dialect_set among, ref_call *call);

#endif
