/* How a call ended. */
#ifndef ORACLE_WORKER_OUTCOME_H
#define ORACLE_WORKER_OUTCOME_H

typedef enum outcome {
    OUTCOME_ANSWERED,
    OUTCOME_SKIPPED, /* the target does not support this case */
    OUTCOME_REFUSED, /* it says that the case is invalid */
    OUTCOME_FAILED,  /* a finding: it crashed, hung, answered short or broke a rule */
    OUTCOME_BROKEN   /* the set-up is at fault: it cannot start, or talks nonsense */
} outcome;

#endif
