/* One tensor that tells dialects apart, for a kernel whose parameters and shape are given. */
#ifndef ORACLE_CHECK_IDENTIFY_PROBE_H
#define ORACLE_CHECK_IDENTIFY_PROBE_H

#include "check/identify/scores.h"

/* Fills `x` of a valid element-wise call. `alike[d]` becomes the dialects that the tensor does not
 * tell from d, d included; or empty, if it has no element in d's domain. */
void probe_fill(ref_call *call, uint64_t seed, dialect_set alike[REF_DIALECT_COUNT]);

#endif
