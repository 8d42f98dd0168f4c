/* A call is an op in one dialect, with attributes and a list of named tensors. */
#ifndef EXACTQ_REFERENCE_CALL_H
#define EXACTQ_REFERENCE_CALL_H

#include "reference/types.h"

/* Each op has a record ref_NAME_op in reference/ops, reference/layers or reference/blocks. */
#define REF_OPS(ROW)                                                                               \
    ROW(QUANTIZE, quantize)                                                                        \
    ROW(DEQUANTIZE, dequantize)                                                                    \
    ROW(RESCALE, rescale)                                                                          \
    ROW(REQUANTIZE, requantize)                                                                    \
    ROW(SPLIT_MULTIPLIER, split_multiplier)                                                        \
    ROW(CHOOSE_PARAMS, choose_params)                                                              \
    ROW(DYNAMIC_QUANTIZE, dynamic_quantize)                                                        \
    ROW(MIN_MAX, min_max)                                                                          \
    ROW(FULLY_CONNECTED, fully_connected)                                                          \
    ROW(CONV2D, conv2d)                                                                            \
    ROW(DEPTHWISE_CONV2D, depthwise_conv2d)                                                        \
    ROW(ADD, add)                                                                                  \
    ROW(SUB, sub)                                                                                  \
    ROW(MUL, mul)                                                                                  \
    ROW(AVERAGE_POOL2D, average_pool2d)                                                            \
    ROW(MAX_POOL2D, max_pool2d)                                                                    \
    ROW(MEAN, mean)                                                                                \
    ROW(SOFTMAX, softmax)                                                                          \
    ROW(LOGISTIC, logistic)                                                                        \
    ROW(TANH, tanh)                                                                                \
    ROW(BLOCK_QUANTIZE, block_quantize)                                                            \
    ROW(BLOCK_DEQUANTIZE, block_dequantize)

/* A slot holds one tensor of a call or of its result. Its name is the JSON key, the flag, and the
 * label in an explanation. The columns are the enumerator, the name, the role and the meaning. */
#define REF_SLOTS(ROW)                                                                             \
    ROW(SCALE, scale, SCALE, "the scale; where there is an out_scale, the input's")                \
    ROW(MULTIPLIER, multiplier, MULTIPLIER, "a fixed-point factor, in units of 2^-31")             \
    ROW(SHIFT, shift, SHIFT, "the power of two that goes with it; positive is left")               \
    ROW(ZERO_POINT, zero_point, ZERO_POINT, "the output's when quantizing, else the input's")      \
    ROW(W_SCALE, w_scale, SCALE, "the scale of the weights, or of the second operand")             \
    ROW(W_ZERO_POINT, w_zero_point, ZERO_POINT, "the zero point that goes with w_scale")           \
    ROW(BIAS, bias, BIAS, "what is added to the input, or to a layer's sum")                       \
    ROW(BETA, beta, SCALE, "what softmax multiplies its input by")                                 \
    ROW(TENSOR_SCALE, tensor_scale, SCALE, "nvfp4's scale for the whole tensor")                   \
    ROW(NUDGED_MIN, nudged_min, LIMIT, "the real number that dialect one's least output means")    \
    ROW(NUDGED_MAX, nudged_max, LIMIT, "the same for its greatest output")                         \
    ROW(OUT_SCALE, out_scale, SCALE, "the output's scale")                                         \
    ROW(OUT_ZERO_POINT, out_zero_point, ZERO_POINT, "the output's zero point")                     \
    ROW(OUT_MIN, out_min, CLAMP, "the least integer output")                                       \
    ROW(OUT_MAX, out_max, CLAMP, "the greatest integer output")                                    \
    ROW(REAL, real, REAL, "the number to split")                                                   \
    ROW(MIN, min, EXTREME, "the least value of a range")                                           \
    ROW(MAX, max, EXTREME, "the greatest value of a range")                                        \
    ROW(X, x, DATA, "the input")                                                                   \
    ROW(W, w, DATA, "the weights, or the second operand")                                          \
    ROW(BYTES, bytes, DATA, "blocks in ggml's own layout, in hex")                                 \
    ROW(Y, y, DATA, "the output")

/* An attribute says what form the tensors have. It is a member of ref_call, which the last column
 * names, and is left out while that member is 0. */
