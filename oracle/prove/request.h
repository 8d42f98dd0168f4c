/* Makes the request that sweeps one piece of a call's inputs. */
#ifndef ORACLE_PROVE_REQUEST_H
#define ORACLE_PROVE_REQUEST_H

#include "prove/steps.h"

/* A sample takes this many inputs on each side of a step, and elsewhere one in every stride. The
 * stride is prime, so that it meets every pattern of low bits. */
enum { SAMPLE_WINDOW = 16, SAMPLE_STRIDE = 4099 };

/* A request with no inputs yet. The call's element count is the batch. */
sweep_request request_outline(const ref_call *call, bool any_nan);

/* For a call whose channels all have the same parameters. Narrow inputs are never sampled. */
sweep_request request_for(const ref_call *call, key_range piece, bool sample, bool any_nan);
uint64_t request_inputs(const sweep_request *request);
void request_free(sweep_request *request);

#endif
