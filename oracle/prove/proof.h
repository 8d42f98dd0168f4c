/* Holds a target to the reference, in two passes. The sweep tries every value, in ascending order.
 * The positions then put the values beside each step into every lane and tail. */
#ifndef ORACLE_PROVE_PROOF_H
#define ORACLE_PROVE_PROOF_H

#include "check/history.h"
#include "prove/scan.h"

typedef struct proof {
    target *subject;
    bool sample;
    bool everywhere; /* judge someone else's kernel outside the dialect's domain too */
} proof;

/* A fault as an ordinary call. A kernel may keep state, so the calls before it are kept too. */
typedef struct reproduction {
    const parameter_set *other_set; /* whose call comes first */
    call_history earlier;
    trial shown;
} reproduction;

/* A sample takes this many inputs on each side of a step, and elsewhere one in every stride. The
 * stride is prime, so that it meets every pattern of low bits. */
enum { LANES = 256, SAMPLE_WINDOW = 16, SAMPLE_STRIDE = 4099 };

/* Whether the target crashed, hung or refused a valid call. */
static inline bool has_failure(const set_result *found) {
    return found->ending == OUTCOME_FAILED || found->ending == OUTCOME_REFUSED;
}

/* Each stops at the first call that the target does not get through. The positions also stop at a
 * wrong answer, and then put it in `fault`, if that is not NULL. */
void proof_sweep(const proof *how, const parameter_set *set, key_range keys, set_result *found);
void proof_positions(const proof *how, const parameter_set *set, key_range keys, set_result *found,
                     reproduction *fault);

/* Shows what was found among these keys in an ordinary call, of one element where that is enough.
 * A target that is not repeatable may get it right. */
void proof_reproduce(const proof *how, const parameter_set *set, key_range keys,
                     const set_result *found, reproduction *fault);

/* For the two passes ------------------------------------------------------------------------- */

bool proof_judges(const proof *how, const parameter_set *set, uint32_t key);

/* Whether the kernel declares bounds on `x`. The inputs beyond them are not sent. */
bool proof_is_bounded(const proof *how);

/* The set's call. If it was given no layout, it has one that the target takes. */
ref_call proof_tensor(const proof *how, const parameter_set *set);

/* A request with no inputs yet, and one for a piece. Narrow inputs are never sampled. */
sweep_request request_outline(const parameter_set *set, size_t batch, bool any_nan);
sweep_request request_for(const parameter_set *set, size_t batch, key_range piece, bool sample,
                          bool third_party);
uint64_t request_inputs(const sweep_request *request);
void request_free(sweep_request *request);

outcome proof_request(const proof *how, const ref_call *call, const modifiers *way,
                      const sweep_request *request, tally *part, message *why);

/* Makes the request's calls as ordinary ones in a new process, up to the first that goes wrong.
 * Takes over `call`. */
void proof_first_fault(const proof *how, ref_call call, modifiers way, const sweep_request *request,
                       reproduction *fault);

#endif