#define REF_ATTRIBUTES(ROW)                                                                        \
    ROW(FORMAT, format, FORMAT, "a block format, such as q4_0, mxfp4 or nvfp4", format)            \
    ROW(IN, in, TYPE, "the input's type, such as f32 or i32", in)                                  \
    ROW(OUT, out, TYPE, "the output's type, such as i8 or u8", out)                                \
    ROW(SHAPE, shape, SHAPE, "the input's dimensions", shape)                                      \
    ROW(LAYOUT, layout, LAYOUT, "OHWI, IHWC or OI, in place of an axis", layout)                   \
    ROW(AXIS, axis, AXIS, "the channel axis; -1 is the last", axis)                                \
    ROW(BLOCK, block, SIZE, "ONNX's block size along the axis", block)                             \
    ROW(SCALE_TYPE, scale_type, TYPE, "the scale's own type; by default, the floats'", scale_type) \
    ROW(PRECISION, precision, TYPE, "the type to divide in; by default, the scale's", precision)   \
    ROW(W_TYPE, w_type, TYPE, "the type of w", w_type)                                             \
    ROW(W_SHAPE, w_shape, SHAPE, "the dimensions of w", w_shape)                                   \
    ROW(BIAS_TYPE, bias_type, TYPE, "i32, or i64 for an i16 input", bias_type)                     \
    ROW(WINDOW, window, LIST, "a pool's height and width", window)                                 \
    ROW(STRIDE, stride, LIST, "the steps between windows, down and across", stride)                \
    ROW(DILATION, dilation, LIST, "the steps within a window, down and across", dilation)          \
    ROW(PADDING, padding, LIST, "at the top, bottom, left and right", padding)                     \
    ROW(AXES, axes, LIST, "the axes to average over; -1 is the last", axes)                        \
    ROW(SYMMETRIC, symmetric, FLAG, "whether the range is centred on 0", symmetric)                \
    ROW(SATURATE, saturate, NEGATED_FLAG, "whether float8 stops at its largest value", no_saturate)

#define REF_ENUMERATOR(NAME, ...) REF_##NAME,
typedef enum ref_op { REF_OPS(REF_ENUMERATOR) REF_OP_COUNT } ref_op;

/* A field is a slot or an attribute. The slots come first: the parameters, then the data. */
/* NOLINTNEXTLINE(cert-int09-c,readability-enum-initial-value): the last one is an alias. */
typedef enum ref_field {
    REF_SLOTS(REF_ENUMERATOR) REF_ATTRIBUTES(REF_ENUMERATOR) REF_FIELD_COUNT,
    REF_SLOT_COUNT = REF_Y + 1
} ref_field;
#undef REF_ENUMERATOR

enum { REF_MAX_RANK = 8 };
_Static_assert(REF_OP_COUNT <= 64 && REF_FIELD_COUNT <= 64, "a ref_set holds any op or field");

/* A slot's role gives its type and the values that it accepts. An attribute's role says what kind
 * of member holds it. */
typedef enum ref_role {
    REF_ROLE_DATA,
    REF_ROLE_SCALE,
    REF_ROLE_ZERO_POINT,
    REF_ROLE_MULTIPLIER,
    REF_ROLE_SHIFT,
    REF_ROLE_BIAS,
    REF_ROLE_LIMIT,
    REF_ROLE_CLAMP,
    REF_ROLE_REAL,
    REF_ROLE_EXTREME,

    REF_ROLE_TYPE,
    REF_ROLE_SHAPE,
    REF_ROLE_LIST,
    REF_ROLE_LAYOUT,
    REF_ROLE_FORMAT,
    REF_ROLE_AXIS,
    REF_ROLE_SIZE,
    REF_ROLE_FLAG,
    REF_ROLE_NEGATED_FLAG /* true unless the member is set */
} ref_role;

typedef enum ref_layout { REF_PER_TENSOR, REF_PER_AXIS, REF_OHWI, REF_IHWC, REF_OI } ref_layout;

/* Stored fuzz inputs hold these numbers, so a new format goes last. */
typedef enum ref_block_format {
    REF_NO_FORMAT,
    REF_Q8_0,
    REF_Q8_1,
    REF_Q4_0,
    REF_Q4_1,
    REF_Q5_0,
    REF_Q5_1,
    REF_Q8_K,
    REF_Q4_K,
    REF_Q5_K,
    REF_Q6_K,
    REF_MXFP4,
    REF_MXFP8_E4M3,
    REF_MXFP8_E5M2,
    REF_MXFP6_E2M3,
    REF_MXFP6_E3M2,
    REF_MXINT8,
    REF_NVFP4,
    REF_FORMAT_COUNT
} ref_block_format;

typedef struct ref_shape {
    size_t rank;
    size_t dims[REF_MAX_RANK];
} ref_shape;

/* It is empty if it was left out. */
typedef struct ref_list {
    size_t count;
    int values[REF_MAX_RANK];
} ref_list;

