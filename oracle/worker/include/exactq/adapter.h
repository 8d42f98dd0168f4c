/* Lets exactq judge your kernel. Beside it, define one object:
 *
 *     const exactq_adapter exactq_kernel = {.version = EXACTQ_ADAPTER_VERSION, ...};
 *
 * Nothing needs to be linked with libexactq. */
#ifndef EXACTQ_ADAPTER_H
#define EXACTQ_ADAPTER_H

#include <exactq/exactq.h>

#define EXACTQ_ADAPTER_VERSION 2

/* A set of one op, dialect or type. Join sets with |. */
#define EXACTQ_BIT(enumerator) (UINT64_C(1) << (enumerator))

/* The values min..max, for a field of type exactq_limits. */
#define EXACTQ_BETWEEN(min, max) {true, (min), (max)}

#ifdef __cplusplus
extern "C" {
#endif

/* One call, which stays within what the adapter declares. */
typedef struct exactq_call {
    const void *x;
    void *y;
    size_t count;
    /* The tensor seen as [outer][channels][inner]; per tensor, [1][1][count]. */
    size_t outer, channels, inner;
    /* The op, types and parameters. Each array that the op uses has `param_count` entries, the
     * zero points too. A named layout is given as its axis, and no axis is negative unless the
     * adapter takes that. A recipe's `dialect` is 0. */
    exactq_desc desc;
} exactq_call;

typedef struct exactq_limits {
    bool limited;
    double min, max;
} exactq_limits;

enum {
    EXACTQ_TAKES_PER_TENSOR = 1,
    EXACTQ_TAKES_PER_CHANNEL = 2,
    EXACTQ_TAKES_BLOCKS = 4,
    EXACTQ_TAKES_CLAMP = 8,
    EXACTQ_TAKES_IN_PLACE = 16,
    EXACTQ_TAKES_ANY_FLOAT_MODE = 32, /* rounding mode, flush to zero, traps and sticky flags */
    EXACTQ_TAKES_NEGATIVE_AXIS = 64,  /* `desc.axis` may count from the end */
    EXACTQ_TAKES_W_SCALE = 128,       /* each of these four may be set in `desc` */
    EXACTQ_TAKES_BIAS = 256,
    EXACTQ_TAKES_SCALE_TYPE = 512,
    EXACTQ_TAKES_PRECISION = 1024
};

typedef struct exactq_adapter {
    uint32_t version;
    /* Makes the call and returns true, or returns false to skip it. */
    bool (*run)(const exactq_call *call);
    uint64_t ops, in_types, out_types; /* sets of EXACTQ_BIT */

    /* The rest may be left as 0. */
    uint64_t dialects; /* 0: whichever is asked for */
    uint32_t takes;    /* EXACTQ_TAKES_ flags; per tensor, if they name no layout */
    exactq_limits scale, zero_point, out_zero_point, multiplier, shift;
    size_t max_elements; /* 0: no limit */
    size_t over_read;    /* bytes that it may read past `x` and each parameter array; up to 4096 */
    size_t alignment;    /* of `x` and `y`, a power of two up to 4096; 0: that of an element */
} exactq_adapter;

EXACTQ_API extern const exactq_adapter exactq_kernel;

#ifdef __cplusplus
}
#endif

#endif
