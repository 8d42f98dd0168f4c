/* What was learnt about some inputs of one parameter set. */
#ifndef ORACLE_PROVE_SET_RESULT_H
#define ORACLE_PROVE_SET_RESULT_H

#include "case/case.h"
#include "prove/keys.h"
#include "target/outcome.h"

typedef struct set_result {
    tally judged;
    /* Inputs outside the dialect's domain: all, and those not answered as the reference does. */
    uint64_t outside, outside_differing;
    message outside_failure; /* the first crash, hang or broken rule there, or empty */
    uint32_t smallest;       /* the differing input of least magnitude */
    key_range smallest_piece;
    double largest; /* diff: the widest gap between two outputs, and the first input with it */
    uint32_t largest_at;
    outcome ending;
    message why;
    key_range failed_piece; /* the one that the target did not get through */
    bool by_position;       /* the sweep was clean, and the positions showed the fault */
    size_t wrong_channel;   /* of the tensor, whose input that was */
    size_t found_with;      /* the set whose positions did, which may be an earlier channel */
} set_result;

/* An empty result that can list `capacity` ranges. */
set_result set_result_allocate(uint32_t capacity);
void set_result_clear(set_result *found);
void set_result_free(set_result *found);

/* Whether the target crashed, hung or refused a valid call. */
bool set_result_has_failure(const set_result *found);

/* Each adds inputs that lie above all that were added before. */
void set_result_add_piece(set_result *total, ref_type in, key_range piece, const tally *part);
void set_result_merge(set_result *total, ref_type in, const set_result *part);
void set_result_add_gap(set_result *total, double gap, uint32_t key);

#endif