/* These give a struct one member for each slot, which a loop can reach as `slots[field]`. */
#define REF_TENSOR_MEMBER(NAME, name, ...) ref_tensor name;
#define REF_TERM_MEMBER(NAME, name, ...) double name;
#define REF_EACH_SLOT(type, MEMBER)                                                                \
    union {                                                                                        \
        struct {                                                                                   \
            REF_SLOTS(MEMBER)                                                                      \
        };                                                                                         \
        type slots[REF_SLOT_COUNT];                                                                \
    }

typedef struct ref_variant ref_variant;

/* What the op does not use is 0. */
typedef struct ref_call {
    ref_op op;
    const ref_variant *variant; /* the op in the call's dialect */
    ref_type in, out;
    ref_shape shape;
    ref_layout layout;
    int axis;
    size_t block;
    ref_type scale_type, precision;
    bool symmetric, no_saturate;
    ref_type w_type, bias_type;
    ref_shape w_shape;
    ref_list window, stride, dilation, padding, axes;
    ref_block_format format;
    REF_EACH_SLOT(ref_tensor, REF_TENSOR_MEMBER);
} ref_call;

typedef struct ref_result {
    REF_EACH_SLOT(ref_tensor, REF_TENSOR_MEMBER);
} ref_result;

/* One value from each slot: all that one output depends on. */
typedef struct ref_terms {
    REF_EACH_SLOT(double, REF_TERM_MEMBER);
    double x_rest; /* what an i64 input or bias has beyond the double nearest to it */
    /* Of a layer: the total over a window or a row, without the bias, and how many terms it has. */
    double sum, count;
    /* The output's place in the run that a vector kernel cuts into groups, and that run's length.
     */
    size_t place, length;
} ref_terms;

/* Told each step of a formula in turn, with the value that it gave, exactly, as text. */
typedef struct ref_trace {
    void (*step)(void *context, const char *formula, const char *value);
    void *context;
} ref_trace;

typedef struct ref_field_info {
    const char *name;
    ref_role role;
    const char *meaning;
} ref_field_info;

const ref_field_info *ref_field_of(ref_field field);

static inline bool ref_is_slot(ref_field field) {
    return field < REF_SLOT_COUNT;
}

/* Whether an attribute holds up to REF_MAX_RANK numbers, and not just one. */
static inline bool ref_is_list(ref_field attribute) {
    const ref_role role = ref_field_of(attribute)->role;
    return role == REF_ROLE_SHAPE || role == REF_ROLE_LIST;
}

/* The slot that must come with this one, as out_max does with out_min; or else the slot itself. */
ref_field ref_partner_of(ref_field slot);

/* Any field as a list of numbers, in which types, layouts, formats and flags are their enumerators.
 * A field that was left out is not given. ref_assign does not allocate, so a slot must have room.
 */
bool ref_is_given(const ref_call *call, ref_field field);
size_t ref_length(const ref_call *call, ref_field field);
double ref_value(const ref_call *call, ref_field field, size_t index);
void ref_assign(ref_call *call, ref_field field, size_t index, double value);

ref_type ref_slot_type(const ref_call *call, ref_field slot);

/* A zero point is stored as an i32, but is a value of the tensor that it describes. */
ref_type ref_zero_point_type(const ref_call *call, ref_field slot);

/* The value that a field stands for when it is left out. */
double ref_default(const ref_call *call, ref_field field);

static inline double ref_value_or_default(const ref_call *call, ref_field field) {
    return ref_is_given(call, field) ? ref_value(call, field, 0) : ref_default(call, field);
}

/* Indexing, for a call whose attributes are accepted. A channel is a set of elements that share
 * parameters: the whole tensor, one position on the axis, or one block. A layer's channels and
 * elements are those of its output, except in ref_element_count. */
size_t ref_shape_size(const ref_shape *shape);
size_t ref_element_count(const ref_call *call); /* 0 for an op that has no shape */
ref_shape ref_output_shape(const ref_call *call);
size_t ref_output_count(const ref_call *call);
size_t ref_channel_count(const ref_call *call);
size_t ref_channel_of(const ref_call *call, size_t element);
size_t ref_axis_of(const ref_call *call); /* from 0; for any layout but REF_PER_TENSOR */

/* Whether one scale and zero point serve the whole input, and one pair all of the weights. */
bool ref_is_per_tensor(const ref_call *call);

/* The element of an operand of shape `from` that goes with an element of the broadcast shape. */
size_t ref_broadcast_index(const ref_shape *from, const ref_shape *to, size_t element);

#endif
