/* Holds a target to the reference on a range of inputs. Each call here has one set of parameters;
 * its shape and inputs are not read. */
#ifndef ORACLE_PROVE_PROOF_H
#define ORACLE_PROVE_PROOF_H

#include "check/trial.h"
#include "prove/findings.h"

typedef struct proof {
    target *subject;
    bool sample;
    bool everywhere; /* judge someone else's kernel outside the dialect's domain too */
} proof;

/* Stops at the first piece that the target does not get through. */
void proof_range(const proof *how, const ref_call *call, key_range keys, findings *found);

/* Shows what was found in an ordinary call: of one element where that is enough, else of the batch
 * that went wrong. A target that is not repeatable may get it right. */
trial proof_reproduce(const proof *how, const ref_call *call, const findings *found);

#endif
