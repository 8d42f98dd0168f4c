#include "layers/accumulators.h"

#include "layers/windows.h"

static ref_refusal check_weights(const ref_call *call, size_t rank, const char *form) {
    if (call->w_type != REF_I8 && call->w_type != REF_U8)
        return unless(false, REF_W_TYPE, "must be i8 or u8");
    if (call->bias_type && call->bias_type != REF_I32 &&
        (call->bias_type != REF_I64 || call->in != REF_I16))
        return unless(false, REF_BIAS_TYPE, "must be i32, or i64 for an i16 input");
    return unless(call->w_shape.rank == rank && ref_shape_size(&call->w_shape) > 0, REF_W_SHAPE,
                  form);
}

static void start_sum(const ref_call *call, size_t channel, ref_terms *terms) {
    terms->sum = terms->count = 0;
    terms->x_rest = ref_rest_of(&call->bias, channel);
    terms->place = channel;
    terms->length = ref_channel_count(call);
}

/* Adds the products d * e of `count` neighbouring inputs and weights. */
static void add_products(const ref_call *call, size_t x, size_t w, size_t count, ref_terms *terms) {
    const int64_t z = (int64_t)terms->zero_point, zw = (int64_t)terms->w_zero_point;
    int64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (integer_at(&call->x, x + i) - z) * (integer_at(&call->w, w + i) - zw);
    terms->sum += (double)sum;
    terms->count += (double)count;
}

/* fully_connected ---------------------------------------------------------------------------- */

static ref_refusal check_fully_connected(const ref_call *call) {
    const ref_refusal refusal =
        check_weights(call, 2, "needs 2 dimensions, OI, that are at least 1");
    if (refusal.reason)
        return refusal;
    const size_t depth = call->w_shape.dims[1];
    if (call->shape.rank == 0 || call->shape.dims[call->shape.rank - 1] != depth)
        return unless(false, REF_W_SHAPE,
                      "its last dimension must be the last of the input's shape");
    return ref_check_work(call, (double)depth);
}

static ref_shape fully_connected_shape(const ref_call *call) {
    ref_shape shape = call->shape;
    shape.dims[shape.rank - 1] = ref_channel_count(call);
    return shape;
}

static void gather_row(const ref_call *call, size_t output, ref_terms *terms) {
    const size_t channels = ref_channel_count(call), depth = call->w_shape.dims[1];
    start_sum(call, output % channels, terms);
    add_products(call, output / channels * depth, output % channels * depth, depth, terms);
}

const ref_layer ref_fully_connected_layer = {check_fully_connected, fully_connected_shape,
                                             gather_row};

/* Convolutions ------------------------------------------------------------------------------- */

/* The index of one of the window's taps in a filter of H by W. */
static size_t tap_of(const ref_call *call, const window *at, size_t row, size_t column) {
    return (at->rows.first + row) * call->w_shape.dims[2] + at->columns.first + column;
}

static ref_refusal check_conv2d(const ref_call *call) {
    ref_refusal refusal = check_weights(call, 4, "needs 4 dimensions, OHWI, that are at least 1");
    if (!refusal.reason)
        refusal = ref_check_windows(call, call->w_shape.dims[3]);
    return refusal.reason ? refusal
                          : unless(call->w_shape.dims[3] == call->shape.dims[3], REF_W_SHAPE,
                                   "its last dimension must be the last of the input's shape");
}

static void gather_conv2d(const ref_call *call, size_t output, ref_terms *terms) {
    const window at = ref_window_of(call, output);
    const size_t *dims = call->w_shape.dims;
    const size_t filter = at.channel * dims[1] * dims[2];
    start_sum(call, at.channel, terms);
    for (size_t row = 0; row < at.rows.count; row++)
        for (size_t column = 0; column < at.columns.count; column++)
            add_products(call, pixel_of(call, &at, row, column),
                         (filter + tap_of(call, &at, row, column)) * dims[3], dims[3], terms);
}

const ref_layer ref_conv2d_layer = {check_conv2d, ref_windows_shape, gather_conv2d};

static ref_refusal check_depthwise(const ref_call *call) {
    ref_refusal refusal = check_weights(call, 4, "needs 4 dimensions, IHWC, that are at least 1");
    if (!refusal.reason)
        refusal = ref_check_windows(call, 1);
    return refusal.reason
               ? refusal
               : unless(call->w_shape.dims[0] == 1 &&
                            call->w_shape.dims[3] % call->shape.dims[3] == 0,
                        REF_W_SHAPE,
                        "must start with 1, and end with a multiple of the input's channels");
}

static void gather_depthwise(const ref_call *call, size_t output, ref_terms *terms) {
    const window at = ref_window_of(call, output);
    const size_t channels = ref_channel_count(call);
    const size_t source = at.channel / (channels / call->shape.dims[3]);
    start_sum(call, at.channel, terms);
    for (size_t row = 0; row < at.rows.count; row++)
        for (size_t column = 0; column < at.columns.count; column++)
            add_products(call, pixel_of(call, &at, row, column) + source,
                         tap_of(call, &at, row, column) * channels + at.channel, 1, terms);
}

const ref_layer ref_depthwise_layer = {check_depthwise, ref_windows_shape, gather_depthwise};
