#include "layers/windows.h"

/* One of the two axes that a window slides along. */
typedef struct sliding_axis {
    int64_t length, window, stride, dilation, before, after;
} sliding_axis;

static int64_t item_or(const ref_list *list, size_t index, int64_t otherwise) {
    return list->count ? list->values[index] : otherwise;
}

/* `which` is 0 for the rows and 1 for the columns. */
static sliding_axis axis_of(const ref_call *call, size_t which) {
    return (sliding_axis){.length = (int64_t)call->shape.dims[1 + which],
                          .window =
                              item_or(&call->window, which, (int64_t)call->w_shape.dims[1 + which]),
                          .stride = item_or(&call->stride, which, 1),
                          .dilation = item_or(&call->dilation, which, 1),
                          .before = item_or(&call->padding, 2 * which, 0),
                          .after = item_or(&call->padding, 2 * which + 1, 0)};
}

static bool window_fits(sliding_axis axis) {
    return axis.window - 1 <= (axis.before + axis.length + axis.after - 1) / axis.dilation;
}

static size_t window_count(sliding_axis axis) {
    const int64_t extent = (axis.window - 1) * axis.dilation + 1;
    return (size_t)((axis.before + axis.length + axis.after - extent) / axis.stride + 1);
}

/* How many of a window's taps, of which the first is at `origin`, lie before `limit`. */
static int64_t taps_before(sliding_axis axis, int64_t origin, int64_t limit) {
    const int64_t count = origin < limit ? (limit - origin - 1) / axis.dilation + 1 : 0;
    return count < axis.window ? count : axis.window;
}

static taps taps_of(sliding_axis axis, size_t position) {
    const int64_t origin = (int64_t)position * axis.stride - axis.before;
    const int64_t first = taps_before(axis, origin, 0);
    return (taps){(size_t)first, (size_t)(taps_before(axis, origin, axis.length) - first),
                  (size_t)(origin + first * axis.dilation), (size_t)axis.dilation};
}

/* A dilated window that straddles the input does not count, even if all of its taps miss it. */
static bool has_window_in_padding(sliding_axis axis) {
    const int64_t last_origin = (int64_t)(window_count(axis) - 1) * axis.stride - axis.before;
    return (axis.window - 1) * axis.dilation < axis.before || last_origin >= axis.length;
}

static bool is_list_of(const ref_list *list, size_t count, int least) {
    for (size_t i = 0; i < list->count; i++)
        if (list->values[i] < least)
            return false;
    return list->count == count || list->count == 0;
}

static ref_refusal check_lists(const ref_call *call) {
    static const char two_sizes[] = "needs 2 values, down and across, that are at least 1";
    if (!is_list_of(&call->window, 2, 1) || call->window.count + call->w_shape.rank == 0)
        return unless(false, REF_WINDOW, two_sizes);
    if (!is_list_of(&call->stride, 2, 1))
        return unless(false, REF_STRIDE, two_sizes);
    if (!is_list_of(&call->dilation, 2, 1))
        return unless(false, REF_DILATION, two_sizes);
    return unless(is_list_of(&call->padding, 4, 0), REF_PADDING,
                  "needs 4 values, top, bottom, left and right, that are not negative");
}

ref_refusal ref_check_windows(const ref_call *call, size_t depth) {
    if (call->shape.rank != 4 || ref_element_count(call) == 0)
        return unless(false, REF_SHAPE, "needs 4 dimensions, NHWC, that are at least 1");
    ref_refusal refusal = check_lists(call);
    if (refusal.reason)
        return refusal;
    const sliding_axis rows = axis_of(call, 0), columns = axis_of(call, 1);
    if (!window_fits(rows) || !window_fits(columns))
        return unless(
            false, call->window.count ? REF_WINDOW : REF_W_SHAPE,
            "the window, with any dilation, is larger than the input's shape with its padding");
    refusal = ref_check_work(call, (double)rows.window * (double)columns.window * (double)depth);
    if (refusal.reason)
        return refusal;
    return unless(!has_window_in_padding(rows) && !has_window_in_padding(columns), REF_PADDING,
                  "a window lies wholly in it");
}

ref_shape ref_windows_shape(const ref_call *call) {
    const size_t channels =
        ref_has_weights(call->op) ? ref_channel_count(call) : call->shape.dims[3];
    return (ref_shape){4,
                       {call->shape.dims[0], window_count(axis_of(call, 0)),
                        window_count(axis_of(call, 1)), channels}};
}

window ref_window_of(const ref_call *call, size_t output) {
    const ref_shape shape = ref_windows_shape(call);
    const size_t pixel = output / shape.dims[3], row = pixel / shape.dims[2];
    return (window){.image = row / shape.dims[1],
                    .channel = output % shape.dims[3],
                    .rows = taps_of(axis_of(call, 0), row % shape.dims[1]),
                    .columns = taps_of(axis_of(call, 1), pixel % shape.dims[2])};
}
