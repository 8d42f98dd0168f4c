/* Makes the request that sweeps one piece of a call's inputs. */
#ifndef ORACLE_PROVE_JOBS_H
#define ORACLE_PROVE_JOBS_H

#include "prove/steps.h"

/* A sample takes this many inputs on each side of a step, and elsewhere one in every stride. The
 * stride is prime, so that it meets every pattern of low bits. */
enum { SAMPLE_WINDOW = 16, SAMPLE_STRIDE = 4099 };

/* The call's element count is the batch. Narrow inputs are never sampled. */
sweep_job job_for(const ref_call *call, key_range piece, bool sample, bool any_nan);
void job_free(sweep_job *job);

#endif
