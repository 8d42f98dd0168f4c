/* What was learnt about some inputs of one parameter set. */
#ifndef ORACLE_PROVE_FINDINGS_H
#define ORACLE_PROVE_FINDINGS_H

#include "case/case.h"
#include "prove/keys.h"
#include "target/outcome.h"

typedef struct findings {
    tally judged;
    /* Inputs outside the dialect's domain: all, and those not answered as the reference does. */
    uint64_t outside, outside_differing;
    uint32_t smallest; /* the differing input of least magnitude */
    key_range smallest_piece;
    double largest; /* diff: the widest gap between two outputs, and the first input with it */
    uint32_t largest_at;
    outcome ending;
    message why;
    key_range failed_piece; /* the one that the target did not get through */
} findings;

/* Empty findings that can list `capacity` ranges. */
findings findings_allocate(uint32_t capacity);
void findings_clear(findings *found);
void findings_free(findings *found);

/* Whether the target crashed, hung or refused a valid call. */
bool findings_has_failure(const findings *found);

/* Each adds inputs that lie above all that were added before. */
void findings_add_piece(findings *total, ref_type in, key_range piece, const tally *part);
void findings_merge(findings *total, ref_type in, const findings *part);
void findings_add_gap(findings *total, double gap, uint32_t key);

#endif
