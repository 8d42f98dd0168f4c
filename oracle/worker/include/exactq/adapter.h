/* Lets exactq judge your kernel. Beside it, define one object:
 *
 *     const exactq_adapter exactq_kernel = {.version = EXACTQ_ADAPTER_VERSION, ...};
 *
 * Nothing needs to be linked with libexactq. */
#ifndef EXACTQ_ADAPTER_H
#define EXACTQ_ADAPTER_H

#include <exactq/exactq.h>

#define EXACTQ_ADAPTER_VERSION 4

/* A set of one op, dialect, type or format. Join sets with |. */
#define EXACTQ_BIT(enumerator) (UINT64_C(1) << (enumerator))

/* The values min..max, for a field of type exactq_limits. */
#define EXACTQ_BETWEEN(min, max) {true, (min), (max)}

#ifdef __cplusplus
extern "C" {
#endif

/* The ops that an adapter may declare besides those of exactq_op. */
enum {
    EXACTQ_FULLY_CONNECTED = 32,
    EXACTQ_CONV2D,
    EXACTQ_DEPTHWISE_CONV2D,
    EXACTQ_AVERAGE_POOL2D,
    EXACTQ_MAX_POOL2D,
    EXACTQ_MEAN,
    EXACTQ_SOFTMAX,
    EXACTQ_LOGISTIC,
    EXACTQ_TANH,
    EXACTQ_DYNAMIC_QUANTIZE,
    EXACTQ_BLOCK_QUANTIZE,
    EXACTQ_BLOCK_DEQUANTIZE
};

/* One call, which stays within what the adapter declares. */
typedef struct exactq_call {
    const void *x;
    void *y;
    size_t count; /* of `x` */
    /* The tensor seen as [outer][channels][inner]; per tensor, [1][1][count]. */
    size_t outer, channels, inner;
    /* The op, types and parameters. Each array that the op uses has `param_count` entries, the
     * zero points too. A named layout is given as its axis, and no axis is negative unless the
     * adapter takes that. `op` and `dialect` are 0 where exactq.h has no such enumerator.
     *
     * In a layer `param_count` is 1. `w_scale` and `w_zero_point` each have one entry or one for
     * each output channel, as their counts say, and `bias` has one for each output channel. */
    exactq_desc desc;
    int op;              /* of exactq_op, or of the list above */
    const char *dialect; /* as on the command line, such as "tflite-f64" */
    size_t y_count, y_rank, y_shape[EXACTQ_MAX_RANK];

    /* The rest is for layers. Tensors are NHWC. What a case leaves out has its default. */
    const void *w;           /* OI, OHWI or IHWC weights, or the second operand */
    const int64_t *bias_i64; /* takes the place of `desc.bias` for a bias of i64 */
    int32_t window[2], stride[2], dilation[2]; /* down and across; `window` is a pool's */
    int32_t padding[4];                        /* top, bottom, left and right */
    size_t axis_count;
    int32_t axes[EXACTQ_MAX_RANK]; /* of mean */
    float beta;                    /* of softmax */

    /* In dynamic_quantize, the kernel writes here the parameters that it chose for each channel. */
    exactq_params *chosen;

    /* In block_quantize `y` has the blocks' bytes, and in block_dequantize `x` has. They and the
     * scales are as exactq_block_desc says. `count` is always of elements. */
    exactq_block_desc blocks;
    uint8_t *scales; /* written by block_quantize, and only read by block_dequantize */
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
    EXACTQ_TAKES_NEGATIVE_AXIS = 64,  /* `desc.axis` and `axes` may count from the end */
    EXACTQ_TAKES_W_SCALE = 128,       /* these four are for ops other than layers */
    EXACTQ_TAKES_BIAS = 256,
    EXACTQ_TAKES_SCALE_TYPE = 512,
    EXACTQ_TAKES_PRECISION = 1024,
    EXACTQ_TAKES_STRIDE = 1 << 11, /* each of these four may be other than its default */
    EXACTQ_TAKES_DILATION = 1 << 12,
    EXACTQ_TAKES_PADDING = 1 << 13,
    EXACTQ_TAKES_BETA = 1 << 14,
    EXACTQ_TAKES_I64_BIAS = 1 << 15,
    EXACTQ_TAKES_VALUE_BROADCAST = 1 << 16, /* in add, sub and mul, `w` may be one value, */
    EXACTQ_TAKES_ROW_BROADCAST = 1 << 17,   /* or one row, */
    EXACTQ_TAKES_ANY_BROADCAST = 1 << 18,   /* or both shapes may be any that NumPy takes */
    EXACTQ_TAKES_SYMMETRIC = 1 << 19,       /* in dynamic_quantize, `desc.symmetric` may be set */
    /* To quantize to nvfp4, `blocks.tensor_scale` may be 0. The kernel then chooses one, and writes
     * it to `chosen->scale`. */
    EXACTQ_TAKES_NO_TENSOR_SCALE = 1 << 20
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
    size_t over_read; /* bytes that it may read past each input and parameter array; up to 4096 */
    size_t alignment; /* of `x`, `w` and `y`, a power of two up to 4096; 0: an element's */
    uint64_t w_types; /* a set of EXACTQ_BIT, which a layer with weights must give */
    exactq_limits w_zero_point;
    exactq_limits x, w;  /* the values of the tensors */
    exactq_limits clamp; /* the kernel always clamps to this, as some do to -127..127 */
    size_t min_length, length_multiple; /* of the last dimension of `x` */
    uint64_t formats; /* a set of EXACTQ_BIT, which the block ops must give. They need no
                         `out_types`, and block_dequantize no `in_types` */
} exactq_adapter;

/* Compilers for bare-metal Arm shorten enums by default, which would change these structs. */
typedef char exactq_needs_the_flag_fno_short_enums[sizeof(exactq_op) == sizeof(int) ? 1 : -1];

EXACTQ_API extern const exactq_adapter exactq_kernel;

#ifdef __cplusplus
}
#endif

#endif
