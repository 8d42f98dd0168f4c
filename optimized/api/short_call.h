/* The commonest short call, f32 to bytes with one scale, in which planning would be most of the
 * time. Each of these returns false, having written nothing, unless it is sure that the call is
 * valid and has done it. The general way then finds the error, if there is one. */
#ifndef EXACTQ_API_SHORT_CALL_H
#define EXACTQ_API_SHORT_CALL_H

#include "exactq/exactq.h"

typedef struct short_call {
    exactq_isa isa; /* one that is available */
    exactq_dialect dialect;
    exactq_type out;
    float scale;
    int32_t zero_point;
    size_t count;
} short_call;

bool exactq_try_short_call(const short_call *call, const void *x, void *y);

/* For a descriptor that exactq_read_desc has given. */
bool exactq_try_as_short_call(const exactq_desc *desc, const void *x, void *y);

#endif
